// node tests/engines/run.mjs [firefox | webkit | arm]… [simd128 | relaxed] [--files=pattern]
// Runs the files of suites.mjs against dist/ in other engines, by default in all and on each build that they can run.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { BROWSERS, armNode } from '../../scripts/lib/engines.mjs';
import { main, run } from '../../scripts/lib/process.mjs';
import { inRoot } from '../../scripts/lib/project.mjs';
import { openRemote } from '../../scripts/lib/remote.mjs';
import { bundleSuites } from './bundle.mjs';
import { SUITES } from './suites.mjs';

const LIMIT_MS = 15 * 60_000;

const urlsOf = (entries, locate) =>
  Object.fromEntries(entries.map((entry) => [entry, locate(entry.split('/')[1] ?? 'index')]));

async function runInBrowser(engine, build, { folder, entries }) {
  const remote = await openRemote(engine, { '/dist/': inRoot('dist'), '/suites/': folder });
  // A page whose process has died never answers.
  const timer = setTimeout(() => remote.close(), LIMIT_MS);
  try {
    const page = await remote.newPage();
    return await page.call('/suites/all.mjs', 'run', {
      build,
      urls: urlsOf(entries, (name) => `/dist/web/${name}.js`),
    });
  } finally {
    clearTimeout(timer);
    await remote.close();
  }
}

async function runOnArm(_, build, { folder, entries }) {
  const [qemu, ...words] = await armNode();
  const urls = urlsOf(entries, (name) => pathToFileURL(inRoot(`dist/node/${name}.mjs`)).href);
  const script = `const { run } = await import(${JSON.stringify(pathToFileURL(join(folder, 'all.mjs')))});
    console.log('result', JSON.stringify(await run(${JSON.stringify({ build, urls, isEmulated: true })})));`;
  const output = await run(qemu, [...words, '--input-type=module', '-e', script], { quiet: true, timeout: LIMIT_MS });
  return JSON.parse(/^result (.*)$/m.exec(output)[1]);
}

const ENGINES = {
  firefox: { ...BROWSERS.firefox, runIn: runInBrowser },
  webkit: { ...BROWSERS.webkit, runIn: runInBrowser },
  arm: { title: 'Emulated Arm', builds: ['relaxed', 'simd128'], runIn: runOnArm },
};

/** The pairs of an engine and a build that the words on the command line leave. */
function chosenRuns(words) {
  const runs = Object.entries(ENGINES).flatMap(([engine, { builds }]) => builds.map((build) => [engine, build]));
  const unknown = words.find((word) => !runs.flat().includes(word));
  if (unknown) throw new Error(`Choose from ${[...new Set(runs.flat())].join(', ')}, not "${unknown}".`);
  const isLeft = (run, part) => words.includes(run[part]) || !runs.some((other) => words.includes(other[part]));
  return runs.filter((run) => isLeft(run, 0) && isLeft(run, 1));
}

await main(async (args) => {
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options: { files: { type: 'string' } } });
  const runs = chosenRuns(positionals);
  const files = SUITES.filter((file) => new RegExp(values.files ?? '').test(file));
  if (runs.length === 0 || files.length === 0) throw new Error('That leaves nothing to run.');
  mkdirSync(inRoot('build'), { recursive: true });
  const folder = mkdtempSync(inRoot('build/engines-'));
  try {
    const entries = await bundleSuites(files, join(folder, 'all.mjs'));
    for (const [engine, build] of runs) {
      const { count, failures } = await ENGINES[engine].runIn(engine, build, { folder, entries });
      for (const failure of failures) console.log(`${failure}\n`);
      console.log(`${ENGINES[engine].title}, ${build}: ${count - failures.length} of ${count} tests passed`);
      if (failures.length > 0) process.exitCode = 1;
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
});
