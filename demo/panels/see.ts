import { asPercent, asTime } from '../common/format.js';
import { problem } from '../common/problem.js';
import type { Engine } from '../engine/client.js';
import { Activity, type JobWatch } from '../ui/activity.js';
import { element, find, meter } from '../ui/dom.js';
import { onFile, onSubmit } from '../ui/events.js';
import { ModelChoice } from '../ui/model-choice.js';
import './see.css';

/** Far more than a model looks at, and within what a phone allows a canvas. */
const LONGEST_SIDE = 2048;
/** Below this, the best label is a guess. */
const SURE = 0.3;

/** Draws the picture upright and on white, so that the model is given what the visitor sees. */
async function draw(file: File, canvas: HTMLCanvasElement, signal: AbortSignal): Promise<ImageData> {
  const picture = element('img', { src: URL.createObjectURL(file) });
  try {
    await picture.decode();
  } catch {
    throw problem(`${file.name} is not a picture that this browser can show`, 'JPEG and PNG files work everywhere.');
  } finally {
    URL.revokeObjectURL(picture.src);
  }
  signal.throwIfAborted();
  // An SVG file need not have a size.
  const sides = [picture.naturalWidth || LONGEST_SIDE, picture.naturalHeight || LONGEST_SIDE];
  const scale = Math.min(1, LONGEST_SIDE / Math.max(...sides));
  const [width, height] = sides.map((side) => Math.max(1, Math.round(side * scale)));
  const context = Object.assign(canvas, { width, height, hidden: false }).getContext('2d', {
    willReadFrequently: true,
  })!;
  context.fillStyle = 'white';
  context.imageSmoothingQuality = 'high';
  context.fillRect(0, 0, width, height);
  context.drawImage(picture, 0, 0, width, height);
  return context.getImageData(0, 0, width, height);
}

export function seePanel(section: HTMLElement, engine: Engine): void {
  const activity = new Activity(section);
  const model = new ModelChoice(section);
  const list = find(section, '.labels');
  let picture: ImageData | undefined;

  async function label(watch: JobWatch, isAsked: boolean): Promise<string> {
    list.replaceChildren();
    const image = picture;
    if (!image) return 'Choose a picture first.';
    const { labels, ms } = await model.use(
      watch,
      (address) => engine.run('labelPicture', { image, model: address }, watch),
      { isAsked },
    );
    const item = ({ label, score }: (typeof labels)[number], rank: number) =>
      element('li', {}, meter(score, asPercent(score, 1), rank > 0), element('p', {}, label));
    list.replaceChildren(...labels.map(item));
    if (labels[0].score < SURE)
      watch.onNotice('The model is unsure. The picture may show nothing that it has a label for.');
    return `Labelled in ${asTime(ms)}.`;
  }

  const take = (file: File, options?: { isAsked: true }) =>
    activity.run(async (watch) => {
      picture = await draw(file, find(section, 'canvas'), watch.signal);
      return label(watch, false);
    }, options);

  onFile(section, (file) => take(file));
  onSubmit(section, () => activity.run((watch) => label(watch, true)));
  // No other panel takes a picture, so it may be pasted anywhere. A word processor offers its text as one too.
  document.addEventListener('paste', (event) => {
    const file = [...(event.clipboardData?.files ?? [])].find(({ type }) => type.startsWith('image/'));
    const isTyping = event.target instanceof Element && event.target.closest('input, textarea, [contenteditable]');
    if (!file || (isTyping && event.clipboardData?.types.includes('text/plain'))) return;
    event.preventDefault();
    section.scrollIntoView();
    void take(file, { isAsked: true });
  });
}
