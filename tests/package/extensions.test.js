// How `ready` loads the binary of an entry, and how that binary lives in the core's memory.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const ts = require('typescript');
const { version } = require('../../package.json');
const { importModule } = require('../support');
const { root, temporaryFolder } = require('../support/packed');

const pathOf = (file) => join(root, 'dist/wasm', file);
const path = pathOf('fourlane-linalg.wasm');
const bytes = readFileSync(path);
const folder = temporaryFolder();
const MIB = 2 ** 20;
const PLAIN = { threads: 1, relaxedSimd: false };
let library;

beforeEach(() => {
  jest.resetModules();
  library = require('fourlane');
});

const importLinalg = () => require('fourlane/linalg');
const expectFailure = (promise, name, text) =>
  expect(promise).rejects.toMatchObject({ name, message: expect.stringContaining(text) });

function expectItSolves() {
  const { scope, Tensor } = library;
  expect(
    scope(() =>
      importLinalg()
        .solve(Tensor.eye(2).mul(2), Tensor.from([2, 4]))
        .toArray(),
    ),
  ).toEqual([1, 2]);
}

test("the first call's wasm function is asked for an entry's file once, and only after its import", async () => {
  const wasm = jest.fn(pathOf);
  await library.ready({ ...PLAIN, wasm });
  await library.ready();
  expect(wasm.mock.calls).toEqual([['fourlane-simd128.wasm']]);
  importLinalg();
  expect(expectItSolves).toThrow(library.InitError);
  expect(expectItSolves).toThrow('solve: call `await ready()` after importing fourlane/linalg');
  await Promise.all([library.ready(), library.ready({ wasm })]);
  expect(wasm.mock.calls).toEqual([['fourlane-simd128.wasm'], ['fourlane-linalg.wasm']]);
  expectItSolves();
});

test('an entry that is imported while ready runs is loaded by the next call', async () => {
  const wasm = (file) => (importLinalg(), pathOf(file));
  await Promise.all([library.ready({ ...PLAIN, wasm }), library.ready()]);
  expectItSolves();
});

test.each([
  ['a path', () => path],
  ['a view with an offset', () => Buffer.concat([Buffer.alloc(3), bytes]).subarray(3)],
  ['a module', () => new WebAssembly.Module(bytes)],
])('extensions takes %s, and keeps it for a later import', async (_, source) => {
  const wasm = (file) => (file.includes('linalg') ? 'nowhere' : pathOf(file));
  await library.ready({ ...PLAIN, wasm, extensions: { linalg: source() } });
  importLinalg();
  await library.ready({ extensions: { linalg: undefined } });
  expectItSolves();
});

test("where wasm fixes the core's binary, an entry's is found beside the JavaScript", async () => {
  importLinalg();
  await library.ready({ wasm: readFileSync(pathOf('fourlane-simd128.wasm')) });
  expectItSolves();
});

test.each([
  [{ extensions: 'linalg' }, 'ArgumentError', 'extensions must be an object'],
  [{ extensions: { linalgebra: path } }, 'ArgumentError', "unknown option 'linalgebra'"],
  [{ extensions: { linalg: 3 } }, 'ArgumentError', 'linalg must be a URL, a path, bytes or a WebAssembly.Module'],
  [{ wasm: path }, 'InitError', 'it is fourlane-linalg.wasm, but a build of the core is needed'],
])('ready(%p) is refused', (options, name, text) => expectFailure(library.ready(options), name, text));

const ofAnotherVersion = Buffer.from(bytes);
ofAnotherVersion.write('x', bytes.lastIndexOf(`${version} linalg`));

describe.each([
  ['missing', undefined, 'ENOENT'],
  ['an HTML page', '<!doctype html>', 'an HTML page'],
  ['cut short', bytes.subarray(0, 5000), 'cut short'],
  ["another version's", ofAnotherVersion, `and this is ${version}`],
  ["the core's", readFileSync(pathOf('fourlane-simd128.wasm')), 'but fourlane-linalg.wasm is needed'],
  ['for threads', readFileSync(pathOf('fourlane-linalg-threads.wasm')), 'but fourlane-linalg.wasm is needed'],
])('a file that is %s', (name, content, text) => {
  test.each([false, true])('is named, and ready can be called again (already running: %p)', async (running) => {
    if (content) folder.write({ [name]: content });
    if (running) await library.ready(PLAIN);
    importLinalg();
    const failed = library.ready({ ...PLAIN, extensions: { linalg: folder.path(name) } });
    await expectFailure(failed, 'InitError', text);
    await expectFailure(failed, 'InitError', folder.path(name));
    expect(library.isReady()).toBe(running);
    await library.ready(PLAIN);
    expectItSolves();
  });
});

