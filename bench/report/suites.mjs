// The suites' tables and targets. A suite is raced in Chromium, and enters no other figure.
import { SUITES, threadCountsOf } from '../cases.mjs';
import { inGroups, time } from './figures.mjs';
import { casesTable, firstResults, onnxTokens, verdictTable } from './tables.mjs';
import { SUITE_TARGETS } from './targets.mjs';

/** A target is judged only where every one of its cases was timed. */
function targetsOf(suite, results) {
  return SUITE_TARGETS[suite].map(({ cases, measure, ...target }) => {
    const own = results.filter(({ name }) => cases.includes(name));
    const isTimed = (threads) => own.filter((result) => time(result, 'fourlane', threads) > 0).length === cases.length;
    const values = threadCountsOf(suite)
      .filter(isTimed)
      .map((threads) => [threads, measure(own, threads)]);
    return { ...target, values: Object.fromEntries(values) };
  });
}

/** Each measured suite's section of the report, by the name of its marker in docs/performance.md. */
export function suiteSections(results, threadCounts) {
  const sections = Object.entries(SUITES).map(([suite, groups]) => {
    const cases = inGroups(results, ...groups);
    const raced = cases.filter(({ group }) => group !== 'onnx-first');
    const tables = [
      casesTable(raced, threadCounts ?? threadCountsOf(suite)),
      onnxTokens(cases),
      firstResults(cases),
      verdictTable(targetsOf(suite, cases)),
    ];
    return [suite, tables.filter(Boolean)];
  });
  const measured = sections.filter(([, tables]) => tables.length > 0);
  return Object.fromEntries(measured.map(([suite, tables]) => [suite, tables.join('\n\n')]));
}

export const outsideSuites = (results) => results.filter(({ group }) => !Object.values(SUITES).flat().includes(group));
