// What each command of scripts/check.mjs consists of.
import { availableParallelism } from 'node:os';
import { condaEnvironment } from './cache.mjs';
import { cmakeBuild, compile } from './compile.mjs';
import { installEngines } from './engines.mjs';
import { checkLayers } from './layers.mjs';
import { clangFormat, clangTidy, ruff } from './linters.mjs';
import { outputOf, run, which } from './process.mjs';
import { BUILDS, inRoot } from './project.mjs';
import { checkSize } from './size.mjs';
import { findToolchain } from './toolchain.mjs';

const node = (script, args, options) => run(process.execPath, [inRoot(script), ...args], options);
const bin = (name, args, options) => node(`node_modules/.bin/${name}`, args, options);

/** A Node whose engine has relaxed SIMD, and the flag that turns VNNI off. */
async function newerNode() {
  const isNewer = (path) => path && parseInt(outputOf(path, ['-p', 'process.versions.node'])) >= 24;
  const found = [process.execPath, which('node', await findToolchain())].find(isNewer);
  return found ?? `${await condaEnvironment(['nodejs=24'], 'bin/node')}/bin/node`;
}

const SLOW = String.raw`\.slow\.test\.js$`;
const MODELS = String.raw`\.models\.test\.js$`;
/** These start runtimes of their own, so another build would only repeat them. */
const SAME_ON_EVERY_BUILD = '<rootDir>/tests/(browser/|demo/|docs|package/|scripts/)';

async function jest(build, selection, options, engineFlags = []) {
  const engine = build.startsWith('relaxed') ? await newerNode() : process.execPath;
  const workers = Math.ceil(availableParallelism() / (options.quiet || build.endsWith('-threads') ? 2 : 1));
  const args = [...engineFlags, inRoot('node_modules/jest/bin/jest.js'), `--maxWorkers=${workers}`, ...selection];
  return run(engine, args, { ...options, env: { ...process.env, FOURLANE_BUILD: build } });
}

/** The probe runs in one compiler's code and the kernels in the other's, so both must treat a whole byte alike. */
async function byteDotsInEachCompiler(options) {
  for (const compiler of ['--liftoff-only', '--no-liftoff']) {
    for (const vnni of ['--enable-avx-vnni', '--no-enable-avx-vnni']) {
      await jest('relaxed', ['tests/quantized/(integer|products)'], options, [compiler, vnni]);
    }
  }
}

const without = (...patterns) => patterns.map((pattern) => `--testPathIgnorePatterns=${pattern}`);

async function nativeTests(name, sanitizers, target, options) {
  const env = which('cmake') ? process.env : await findToolchain();
  const definitions = { FOURLANE_SANITIZE: sanitizers, FOURLANE_THREADS: true };
  const folder = await cmakeBuild(name, { definitions, target, env, quiet: true });
  return run(`${folder}/tests/native/${target}`, ['--gtest_brief=1'], options);
}

const forEachBuild = (builds, entry) => Object.fromEntries(builds.map(entry));

/**
 * A step waits for those that it `needs`. `builds` names the binaries that it must find in dist/, which is written once
 * for all steps. What `run` resolves to is printed.
 */
export const STEPS = {
  ...forEachBuild(BUILDS, (build) => [`compile:${build}`, { run: (options) => compile(build, options) }]),
  typings: { run: (options) => node('scripts/typings.mjs', [], options) },
  browser: { run: async () => void (await (await import('./browser.mjs')).findBrowser()) },

  prettier: { run: (options) => bin('prettier', ['--check', '--log-level=warn', '.'], options) },
  eslint: { run: (options) => bin('eslint', ['--max-warnings=0', '.'], options) },
  'clang-format': { run: () => clangFormat({ fix: false }) },
  'clang-tidy': { run: () => clangTidy() },
  layers: { run: checkLayers },
  border: { run: (options) => node('scripts/border.mjs', [], options) },
  ruff: { run: () => ruff({ fix: false }) },
  format: {
    async run(options) {
      await bin('prettier', ['--write', '--log-level=warn', '.'], options);
      await clangFormat({ fix: true });
      await ruff({ fix: true });
    },
  },
  'typings:demo': { needs: ['typings'], run: (options) => bin('tsc', ['-p', 'demo'], options) },

  'jest:quick': {
    builds: ['simd128'],
    needs: ['browser'],
    run: (options) => jest('simd128', without(SLOW, MODELS), options),
  },
  ...forEachBuild(BUILDS.slice(1), (build) => [
    `jest:${build}`,
    { builds: [build], run: (options) => jest(build, without(SLOW, MODELS, SAME_ON_EVERY_BUILD), options) },
  ]),
  'jest:slow': { builds: BUILDS, needs: ['browser', 'typings'], run: (options) => jest('simd128', [SLOW], options) },
  'jest:models': {
    builds: ['simd128', 'simd128-threads'],
    run: (options) => jest('simd128-threads', [MODELS], options),
  },
  'test:onnx': { builds: ['simd128'], run: (options) => node('tests/onnx/conformance.mjs', [], options) },
  // One step, so that no two installations wait for apt's lock.
  engines: { needs: ['browser'], run: async () => void (await installEngines()) },
  ...forEachBuild(['arm', 'firefox', 'webkit'], (engine) => [
    `engine:${engine}`,
    {
      builds: engine === 'webkit' ? ['simd128'] : ['simd128', 'relaxed'],
      needs: ['engines'],
      run: (options) => node('tests/engines/run.mjs', [engine], options),
    },
  ]),
  'engine:demo': {
    builds: BUILDS,
    needs: ['engines'],
    run: (options) => node('tests/engines/demo.mjs', [], options),
  },
  'engine:compilers': { builds: ['relaxed'], run: byteDotsInEachCompiler },
  'native:memory': { run: (options) => nativeTests('native-memory', 'address,undefined', 'fourlane_tests', options) },
  'native:races': { run: (options) => nativeTests('native-races', 'thread', 'fourlane_pool_tests', options) },

  size: { builds: BUILDS, run: checkSize },
  api: { needs: ['typings'], run: (options) => node('scripts/api-report.mjs', [], options) },
  'api:update': { needs: ['typings'], run: (options) => node('scripts/api-report.mjs', ['--update'], options) },
  docs: { run: (options) => bin('typedoc', [], options) },
};

/** The commands that stand for several steps. The longest come first, so that no core idles at the end. */
export const GROUPS = {
  lint: ['clang-tidy', 'eslint', 'prettier', 'clang-format', 'ruff', 'layers'],
  typecheck: ['border', 'typings', 'typings:demo'],
  test: ['jest:quick'],
  'test:all': [
    ...['jest:slow', 'jest:quick', ...BUILDS.slice(1).map((build) => `jest:${build}`)],
    ...['native:memory', 'native:races', 'test:onnx', 'size', 'api', 'docs'],
  ],
  'test:engines': ['engine:arm', 'engine:firefox', 'engine:webkit', 'engine:demo', 'engine:compilers'],
  'test:models': ['jest:models'],
};
