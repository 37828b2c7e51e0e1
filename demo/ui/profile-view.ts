import type { ProfileRow } from 'fourlane/onnx';
import { byOperator, slowestFirst, timeOf } from '../../examples/onnx/profile.mjs';
import { asCount, asPercent, asTime } from '../common/format.js';
import { element, meter, note, stat } from './dom.js';

const MOST_OPERATORS = 12;
const MOST_STEPS = 5;

type Bar = { label: string; detail: string; ms: number };

/** No step takes no time, but one may never meet a tick of the clock. */
const asDuration = (ms: number) => (ms === 0 ? 'too brief' : asTime(ms));
const named = (label: string, detail: string) => element('span', {}, `${label} `, element('small', {}, detail));
const duration = (ms: number) => element('span', { className: 'duration' }, asDuration(ms));

function chart(bars: Bar[], total: number): HTMLElement {
  const longest = Math.max(...bars.map(({ ms }) => ms)) || 1;
  const cells = bars.flatMap(({ label, detail, ms }) => [
    named(label, detail),
    meter(ms / longest, ms > 0 ? asPercent(ms / total) : ''),
    duration(ms),
  ]);
  return element('div', { className: 'times' }, ...cells);
}

/** Where a run's time goes: by operator, and then the slowest steps. */
export function profileView(steps: ProfileRow[], runs: number): HTMLElement[] {
  const total = timeOf(steps);
  const operators = byOperator(steps).map(({ op, count, ms }) => ({ label: op, detail: `×${count}`, ms }));
  const rest = operators.splice(MOST_OPERATORS);
  if (rest.length > 0) operators.push({ label: asCount(rest.length, 'other'), detail: '', ms: timeOf(rest) });
  const slowest = slowestFirst(steps).slice(0, MOST_STEPS);
  const method = runs > 1 ? `Times are the mean of ${asCount(runs, 'run')}` : 'Times are of one run';
  return [
    element(
      'dl',
      { className: 'stats' },
      stat('One run', asDuration(total)),
      stat('Steps', steps.length.toLocaleString('en')),
    ),
    element('h3', {}, 'Time by operator'),
    chart(operators, total),
    element('h3', {}, 'Slowest steps'),
    element(
      'div',
      { className: 'times steps' },
      ...slowest.flatMap(({ op, name, ms }) => [named(op, name), duration(ms)]),
    ),
    note(`${method}, after a first to warm up. A step may be several of the file’s nodes, fused.`),
  ];
}
