// The suites' tables and targets. A suite is raced in Chromium on one thread, and enters no other figure.
import { SUITES } from '../cases.mjs';
import { inGroups, time } from './figures.mjs';
import { casesTable, verdictTable } from './tables.mjs';
import { SUITE_TARGETS } from './targets.mjs';

/** A target is judged only where every one of its cases was timed. */
function targetsOf(suite, results) {
  const isTimed = (name) => results.some((result) => result.name === name && time(result, 'fourlane', 1) > 0);
  return SUITE_TARGETS[suite]
    .filter(({ cases }) => cases.every(isTimed))
    .map(({ cases, measure, ...target }) => ({
      ...target,
      value: measure(results.filter(({ name }) => cases.includes(name))),
    }));
}

/** Each measured suite's section of the report, by the name of its marker in docs/performance.md. */
export function suiteSections(results, threadCounts = [1]) {
  const sections = Object.entries(SUITES).map(([suite, groups]) => {
    const cases = inGroups(results, ...groups);
    return [suite, [casesTable(cases, threadCounts), verdictTable(targetsOf(suite, cases))].filter(Boolean)];
  });
  const measured = sections.filter(([, tables]) => tables.length > 0);
  return Object.fromEntries(measured.map(([suite, tables]) => [suite, tables.join('\n\n')]));
}

export const outsideSuites = (results) => results.filter(({ group }) => !Object.values(SUITES).flat().includes(group));
