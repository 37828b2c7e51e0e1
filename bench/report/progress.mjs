import { describe } from '../harness/measure.mjs';
import { asRatio, asTime, fastestPeer, lead, time } from './figures.mjs';

function summary(result, threads) {
  const peer = fastestPeer(result, threads);
  const rival = peer ? ` ${asRatio(lead(result, threads))} ${peer.library}` : '';
  return `${asTime(time(result, 'fourlane', threads)).padStart(9)}${rival}`.padEnd(peer ? 30 : 10);
}

/** What is printed as soon as a case is measured. */
export function progress(result, { threadCounts, showForms }) {
  const timed = result.entries.filter(({ ms }) => ms);
  const summaries = timed.length > 0 ? threadCounts.map((threads) => summary(result, threads)) : [];
  const errorOf = ({ error }) => (error === undefined ? '' : ` (differs by ${error.toPrecision(2)})`);
  const details = timed
    .filter((entry) => showForms || entry.profile)
    .flatMap((entry) => [
      `${asTime(entry.ms).padStart(9)}  ${describe(entry)}${errorOf(entry)}`,
      ...(entry.profile ?? []).map((line) => `     ${line}`),
    ]);
  const lines = [
    ...details,
    ...Object.entries(result.cutOff ?? {}).map(([library, ms]) => `CUT OFF ${library}, after ${asTime(ms)}`),
    ...result.unable.map((reason) => `CANNOT RUN ${reason}`),
    ...result.problems.map((problem) => `FAILED ${problem}`),
  ];
  return [`${result.name.padEnd(20)}${summaries.join('')}`.trimEnd(), ...lines].join('\n    ');
}