test('loading takes nothing from the heap, and writes only where the core keeps nothing', async () => {
  await library.ready(PLAIN);
  const x = library.Tensor.ones([64, 64]).matmul(library.Tensor.ones([64, 64]));
  const snapshot = () => Buffer.from(new Uint8Array(x.withData((view) => view.buffer)).slice(MIB));
  const [counts, before] = [library.memory(), snapshot()];
  const { EXTENSIONS } = await importModule('./scripts/lib/project.mjs');
  expect(before.findIndex((byte) => byte !== 0)).toBeGreaterThanOrEqual(Object.keys(EXTENSIONS).length * 65536);
  importLinalg();
  await library.ready();
  expect(library.memory()).toEqual(counts);
  expectItSolves();
});

test('scratch counts in memory(), and running out of it at any point leaks nothing', async () => {
  const { solve } = importLinalg();
  const { memory, OutOfMemoryError, ready, scope, Tensor } = library;
  await ready({ ...PLAIN, maxMemory: 4 * MIB });
  const [a, b] = [0, 1].map(() => Tensor.eye(200, { dtype: 'float64' }));
  scope(() => void solve(a, b));
  // The arguments, the result and the factors.
  expect(memory().peakBytes).toBeGreaterThanOrEqual(4 * a.nbytes);

  const ballast = [];
  expect(() => {
    for (;;) ballast.push(Tensor.zeros([2048]));
  }).toThrow(OutOfMemoryError);
  let failures = 0;
  for (let x; !x; ballast.pop().delete()) {
    const { tensors, bytes } = memory();
    // Each failure abandons frames, so a stack that was not put back would overflow.
    for (let repeat = 0; repeat < 40 && !x; repeat++) {
      try {
        x = solve(a, b);
        expect(x.toTypedArray()).toEqual(b.toTypedArray());
      } catch (error) {
        expect(error).toMatchObject({ name: 'OutOfMemoryError', message: expect.stringMatching(/^solve: /) });
        expect(memory()).toMatchObject({ tensors, bytes });
        failures++;
      }
    }
  }
  expect(failures).toBeGreaterThan(40 * 70);
});

test("fft's binary is loaded without linalg's, and then works beside it", async () => {
  const { rfft } = require('fourlane/fft');
  const { ready, scope, Tensor } = library;
  const spectrum = () =>
    scope(() =>
      rfft(Tensor.from([1, 2, 3, 4]))
        .toArray()
        .flat(),
    );
  const wasm = jest.fn(pathOf);
  expect(rfft).toThrow('rfft: call `await ready()` after importing fourlane/fft');
  await ready({ ...PLAIN, wasm });
  expect(wasm.mock.calls.flat().sort()).toEqual(['fourlane-fft.wasm', 'fourlane-simd128.wasm']);
  importLinalg();
  await ready();
  expectItSolves();
  expect(spectrum()).toEqual([10, 0, -2, 2, -2, 0]);
});

test('a transform that runs out of memory at any point leaks nothing, and caches no half-made table', async () => {
  const { rfft } = require('fourlane/fft');
  const { memory, OutOfMemoryError, ready, Tensor } = library;
  await ready({ ...PLAIN, maxMemory: 4 * MIB });
  const impulse = Tensor.init([10007], ([index]) => Number(index === 0));
  const ballast = [];
  expect(() => {
    for (;;) ballast.push(Tensor.zeros([4096]));
  }).toThrow(OutOfMemoryError);
  let spectrum;
  let failures = 0;
  for (; !spectrum; ballast.pop().delete()) {
    const { tensors, bytes } = memory();
    try {
      spectrum = rfft(impulse).toArray();
    } catch (error) {
      expect(error).toMatchObject({ name: 'OutOfMemoryError', message: expect.stringMatching(/^rfft: /) });
      expect(memory()).toMatchObject({ tensors, bytes });
      failures++;
    }
  }
  expect(failures).toBeGreaterThan(30);
  expect(Math.max(...spectrum.map(([re, im]) => Math.hypot(re - 1, im)))).toBeLessThan(1e-5);
});

test("each extension's Kernels interface lists the functions of its binary, and their counts of arguments", async () => {
  const { EXTENSIONS } = await importModule('./scripts/lib/project.mjs');
  for (const name of Object.keys(EXTENSIONS)) {
    const text = readFileSync(join(root, 'js', name, 'kernels.ts'), 'utf8');
    const { members } = ts.createSourceFile('', text).statements.find((node) => node.name?.text === 'Kernels');
    const declared = members.map((member) => [member.name.text, member.parameters.length]);

    const module = new WebAssembly.Module(readFileSync(pathOf(`fourlane-${name}.wasm`)));
    const memory = new WebAssembly.Memory({ initial: 32, maximum: 32 });
    const unused = new Proxy({}, { get: () => () => {} });
    const { exports } = new WebAssembly.Instance(module, { env: { memory }, core: unused, scratch: unused });
    const exported = Object.entries(exports).filter(([key]) => !/^(_|emscripten_)/.test(key));
    expect(declared.sort()).toEqual(exported.map(([key, kernel]) => [key, kernel.length]).sort());
  }
});
