import { bytesOf } from '../common/arrival.js';
import { asBytes, asCount, asTime } from '../common/format.js';
import { problem } from '../common/problem.js';
import type { Engine } from '../engine/client.js';
import { Activity } from '../ui/activity.js';
import { element, field, find, meter } from '../ui/dom.js';
import { onFile, onSubmit } from '../ui/events.js';
import { ModelChoice } from '../ui/model-choice.js';
import './search.css';

const MULTILINGUAL = 'sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2';
/** A text area with more than this makes the page sluggish. */
const LARGEST_FILE = 1e6;

const SAMPLE_TEXT = `Warm water with honey and lemon soothes a cough.
The night train to Vienna leaves at a quarter past nine.
Tomatoes need six hours of sun and deep watering.
Restart the router if the connection keeps dropping.
A dog that wags low and slow may be anxious.
Let the dough rest until it has doubled in size.
Index funds spread your savings over many companies.
The tide is highest just after a full moon.
Gargling with salt water eases pain when you swallow.
Check the tyre pressure before a long drive.
She scored twice in the last ten minutes of the final.`;

async function textOf(file: File): Promise<string> {
  if (file.size > LARGEST_FILE) {
    throw problem(`${file.name} is too large`, `This page takes up to ${asBytes(LARGEST_FILE)} of text.`);
  }
  const notText = () =>
    problem(`${file.name} is not UTF-8 text`, 'Save it as plain text in UTF-8, or copy its text and paste that here.');
  const bytes = new Uint8Array(await bytesOf(file));
  // Zeros are valid UTF-8, but only UTF-16 and binary files have them.
  if (bytes.includes(0)) throw notText();
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw notText();
  }
}

function whatIsForeign(isQueryForeign: boolean, foreign: number, searched: number): string {
  const passages =
    foreign === searched ? 'this text' : `${foreign.toLocaleString('en')} of the ${asCount(searched, 'passage')}`;
  return [isQueryForeign && 'what you are looking for', foreign > 0 && passages].filter(Boolean).join(', or of ');
}

export function searchPanel(section: HTMLElement, engine: Engine): void {
  const activity = new Activity(section);
  const model = new ModelChoice(section);
  const [text, query] = [field(section, 'text'), field(section, 'query')];
  const list = find(section, '.matches');
  const warning = find(section, '.foreign');
  const offer = find(warning, 'button');
  text.value ||= SAMPLE_TEXT;

  function clear(): void {
    list.replaceChildren();
    warning.hidden = true;
  }

  async function warn(words: string): Promise<void> {
    find(warning, 'p').textContent = words;
    offer.textContent = `Use the multilingual model (${await model.costOf(MULTILINGUAL)})`;
    offer.hidden = model.source === MULTILINGUAL;
    warning.hidden = false;
  }

  const search = () =>
    activity.run(async (watch) => {
      clear();
      if (!text.value.trim()) throw problem('There is no text to search', 'Paste some, or drop a file.');
      if (!query.value.trim()) throw problem('There is nothing to look for', 'Type a few words.');
      const asked = { text: text.value, query: query.value };
      const { matches, searched, foreign, isQueryForeign, isInScraps, ms } = await model.use(watch, (address) =>
        engine.run('search', { ...asked, model: address }, watch),
      );
      const item = ({ score, passage }: (typeof matches)[number], rank: number) =>
        element(
          'li',
          {},
          meter(score ?? 0, score?.toFixed(2).replace('-0.00', '0.00') ?? '?', rank > 0),
          element('p', { dir: 'auto' }, passage),
        );
      list.replaceChildren(...matches.map(item));
      // A stray line of code or formulas is no reason to warn, unless it is among the matches.
      if (foreign >= searched / 5 || matches.some(({ score }) => score === undefined)) {
        const what = whatIsForeign(isQueryForeign, foreign, searched);
        await warn(`This model does not know most words of ${what}. A match marked “?” is a matter of chance.`);
      } else if (isInScraps && model.source !== MULTILINGUAL) {
        await warn('This model knows most of these words only in scraps. If the text is not English, doubt the order.');
      }
      return `Searched ${asCount(searched, 'passage')} in ${asTime(ms)}.`;
    });

  onSubmit(section, search);
  find(section, '.multilingual').onclick = () => (model.source = MULTILINGUAL);
  offer.onclick = () => {
    model.source = MULTILINGUAL;
    void search();
  };
  onFile(section, (file) => {
    const read = async () => {
      text.value = await textOf(file);
      clear();
      return `Read ${file.name}.`;
    };
    void activity.run(read, { canRetry: false });
  });
}
