const { readFileSync } = require('node:fs');
const { createServer } = require('node:http');
const { once } = require('node:events');
const { relative } = require('node:path');
const { pathToFileURL } = require('node:url');
const { ArgumentError, DeletedError, DTypeError, FormatError, IOError, memory, ShapeError } = require('fourlane');
const ort = require('fourlane/ort');
const common = require('onnxruntime-common');
const { importModule } = require('../support');
const { temporaryFolder } = require('../support/packed');
const { declare, message, model, node, tensor } = require('./support/build');

const folder = temporaryFolder();
const WEIGHT = Float32Array.of(10, 20);
const WEIGHT_BYTES = new Uint8Array(WEIGHT.buffer);
const ROWS = ['rows', 2];

const sumAndProduct = (weight) =>
  Uint8Array.from(
    model({
      nodes: [node('Add', ['x', 'w'], ['sum']), node('Mul', ['x', 'w'], ['product'])],
      inputs: [declare('x', 'float32', ROWS)],
      outputs: [declare('sum', 'float32', ROWS), declare('product', 'float32', ROWS)],
      constants: [weight],
    }),
  );
const MODEL = sumAndProduct(tensor('w', 'float32', [2], WEIGHT));
const SPLIT = sumAndProduct(
  tensor('w', 'float32', [2], undefined, { 13: message({ 1: 'location', 2: 'w.bin' }), 14: 1 }),
);

const oneNode = (op, type, attributes, resultType = type) =>
  Uint8Array.from(
    model({
      nodes: [node(op, ['x'], ['y'], attributes)],
      inputs: [declare('x', type)],
      outputs: [declare('y', resultType)],
    }),
  );

const x = new ort.Tensor('float32', [1, 2, 3, 4], [2, 2]);
const SUM = [11, 22, 13, 24];
const PRODUCT = [10, 40, 30, 80];

async function withSession(args, use) {
  const session = await ort.InferenceSession.create(...args);
  try {
    return await use(session);
  } finally {
    await session.release();
  }
}

const sumOf = (...args) => withSession(args, async (session) => [...(await session.run({ x })).sum.data]);

async function expectRefusal(promise, type, pattern) {
  await expect(promise).rejects.toThrow(type);
  await expect(promise).rejects.toThrow(pattern);
}

beforeAll(() => folder.write({ 'model.onnx': MODEL, 'split.onnx': SPLIT, 'w.bin': WEIGHT_BYTES }));

test("the exports are the caller's onnxruntime-common, to require and to import", async () => {
  const imported = await importModule('./dist/node/ort.mjs');
  for (const [entry, peer] of [
    [ort, common],
    [imported, await importModule('onnxruntime-common')],
  ]) {
    for (const name of ['Tensor', 'InferenceSession', 'env']) {
      expect(entry[name]).toBe(peer[name]);
      expect(entry.default[name]).toBe(peer[name]);
    }
    expect(entry.env.versions.web).toBeUndefined();
  }
});

test('no other entry needs onnxruntime-common', () => {
  expect(readFileSync(require.resolve('fourlane/onnx'), 'utf8')).not.toContain('onnxruntime-common');
});

describe('a session is made from', () => {
  test('bytes, a buffer and a part of a buffer', async () => {
    const padded = Uint8Array.of(7, 7, 7, ...MODEL, 7);
    for (const args of [[MODEL], [MODEL.buffer], [padded.buffer, 3, MODEL.length]]) {
      expect(await sumOf(...args)).toEqual(SUM);
    }
  });

  test('a path', async () => {
    const path = folder.path('model.onnx');
    for (const source of [path, relative('.', path), pathToFileURL(path).href])
      expect(await sumOf(source)).toEqual(SUM);
  });

  test('a URL, with its external data', async () => {
    const server = createServer(({ url }, response) => response.end(readFileSync(folder.path(url))));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    try {
      expect(await sumOf(`http://127.0.0.1:${server.address().port}/split.onnx`)).toEqual(SUM);
    } finally {
      server.closeAllConnections();
      server.close();
    }
  });

  test('bytes and externalData', async () => {
    for (const data of [WEIGHT_BYTES, WEIGHT.buffer, new Blob([WEIGHT_BYTES]), folder.path('w.bin')]) {
      expect(await sumOf(SPLIT, { externalData: [{ path: 'w.bin', data }] })).toEqual(SUM);
    }
    expect(await sumOf(SPLIT, { externalData: [{ path: './w.bin', data: WEIGHT_BYTES }] })).toEqual(SUM);
  });
});

test('a missing or cut file is refused with its class of error', async () => {
  await expectRefusal(sumOf(folder.path('absent.onnx')), IOError, 'absent.onnx');
  await expect(sumOf(MODEL.slice(0, 40))).rejects.toThrow(FormatError);
});

