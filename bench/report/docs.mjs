import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { inRoot } from '../../scripts/lib/project.mjs';
import { ENGINES } from '../harness/engines.mjs';
import { buildFor, isPeer, LIBRARIES } from '../harness/libraries.mjs';
import { peerVersions } from '../harness/set-up.mjs';
import { everyCaseChart, headlineChart } from './chart.mjs';
import { outsideSuites, suiteSections } from './suites.mjs';
import { raceTable, SURVEYS, targetTable } from './tables.mjs';
import { targetFigures } from './targets.mjs';

/** Each engine's figures for the table of targets, which the runs share. */
const FIGURES = inRoot('bench/report/targets.json');

function conditions() {
  const peers = Object.keys(LIBRARIES)
    .filter(isPeer)
    .map((library) => `${LIBRARIES[library].title} ${peerVersions[LIBRARIES[library].package]}`);
  return `Peers: ${peers.join(', ')}. Node ${process.versions.node} runs the ${buildFor('node', 'relaxed')} build.`;
}

/** The sections of the page that a full run in one engine decides, given the figures of earlier runs. */
export function sectionsOf(results, { engine, version, build }, earlier) {
  const { title, threadCounts, isHome } = ENGINES[engine];
  const machine = `${cpus()[0].model.trim()} with ${availableParallelism()} cores`;
  const figures = { ...earlier, [engine]: targetFigures(engine, results) };
  const surveys = Object.entries({ ...SURVEYS, conditions }).map(([name, survey]) => [name, survey(results)]);
  const sections = {
    ...(isHome && { ...Object.fromEntries(surveys), ...suiteSections(results) }),
    [engine]: `${title} ${version}, the ${build} build, on ${machine}.\n\n${raceTable(isHome ? outsideSuites(results) : results, threadCounts)}`,
    targets: targetTable(figures),
  };
  return { sections, figures };
}

/** Replaces what stands between `<!-- bench:name -->` and `<!-- /bench -->`, for the names that `sections` has. */
export const withSections = (page, sections) =>
  page.replace(/(<!-- bench:([\w-]+) -->)[^]*?(<!-- \/bench -->)/g, (whole, opening, name, closing) =>
    name in sections ? [opening, sections[name], closing].filter(Boolean).join('\n\n') : whole,
  );

function writeSections(sections) {
  const path = inRoot('docs/performance.md');
  writeFileSync(path, withSections(readFileSync(path, 'utf8'), sections));
}

export const writeSuites = (results) => writeSections(suiteSections(results));

export function writeDocs(results, run) {
  const { sections, figures } = sectionsOf(results, run, existsSync(FIGURES) ? JSON.parse(readFileSync(FIGURES)) : {});
  writeSections(sections);
  writeFileSync(FIGURES, `${JSON.stringify(figures, null, 2)}\n`);
  if (!ENGINES[run.engine].isHome) return;
  writeFileSync(inRoot('docs/performance.svg'), everyCaseChart(results));
  writeFileSync(inRoot('docs/speed.svg'), headlineChart(results));
}
