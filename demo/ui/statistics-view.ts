import type { Entry } from 'fourlane/io';
import { asComputed, asCount, asNumber, asRange } from '../common/format.js';
import type { Statistics } from '../tasks/statistics.js';
import { bar, element, note, stat } from './dom.js';

/** A mean of 64-bit integers may have more digits than a number holds. */
function asMean({ mean, least, greatest }: Statistics): string {
  if (typeof mean === 'number') return least === greatest ? asNumber(mean) : asComputed(mean);
  const { sum, count } = mean;
  const size = sum < 0n ? -sum : sum;
  const tenths = (20n * size + count) / (2n * count);
  if (tenths < 10n ** 12n) return asNumber(Number(sum) / Number(count));
  const mark = (10n * size) % count === 0n ? '' : '≈';
  return `${mark}${sum < 0n ? '-' : ''}${tenths / 10n}${size % count === 0n ? '' : `.${tenths % 10n}`}`;
}

/** A tensor's mean and deviation, and its histogram. */
export function statisticsView({ name, dtype }: Entry, statistics: Statistics & { stored?: number }): HTMLElement[] {
  const { count, nonFinite, stored, bins, least, greatest, deviation } = statistics;
  const title = element('h3', {}, name);
  const notes: HTMLElement[] = [];
  if (stored !== undefined) {
    const zeros = asCount(count + nonFinite - stored, 'zero');
    notes.push(note(`Sparse: it stores ${asCount(stored, 'value')}. The figures count its ${zeros} too.`));
  }
  if (nonFinite > 0) notes.push(note(`Left out as NaN or infinite: ${asCount(nonFinite, 'value')}.`));
  if (count === 0) return [title, note(nonFinite > 0 ? 'It has no finite values.' : 'It is empty.'), ...notes];

  const [from, to] = asRange(least, greatest, dtype);
  const tallest = Math.max(...bins);
  const bars = bins.map((inBin) =>
    Object.assign(bar(inBin / tallest), { title: asCount(inBin, 'value'), className: inBin > 0 ? 'filled' : '' }),
  );
  return [
    title,
    element(
      'dl',
      { className: 'stats' },
      stat('Mean', asMean(statistics)),
      stat('Standard deviation', asComputed(deviation)),
    ),
    element('div', { className: 'bins', role: 'img', ariaLabel: `Histogram from ${from} to ${to}` }, ...bars),
    element('div', { className: 'row spread note ends' }, element('span', {}, from), element('span', {}, to)),
    ...notes,
  ];
}