test('the metadata is that of the file', () =>
  withSession([MODEL], (session) => {
    const described = (name) => ({ name, isTensor: true, type: 'float32', shape: ROWS });
    expect([session.inputNames, session.outputNames]).toEqual([['x'], ['sum', 'product']]);
    expect(session.inputMetadata).toEqual([described('x')]);
    expect(session.outputMetadata).toEqual([described('sum'), described('product')]);
  }));

test('results are copies, and a run leaves nothing on the heap', () =>
  withSession([MODEL], async (session) => {
    const { sum, product } = await session.run({ x });
    const { tensors } = memory();
    await session.run({ x: sum });
    expect(memory().tensors).toBe(tensors);
    expect(sum).toBeInstanceOf(common.Tensor);
    expect([sum.type, sum.dims, [...sum.data], [...product.data]]).toEqual(['float32', [2, 2], SUM, PRODUCT]);
  }));

test('fetches choose the outputs, and may hold the tensor to fill', () =>
  withSession([MODEL], async (session) => {
    expect(Object.keys(await session.run({ x }, ['product']))).toEqual(['product']);
    expect(Object.keys(await session.run({ x }, { sum: null }))).toEqual(['sum']);
    const room = new Float32Array(6);
    const product = new ort.Tensor(room.subarray(1, 5), [2, 2]);
    expect((await session.run({ x }, { product })).product).toBe(product);
    expect([...room]).toEqual([0, ...PRODUCT, 0]);
    await expectRefusal(session.run({ x }, { sum: product.reshape([4]) }), ShapeError, "'sum' has shape [2, 2]");
    await expectRefusal(session.run({ x }, { sum: new ort.Tensor(new Int32Array(4), [2, 2]) }), DTypeError, 'int32');
  }));

const bytesIn = ({ buffer, byteOffset, byteLength }) => [...new Uint8Array(buffer, byteOffset, byteLength)];
const through = (bytes, feed) => withSession([bytes], async (session) => (await session.run({ x: feed })).y);

test.each([
  ['float64', Float64Array.of(0.1, -1e300), [2]],
  ['float16', Uint16Array.of(0x3c00, 0xfbff, 1), [3, 1]],
  ['int64', BigInt64Array.of(2n ** 63n - 1n, -5n), [2]],
  ['int32', Int32Array.of(9, -7, 9).subarray(1, 2), []],
  ['int16', Int16Array.of(-300), [1]],
  ['int8', Int8Array.of(-128), [1]],
  ['uint8', Uint8Array.of(255), [1]],
  ['bool', Uint8Array.of(1, 0), [2]],
  ['float32', new Float32Array(0), [1, 0, 4]],
])('%s data goes in and out', async (type, data, dims) => {
  const y = await through(oneNode('Identity', type), new ort.Tensor(type, data, dims));
  expect([y.type, y.dims, bytesIn(y.data)]).toEqual([type, dims, bytesIn(data)]);
});

test('float16 data is read as bits, and any byte but 0 as true', async () => {
  const floats = async (type, data) => [
    ...(await through(oneNode('Cast', type, { to: 1 }, 'float32'), new ort.Tensor(type, data))).data,
  ];
  expect(await floats('float16', Uint16Array.of(0x3e00, 0xc000))).toEqual([1.5, -2]);
  expect(await floats('bool', Uint8Array.of(0, 1, 255))).toEqual([0, 1, 1]);
});

test('a feed may come from another copy of onnxruntime-common', async () => {
  const { Tensor } = await importModule('onnxruntime-common');
  const feed = new Tensor('float32', [1, 2], [2]);
  expect(feed).not.toBeInstanceOf(ort.Tensor);
  expect([...(await through(oneNode('Identity', 'float32'), feed)).data]).toEqual([1, 2]);
});

const disposed = new ort.Tensor('float32', [1, 2], [1, 2]);
disposed.dispose();

test.each([
  [{ x: null }, ArgumentError, "'x' must be an ort.Tensor"],
  [{ x: WEIGHT }, ArgumentError, "'x' must be an ort.Tensor"],
  [{ x: disposed }, ArgumentError, "'x' has been disposed"],
  [{ x, z: x }, ArgumentError, "no input 'z'"],
  [{ x: x.reshape([4]) }, ShapeError, "'x' must have shape [rows, 2]"],
  [{ x: { type: 'float32', dims: [3, 2], data: WEIGHT } }, ShapeError, "'x' is faulty"],
  [{ x: new ort.Tensor('int32', [1, 2], [1, 2]) }, DTypeError, "'x' must be float32, not int32"],
  [{ x: new ort.Tensor(['a', 'b'], [1, 2]) }, DTypeError, "'x' must be float32, not string"],
])('wrong feeds %# name the input, and the session works afterwards', (feeds, type, pattern) =>
  withSession([MODEL], async (session) => {
    await expectRefusal(session.run(feeds), type, pattern);
    expect([...(await session.run({ x })).sum.data]).toEqual(SUM);
  }),
);

