import type { Entry } from 'fourlane/io';
import type { Engine, Watch } from '../engine/client.js';
import type { Histogram } from '../tasks/files.js';
import { Activity } from '../ui/activity.js';
import { bar, choice, element, find, onFile } from '../ui/dom.js';
import { asBytes, asCount, asNumber, asShape } from '../ui/format.js';
import './files.css';

const MOST_ROWS = 300;

function histogramView(name: string, { bins, least, greatest, mean, deviation, nonFinite }: Histogram): HTMLElement[] {
  const title = element('h3', {}, name);
  const tallest = Math.max(...bins);
  const leftOut =
    nonFinite > 0
      ? [element('p', { className: 'note' }, `Left out as NaN or infinite: ${asCount(nonFinite, 'value')}.`)]
      : [];
  if (tallest === 0) return [title, element('p', { className: 'note' }, 'It has no finite values.'), ...leftOut];
  const stat = (label: string, value: number) =>
    element('div', {}, element('dt', {}, label), element('dd', {}, asNumber(value)));
  const [from, to] = [least, greatest].map(asNumber);
  const bars = bins.map((count) => Object.assign(bar(count / tallest), { title: asCount(count, 'value') }));
  return [
    title,
    element('dl', { className: 'stats' }, stat('Mean', mean), stat('Standard deviation', deviation)),
    element('div', { className: 'bins', role: 'img', ariaLabel: `Histogram from ${from} to ${to}` }, ...bars),
    element('div', { className: 'row spread note' }, element('span', {}, from), element('span', {}, to)),
    ...leftOut,
  ];
}

export function filesPanel(section: HTMLElement, engine: Engine): void {
  const activity = new Activity(section);
  const [listing, body, chart] = ['.listing', 'tbody', '.histogram'].map((selector) => find(section, selector));
  const filter = find<HTMLInputElement>(section, '.filter');

  const pick = (file: File, name: string) =>
    activity.run(
      async (watch) => {
        chart.replaceChildren();
        chart.replaceChildren(...histogramView(name, await engine.run('histogram', { file, name }, watch)));
      },
      { canRetry: false },
    );

  function showEntries(file: File, entries: Entry[]): void {
    const wanted = entries.filter(({ name }) => name.toLowerCase().includes(filter.value.toLowerCase()));
    const row = ({ name, shape, dtype, nbytes }: Entry) =>
      element(
        'tr',
        {},
        element(
          'td',
          {},
          choice(name, body, () => pick(file, name)),
        ),
        element('td', {}, asShape(shape)),
        element('td', {}, dtype),
        element('td', { className: 'figure' }, asBytes(nbytes)),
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
