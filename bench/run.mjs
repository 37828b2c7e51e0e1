// Times fourlane beside its peers. `npm run bench -- --help` lists the options; docs/performance.md has the method.
import { main, say } from '../scripts/lib/process.mjs';
import { ENGINES } from './harness/engines.mjs';
import { measure } from './harness/measure.mjs';
import { parseOptions } from './harness/options.mjs';
import { setUp } from './harness/set-up.mjs';
import { writeDocs, writeSuites } from './report/docs.mjs';
import { progress } from './report/progress.mjs';
import { outsideSuites, suiteSections } from './report/suites.mjs';
import { raceTable, SURVEYS, targetTable } from './report/tables.mjs';
import { targetFigures } from './report/targets.mjs';

/** Runs the cases in one engine, and resolves to the names of those that failed. */
async function runIn(options) {
  // This needs the packages that have only now been installed.
  const { openHosts } = await import('./harness/hosts.mjs');
  const { engine, build } = options;
  const hosts = await openHosts(engine, build);
  console.log(`\n${ENGINES[engine].title} ${hosts.version}, the ${build} build`);
  const results = [];
  try {
    for (const benchCase of options.cases) {
      results.push(await measure(benchCase, options, hosts));
      console.log(progress(results.at(-1), options));
    }
  } finally {
    await hosts.close();
  }

  const tables = [
    raceTable(outsideSuites(results), options.threadCounts),
    ...Object.values(suiteSections(results, options.threadCounts)),
    ...Object.values(SURVEYS).map((survey) => survey(results)),
    targetTable({ [engine]: targetFigures(engine, results) }),
  ];
  for (const table of tables) if (table) console.log(`\n${table}`);

  const failed = results.filter(({ problems }) => problems.length > 0).map(({ name }) => `${name} in ${engine}`);
  if (options.isFull && failed.length === 0) {
    writeDocs(results, { engine, build, version: hosts.version });
    say(`Rewrote the figures of ${ENGINES[engine].title} in docs/performance.md`);
  }
  if (options.isWholeSuite && failed.length === 0) {
    writeSuites(results);
    say("Rewrote the suite's figures in docs/performance.md");
  }
  return failed;
}

await main(async (args) => {
  const { message, runs } = parseOptions(args);
  if (message) return console.log(message);
  await setUp(runs);
  const failed = [];
  for (const options of runs) failed.push(...(await runIn(options)));
  if (failed.length > 0)
    throw new Error(`These failed, so that engine's figures stay as they were: ${failed.join(', ')}`);
});
