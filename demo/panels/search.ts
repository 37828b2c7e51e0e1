import type { Engine } from '../engine/client.js';
import { Activity } from '../ui/activity.js';
import { element, field, find, meter, modelSource, onFile, onSubmit } from '../ui/dom.js';
import { asBytes, asCount, asTime } from '../ui/format.js';
import './search.css';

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
    throw new Error(
      `${file.name} has ${asBytes(file.size)}, and this page takes up to ${asBytes(LARGEST_FILE)} of text.`,
    );
  }
  const text = await file.text();
  if (text.includes('\0')) throw new Error(`${file.name} is not plain text. Copy its text, and paste that instead.`);
  return text;
}

export function searchPanel(section: HTMLElement, engine: Engine): void {
  const activity = new Activity(section);
  const text = field(section, 'text');
  const list = find(section, '.matches');
  text.value ||= SAMPLE_TEXT;

  onFile(section, (file) => {
    const read = async () => {
      text.value = await textOf(file);
      list.replaceChildren();
      return `Read ${file.name}.`;
    };
    void activity.run(read, { canRetry: false });
  });

  onSubmit(section, () =>
    activity.run(async (watch) => {
      list.replaceChildren();
      const query = { source: modelSource(section), text: text.value, query: field(section, 'query').value };
      const { matches, searched, ms } = await engine.run('search', query, watch);
      const item = ({ score, passage }: (typeof matches)[number], rank: number) =>
        element('li', {}, meter(score, score.toFixed(2), rank > 0), element('p', {}, passage));
      list.replaceChildren(...matches.map(item));
      return `Searched ${asCount(searched, 'passage')} in ${asTime(ms)}.`;
    }),
  );
}