test('a sequence is described, and refused in a run', () => {
  const list = (name) => message({ 1: name, 2: message({ 4: message({ 1: message({ 1: message({ 1: 1 }) }) }) }) });
  const parts = { nodes: [node('Identity', ['x'], ['y'])], inputs: [list('x')], outputs: [list('y')] };
  return withSession([Uint8Array.from(model(parts))], async (session) => {
    expect(session.outputMetadata).toEqual([{ name: 'y', isTensor: false }]);
    await expectRefusal(session.run({ x }), DTypeError, "'x' is a sequence");
  });
});

test('a released session refuses to run', async () => {
  const session = await withSession([MODEL], (open) => open);
  await expectRefusal(session.run({ x }), DeletedError, 'released');
  await session.release();
});

describe('options', () => {
  test.each([
    { executionProviders: ['wasm'], graphOptimizationLevel: 'all', enableCpuMemArena: false, logSeverityLevel: 3 },
    { executionProviders: [{ name: 'cpu' }], intraOpNumThreads: 4, extra: { session: { disable_prepacking: '1' } } },
    { executionProviders: [], preferredOutputLocation: { sum: 'cpu' }, enableProfiling: false, externalData: [] },
  ])('that only tune are accepted: %j', async (options) => expect(await sumOf(MODEL, options)).toEqual(SUM));

  test.each([
    { preferredOutputLocation: 'gpu-buffer' },
    { preferredOutputLocation: { sum: 'ml-tensor' } },
    { optimizedModelFilePath: 'optimized.onnx' },
    { enableProfiling: true },
    { externalData: 'w.bin' },
    { externalData: [{ path: 'w.bin' }] },
    { freeDimensionOverrides: { rows: -1 } },
  ])('%j is refused', (options) => expectRefusal(sumOf(MODEL, options), ArgumentError, Object.keys(options)[0]));

  test('a GPU alone is refused', () =>
    expect(sumOf(MODEL, { executionProviders: ['webgpu'] })).rejects.toThrow('[webgpu] backend not found'));

  test('freeDimensionOverrides fixes a size', () =>
    withSession([MODEL, { freeDimensionOverrides: { rows: 1 } }], async (session) => {
      expect(session.inputMetadata[0].shape).toEqual([1, 2]);
      await expectRefusal(session.run({ x }), ShapeError, "fixes 'rows' at 1");
      expect([...(await session.run({ x: new ort.Tensor(WEIGHT, [1, 2]) })).sum.data]).toEqual([20, 40]);
    }));

  test('terminate and the profiler are refused', () =>
    withSession([MODEL], async (session) => {
      await expectRefusal(session.run({ x }, { terminate: true }), ArgumentError, 'terminate');
      expect(() => session.startProfiling()).toThrow('profile()');
      expect(() => session.endProfiling()).toThrow('profile()');
    }));
});

describe('in a new process', () => {
  async function outcomeOf(code) {
    const program = `
      import { info, ready } from 'fourlane';
      import * as ort from 'fourlane/ort';
      const create = (source = process.argv[1]) => ort.InferenceSession.create(source);
      ${code}`;
    const args = ['--input-type=module', '-e', program, folder.path('model.onnx')];
    return (await folder.run(process.execPath, args, { cwd: __dirname })).trim();
  }

  test('the first session starts the library as env.wasm says, also after a failure', async () => {
    const code = `
      ort.env.wasm.numThreads = -1;
      const name = await create().catch(({ name }) => name);
      Object.assign(ort.env.wasm, { numThreads: 1, simd: 'fixed', wasmPaths: '/nowhere/' });
      await Promise.all([create(), create()]);
      console.log(name, String(info().threads), info().simd);`;
    expect(await outcomeOf(code)).toBe('ArgumentError 1 simd128');
  });

  test('a running library is left as it is', async () => {
    const code =
      'await ready({ threads: 1 }); ort.env.wasm.numThreads = 3; await create(); console.log(`${info().threads}`);';
    expect(await outcomeOf(code)).toBe('1');
  });

  test("'owner/name/file.onnx' is a path, as is a plain entry of externalData", async () => {
    folder.write({ 'models/small/model.onnx': MODEL });
    const code = `
      process.chdir(${JSON.stringify(folder.path())});
      const split = (await import('node:fs')).readFileSync('split.onnx');
      const sessions = [await create('models/small/model.onnx'), await ort.InferenceSession.create(split, { externalData: ['w.bin'] })];
      console.log(sessions.map(({ outputNames }) => outputNames).join(' '));`;
    expect(await outcomeOf(code)).toBe('sum,product sum,product');
  });
});
