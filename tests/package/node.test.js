const { copyFileSync, readdirSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { COMPUTED, SOLVED } = require('../browser/pages');
const { packedApp, root } = require('../support/packed');

const app = packedApp();
const ENTRIES = [
  'fourlane',
  'fourlane/io',
  'fourlane/nn',
  'fourlane/models',
  'fourlane/onnx',
  'fourlane/linalg',
  'fourlane/fft',
];

beforeAll(() => copyFileSync(join(root, 'tests/browser/app/compute.mjs'), app.path('compute.mjs')));

/** Runs a script to its own end, and parses what it prints. */
async function resultOf(file, text) {
  app.write({ [file]: `const print = (value) => console.log(JSON.stringify(value));\n${text}` });
  return JSON.parse(await app.node(file));
}

test('the package holds dist/, the manual, and nothing of the sources', () => {
  const files = readdirSync(app.path('node_modules/fourlane')).filter((name) => name !== 'README.md');
  expect(files.sort()).toEqual(['LICENSE', 'dist', 'docs', 'package.json']);
  const pages = readdirSync(join(root, 'docs')).filter((name) => /\.(md|svg)$/.test(name));
  expect(readdirSync(app.path('node_modules/fourlane/docs'))).toEqual(pages);
});

test('by import', async () => {
  const result = await resultOf(
    'imports.mjs',
    `import * as fourlane from 'fourlane';
     import { compute } from './compute.mjs';
     print(await compute(fourlane));`,
  );
  expect(result).toMatchObject({ ...COMPUTED, version: require('../../package.json').version });
});

test('by require', async () => {
  const text = "import('./compute.mjs').then(({ compute }) => compute(require('fourlane'))).then(print);";
  expect(await resultOf('requires.cjs', text)).toMatchObject(COMPUTED);
});

test('import and require give the very same objects, in every entry', async () => {
  const result = await resultOf(
    'both.cjs',
    `Promise.all(${JSON.stringify(ENTRIES)}.map(async (entry) => {
       const [imported, required] = [await import(entry), require(entry)];
       const names = Object.keys({ ...imported, ...required });
       return names.length > 0 && names.every((name) => imported[name] === required[name]);
     })).then(print);`,
  );
  expect(result).toEqual(ENTRIES.map(() => true));
});

test('the entries share one runtime', async () => {
  const result = await resultOf(
    'entries.mjs',
    `import { createRequire } from 'node:module';
     import { Tensor, ready } from 'fourlane';
     import { encode, load } from 'fourlane/io';
     const { ReLU } = createRequire(import.meta.url)('fourlane/nn');
     await ready();
     const { tensors } = await load(await encode({ x: Tensor.from([-1, 2]) }));
     const y = new ReLU().forward(tensors.x);
     print([y instanceof Tensor, y.toArray()]);`,
  );
  expect(result).toEqual([true, [0, 2]]);
});

test('in worker_threads', async () => {
  const result = await resultOf(
    'in-worker.mjs',
    `import { Worker, isMainThread, parentPort } from 'node:worker_threads';
     import * as fourlane from 'fourlane';
     import { compute } from './compute.mjs';
     if (isMainThread) new Worker(new URL(import.meta.url)).on('message', print);
     else parentPort.postMessage(await compute(fourlane, { threads: 2 }));`,
  );
  expect(result).toMatchObject(COMPUTED);
});

test.each([
  ['import', 'solves.mjs', "import * as fourlane from 'fourlane'; import * as linalg from 'fourlane/linalg';"],
  ['require', 'solves.cjs', "const fourlane = require('fourlane'), linalg = require('fourlane/linalg');"],
])('an entry with a binary of its own, by %s', async (_, file, imports) => {
  const text = `${imports} import('./compute.mjs').then(({ solve }) => solve(fourlane, linalg)).then(print);`;
  expect(await resultOf(file, text)).toMatchObject(SOLVED);
});

test('it installs no process-level handler and no global', async () => {
  const result = await resultOf(
    'handlers.mjs',
    `import { compute } from './compute.mjs';
     const handlers = () => process.eventNames().map((name) => [String(name), process.listenerCount(name)]);
     const state = () => [handlers(), Object.keys(globalThis)];
     const before = state();
     await compute(await import('fourlane'), { threads: 2 });
     print({ before, after: state() });`,
  );
  expect(result.after).toEqual(result.before);
});

test.each([
  ["Node's", ENTRIES],
  [
    "the browser's",
    ['index', 'io', 'nn', 'models', 'onnx', 'linalg', 'fft'].map(
      (name) => `./node_modules/fourlane/dist/web/${name}.js`,
    ),
  ],
])('importing %s entries while rendering on a server does nothing', async (_, entries) => {
  const result = await resultOf(
    'renders.mjs',
    `const touched = [];
     for (const name of ['WebAssembly', 'fetch', 'Worker', 'document', 'setTimeout']) {
       Object.defineProperty(globalThis, name, { get: () => void touched.push(name) });
     }
     const [fourlane] = await Promise.all(${JSON.stringify(entries)}.map((entry) => import(entry)));
     print({ touched, isReady: fourlane.isReady() });`,
  );
  expect(result).toEqual({ touched: [], isReady: false });
});

test("in a user's Jest suite, with no flag and no settings", async () => {
  app.write({
    'user.test.js': `
      const { Tensor, ready } = require('fourlane');
      require('fourlane/models');
      test('doubles', async () => {
        await ready({ threads: 2 });
        expect(Tensor.from(new Float32Array([1, 2])).mul(2).toArray()).toEqual([2, 4]);
      });`,
  });
  const report = await app.node(join(root, 'node_modules/jest/bin/jest.js'), '--json');
  expect(JSON.parse(report)).toMatchObject({ numPassedTests: 1, numFailedTests: 0 });
});

test('the notices of a bundled package that brings no licence file are whole', () => {
  const text = readFileSync(app.path('node_modules/fourlane/dist/web/LICENSES.txt'), 'utf8');
  const [notice] = text.slice(text.indexOf('@bufbuild/protobuf')).split('@huggingface/');
  const parts = ['Buf Technologies', 'Google Inc.', 'Redistributions in binary form', 'END OF TERMS AND CONDITIONS'];
  expect(parts.filter((part) => !notice.includes(part))).toEqual([]);
});
