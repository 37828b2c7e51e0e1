import type { Entry } from 'fourlane/io';
import { asBytes, asCount, asShape } from '../common/format.js';
import type { Watch } from '../common/protocol.js';
import type { Engine } from '../engine/client.js';
import { Activity } from '../ui/activity.js';
import { choice, element, find } from '../ui/dom.js';
import { onFile } from '../ui/events.js';
import { statisticsView } from '../ui/statistics-view.js';
import './files.css';

const MOST_ROWS = 300;
/** By the letters that NumPy, and then safetensors and GGUF, have for them. */
const KINDS: Record<string, string> = {
  f: 'float',
  i: 'int',
  u: 'uint',
  c: 'complex',
  F: 'float',
  I: 'int',
  U: 'uint',
  BF: 'bfloat',
};

/** In one spelling for all formats. It may be narrower than the type that the tensor loads as. */
function storedTypeOf({ storedType, dtype }: Entry): string {
  // fourlane's own quantized and packed tensors are stored as plain bytes, with their type beside them.
  if (storedType === 'U8') return dtype;
  if (/^(\|b1|BOOL)$/.test(storedType)) return 'bool';
  const [, numPyKind, bytes] = /^[<>|=]?([fiuc])(\d+)$/.exec(storedType) ?? [];
  if (numPyKind) return `${KINDS[numPyKind]}${8 * Number(bytes)}`;
  const [, kind, bits] = /^(BF|[FIU])(\d+)$/.exec(storedType) ?? [];
  return kind ? `${KINDS[kind]}${bits}` : storedType;
}

export function filesPanel(section: HTMLElement, engine: Engine): void {
  const activity = new Activity(section);
  const [listing, body, chart] = ['.listing', 'tbody', '.histogram'].map((selector) => find(section, selector));
  const filter = find<HTMLInputElement>(section, '.filter');

  const pick = (file: File, entry: Entry) =>
    activity.run(
      async (watch) => {
        chart.replaceChildren();
        const statistics = await engine.run('describeTensor', { file, name: entry.name }, watch);
        chart.replaceChildren(...statisticsView(entry, statistics));
      },
      { canRetry: false },
    );

  function showEntries(file: File, entries: Entry[]): void {
    const wanted = entries.filter(({ name }) => name.toLowerCase().includes(filter.value.toLowerCase()));
    const row = (entry: Entry) =>
      element(
        'tr',
        {},
        element(
          'td',
          {},
          choice(entry.name, body, () => pick(file, entry)),
        ),
        element('td', {}, asShape(entry.shape)),
        element('td', {}, `${entry.sparse ? 'sparse ' : ''}${storedTypeOf(entry)}`),
        element('td', { className: 'figure' }, asBytes(entry.nbytes)),
      );
    const shown = wanted.slice(0, MOST_ROWS);
    body.replaceChildren(...shown.map(row));
    find(section, '.more').textContent =
      shown.length < entries.length ? `Showing ${shown.length} of ${entries.length}.` : '';
  }

  async function list(file: File, watch: Watch): Promise<void> {
    listing.hidden = true;
    chart.replaceChildren();
    const { format, entries } = await engine.run('listFile', file, watch);
    find(section, '.summary').textContent =
      `${file.name}: ${format}, ${asCount(entries.length, 'tensor')}, ${asBytes(file.size)}`;
    filter.value = '';
    filter.oninput = () => showEntries(file, entries);
    showEntries(file, entries);
    listing.hidden = false;
  }

  onFile(section, (file) => activity.run((watch) => list(file, watch), { canRetry: false }));
  find(section, '.sample').onclick = () =>
    activity.run(async (watch) => {
      await list(await engine.run('sampleFile', null, watch), watch);
      find(body, 'button').click();
    });
}
