const { readFileSync } = require('node:fs');
const { pathToFileURL } = require('node:url');
const { version } = require('../../package.json');
const { importModule } = require('../support');
const { root, temporaryFolder } = require('../support/packed');

const path = require.resolve('fourlane/wasm/fourlane-simd128.wasm');
const bytes = readFileSync(path);
const folder = temporaryFolder();
const MIB = 2 ** 20;
const PLAIN = { threads: 1, relaxedSimd: false };
let library;

beforeEach(() => jest.isolateModules(() => (library = require('fourlane'))));

const expectFailure = (promise, name, text) =>
  expect(promise).rejects.toMatchObject({ name, message: expect.stringContaining(text) });

function expectItWorks() {
  expect(library.scope(() => library.Tensor.from([1, 2]).add(1).toArray())).toEqual([2, 3]);
}

test('calls before ready throw InitError', async () => {
  expect(library.isReady()).toBe(false);
  expect(() => library.info()).toThrow(library.InitError);
  expect(() => library.Tensor.zeros([1])).toThrow(library.InitError);
  await library.ready(PLAIN);
  expect(library.isReady()).toBe(true);
  expect(library.info()).toEqual({
    version,
    simd: 'simd128',
    int8: 'widened',
    threads: 1,
    notes: ['Threads are off: threads is 1.', 'Relaxed SIMD is off: relaxedSimd is false.'],
  });
});

test.each([
  [null, 'options must be an object'],
  [4, 'options must be an object'],
  [{ thread: 2 }, "unknown option 'thread'"],
  [{ toString: 2 }, "unknown option 'toString'"],
  ...[0, -1, 1.5, NaN, '2', null].map((threads) => [{ threads }, 'threads must be']),
  [{ relaxedSimd: 'yes' }, "relaxedSimd must be true or false, not 'yes'"],
  [{ trackLeaks: 1 }, 'trackLeaks must be'],
  ...[512, NaN, '1GB'].map((maxMemory) => [{ maxMemory }, 'maxMemory must be at least 2097152 bytes']),
  ...['', {}, 3].map((wasm) => [{ wasm }, 'wasm must be']),
  [{ wasm: () => undefined }, 'wasm must return a URL or a path'],
])('ready(%p) is refused', async (options, text) => {
  await expectFailure(library.ready(options), 'ArgumentError', text);
  expect(library.isReady()).toBe(false);
});

test.each([
  ['a path', () => path],
  ['a file URL', () => pathToFileURL(path)],
  ['a data URL', () => `data:application/wasm;base64,${bytes.toString('base64')}`],
  ['a view with an offset', () => Buffer.concat([Buffer.alloc(3), bytes]).subarray(3)],
  ['an ArrayBuffer', () => new Uint8Array(bytes).buffer],
  ['a module', () => new WebAssembly.Module(bytes)],
])('wasm as %s fixes the build', async (_, wasm) => {
  await library.ready({ wasm: wasm(), threads: 2 });
  expect(library.info()).toMatchObject({ simd: 'simd128', threads: 1 });
  expect(library.info().notes).toContain('Threads are off: wasm gives the simd128 build.');
  expectItWorks();
});

test("a wasm function is asked once for the chosen build's file, and may answer with a URL", async () => {
  const server = await (await importModule('./scripts/lib/serve.mjs')).serve(`${root}/dist/wasm`);
  try {
    const wasm = jest.fn((file) => server.url + file);
    await Promise.all([library.ready({ ...PLAIN, wasm }), library.ready({ ...PLAIN, wasm })]);
    expect(wasm.mock.calls).toEqual([['fourlane-simd128.wasm']]);
    expectItWorks();
  } finally {
    await server.close();
  }
});

test("a wasm function's exception passes through", async () => {
  const error = new RangeError('mine');
  const wasm = () => {
    throw error;
  };
  await expect(library.ready({ wasm })).rejects.toBe(error);
});

const ofAnotherVersion = Buffer.from(bytes);
ofAnotherVersion.write('x', bytes.lastIndexOf(`${version} simd128`));

test.each([
  ['missing', undefined, 'ENOENT'],
  ['empty', '', 'not WebAssembly'],
  ['an HTML page', '<!doctype html>', 'an HTML page'],
  ['cut short', bytes.subarray(0, 5000), 'cut short'],
  ["another program's", Buffer.from('\0asm\x01\0\0\0'), "not one of fourlane's binaries"],
  ["another version's", ofAnotherVersion, `and this is ${version}`],
])('a file that is %s is named, and ready can be called again', async (name, content, text) => {
  if (content !== undefined) folder.write({ [name]: content });
  const failed = library.ready({ wasm: folder.path(name) });
  const retried = library.ready(PLAIN);
  await expectFailure(failed, 'InitError', text);
  await expectFailure(failed, 'InitError', folder.path(name));
  await retried;
  expectItWorks();
});

test('a second call keeps the tensors, and rejects only options that conflict', async () => {
  const first = { ...PLAIN, maxMemory: 64 * MIB };
  await library.ready(first);
  const tensor = library.Tensor.from([7]);
  for (const options of [undefined, first, { threads: 'auto' }, { trackLeaks: false }, { wasm: bytes }]) {
    await library.ready(options);
  }
  for (const [key, value] of Object.entries({ threads: 2, relaxedSimd: true, maxMemory: 32 * MIB, trackLeaks: true })) {
    await expectFailure(library.ready({ [key]: value }), 'InitError', `${key} is ${value}, but the library already`);
  }
  expect(tensor.item()).toBe(7);
});

test('maxMemory bounds the heap', async () => {
  await library.ready({ ...PLAIN, maxMemory: 8 * MIB });
  expect(() => library.Tensor.zeros([8 * MIB], { dtype: 'uint8' })).toThrow(library.OutOfMemoryError);
  library.Tensor.zeros([5 * MIB], { dtype: 'uint8' });
  expect(library.memory().heapBytes).toBeLessThanOrEqual(8 * MIB);
});

test('the heap grows by little more than is needed', async () => {
  await library.ready(PLAIN);
  for (let count = 0; count < 100; count++) library.Tensor.zeros([MIB], { dtype: 'uint8' });
  expect(library.memory().heapBytes).toBeLessThan(110 * MIB);
});
