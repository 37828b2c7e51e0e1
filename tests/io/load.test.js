const { createReadStream, existsSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { memory, QuantizedTensor, scope, Tensor } = require('fourlane');
const { inspect, load } = require('fourlane/io');
const { contentsOf, described, expectedOf, expectRejection, fixture, fixtureBytes } = require('./support');
const { npy, safetensors, scratchFolder, streamOf, withLoaded, withServer } = require('./support');

const newFolder = scratchFolder();
const FILES = Object.keys(JSON.parse(fixtureBytes('expected.json')));
const WHOLE_FILES = FILES.filter((name) => !name.endsWith('.json'));

/** A float32 matrix of several chunks, whose values every float dtype holds exactly. */
function largeMatrix() {
  const shape = [700, 1000];
  const values = new Float32Array(shape[0] * shape[1]).map((_, at) => (at % 251) - 125);
  const header = { matrix: { dtype: 'F32', shape, data_offsets: [0, values.byteLength] } };
  return { shape, values, bytes: safetensors(header, values.buffer) };
}

const sameBytes = (a, b) => Buffer.from(a.buffer).equals(Buffer.from(b.buffer));

function serveFixtures(request, response) {
  const path = fixture(request.url);
  if (existsSync(path)) response.end(fixtureBytes(request.url));
  else response.writeHead(404).end();
}

describe('values', () => {
  test.each(FILES)('%s loads as its own library reads it', async (name) => {
    expect(await contentsOf(fixture(name))).toEqual(expectedOf(name));
  });

  test.each(WHOLE_FILES)('%s loads from a stream of small pieces', async (name) => {
    expect(await contentsOf(streamOf(fixtureBytes(name), 37))).toEqual(expectedOf(name));
  });

  test.each(FILES)('inspect lists what %s loads as, and allocates nothing', async (name) => {
    const { bytes } = memory();
    const { entries } = await inspect(fixture(name));
    const shapes = (pairs) => new Map(pairs.map(([key, { shape }]) => [key, shape]));
    expect(shapes(entries.map((entry) => [entry.name, entry]))).toEqual(shapes([...expectedOf(name)]));
    expect(memory().bytes).toBe(bytes);
  });

  test('inspect gives the format, dtypes, sizes and metadata', async () => {
    const { format, entries, metadata } = await inspect(fixture('types.safetensors'));
    expect([format, metadata]).toEqual(['safetensors', { note: 'größe' }]);
    expect(entries).toContainEqual({
      name: 'uint16',
      shape: [2, 3],
      dtype: 'int32',
      storedType: 'U16',
      sparse: false,
      nbytes: 12,
    });
    const gguf = await inspect(fixture('unsupported.gguf'));
    expect(gguf.entries[0]).toEqual({
      name: 'q2_k',
      shape: [1, 256],
      dtype: 'q2_k',
      storedType: 'Q2_K',
      sparse: false,
      nbytes: 84,
    });
  });

  test('GGUF keeps its quantized types and its metadata', () =>
    withLoaded(fixture('types.gguf'), {}, ({ quantized, metadata }) => {
      const formats = ['q8_0', 'q4_0', 'q4_1', 'q5_0', 'q5_1', 'q4_k', 'q5_k', 'q6_k'];
      expect(Object.values(quantized).map(({ format }) => format)).toEqual(formats);
      expect(metadata).toMatchObject({ uint8: 200, int8: -3, uint16: 60000, int16: -300, uint32: 4e9, int32: -70000 });
      expect(metadata).toMatchObject({
        float32: 0.5,
        float64: 0.1,
        bool: true,
        string: 'größe',
        nested: [[1, 2], [3]],
      });
      expect([metadata.uint64, metadata.int64]).toEqual([2n ** 63n + 1n, -(2 ** 40)]);
      expect(metadata['__proto__']).toEqual(['\ufeffa', '']);
    }));

  test('GGUF 2 loads as GGUF 3 does', async () => {
    expect(await contentsOf(fixtureBytes('types.gguf').fill(2, 4, 5))).toEqual(expectedOf('types.gguf'));
  });

  test.each([
    ['csr', 'CSRC'],
    ['csc', 'CSRC'],
    ['coo', 'COO'],
    ['bsr', 'BLOCK_SPARSE'],
  ])("SciPy's %s becomes %s", (format, type) =>
    withLoaded(fixture(`scipy-${format}.npz`), { names: ['array'] }, ({ tensors, sparse }) => {
      expect([Object.keys(tensors), sparse.array.getSparsityType()]).toEqual([[], type]);
    }),
  );

  test("npy takes Python 2's long integers, a long header, and any nonzero byte as true", async () => {
    const contents = await contentsOf(npy('|b1', '(1L, 3L)', [0, 1, 7], 70_000));
    expect(contents.get('array')).toEqual({ dtype: 'bool', shape: [1, 3], data: [0, 1, 1] });
  });

  test('safetensors takes ranges in any order, unaligned data, and a length that looks like a pickle', async () => {
    const header = {
      wide: { dtype: 'I16', shape: [1], data_offsets: [1, 3] },
      narrow: { dtype: 'U8', shape: [], data_offsets: [0, 1] },
    };
    const contents = await contentsOf(safetensors(JSON.stringify(header).padEnd(0x280), [9, 1, 2]));
    expect([...contents.values()].map(({ data }) => data)).toEqual([[0x201], [9]]);
  });

  test('a name is only a name', () =>
    withLoaded(fixture('types.safetensors'), {}, ({ tensors, quantized, metadata }) => {
      expect(tensors['__proto__'].shape).toEqual([1]);
      expect([tensors.constructor, quantized.toString, metadata.valueOf]).toEqual([undefined, undefined, undefined]);
    }));
});

describe('sources', () => {
  const name = 'types.safetensors';
  const bytes = fixtureBytes(name);

  test.each([
    ['a file URL', () => pathToFileURL(fixture(name))],
    ['an ArrayBuffer', () => Uint8Array.from(bytes).buffer],
    ['a view into a larger buffer', () => new DataView(Uint8Array.of(0, ...bytes, 0).buffer, 1, bytes.length)],
    ['a Blob', () => new Blob([bytes])],
    ['a File under a misleading name', () => new File([bytes], 'weights.npy')],
    ['a Response', () => new Response(bytes)],
    ['a Node stream', () => createReadStream(fixture(name), { highWaterMark: 100 })],
  ])('%s', async (_, source) => {
    expect(await contentsOf(source())).toEqual(expectedOf(name));
  });

  test('a URL, shards included', () =>
    withServer(serveFixtures, async (url) => {
      expect(await contentsOf(`${url}/sharded.index.json`)).toEqual(expectedOf('sharded.index.json'));
      expect(await contentsOf(new URL(`${url}/types.gguf`))).toEqual(expectedOf('types.gguf'));
      await expectRejection(load(`${url}/absent?key=secret`), 'IOError', /\/absent: the server answered 404/);
    }));

  test('what cannot be read gives an IOError with its cause', async () => {
    await expect(load(fixture('absent'))).rejects.toMatchObject({ name: 'IOError', cause: { code: 'ENOENT' } });
    await expect(load(newFolder())).rejects.toMatchObject({ name: 'IOError', cause: { code: 'EISDIR' } });
    const cause = new Error('the line dropped');
    const broken = async function* () {
      yield bytes.subarray(0, -10);
      throw cause;
    };
    await expect(load(broken())).rejects.toMatchObject({ name: 'IOError', cause });
  });
});

describe('options', () => {
  test.each([
    ['types.safetensors', 'int16'],
    ['types.npz', 'fortran'],
    ['piped-deflated.npz', 'labels'],
    ['stored.npz', 'shape'],
    ['types.gguf', 'q5_k'],
    ['layout-1.safetensors', 'csr'],
  ])('names takes one tensor of %s', async (file, name) => {
    const expected = new Map([[name, expectedOf(file).get(name)]]);
    expect(await contentsOf(fixture(file), { names: [name] })).toEqual(expected);
    expect(await contentsOf(streamOf(fixtureBytes(file), 64), { names: (key) => key === name })).toEqual(expected);
  });

  test.each(['unsupported.npz', 'unsupported.gguf'])('names passes over what %s cannot load', async (file) => {
    expect((await contentsOf(fixture(file), { names: ['fine'] })).get('fine').data).toEqual([7]);
  });

  test('names opens only the shards that it needs', async () => {
    const folder = newFolder();
    for (const file of ['sharded.index.json', 'shard-2.safetensors'])
      writeFileSync(join(folder, file), fixtureBytes(file));
    expect((await contentsOf(join(folder, 'sharded.index.json'), { names: ['bfloat16'] })).size).toBe(1);
    await expectRejection(load(join(folder, 'sharded.index.json')), 'IOError', /shard-1/);
  });

  test('dtype casts floats, makes quantized tensors dense, and leaves integers', () =>
    withLoaded(fixture('types.gguf'), { dtype: 'float64' }, ({ tensors }) => {
      for (const name of ['float16', 'bf16', 'q6_k']) {
        expect(described(tensors[name])).toEqual({ ...expectedOf('types.gguf').get(name), dtype: 'float64' });
      }
      expect(tensors.int8.dtype).toBe('int8');
    }));

  test.each(['float32', 'bfloat16'])('a tensor of many chunks loads as %s', (dtype) => {
    const { values, bytes } = largeMatrix();
    return withLoaded(streamOf(bytes, 65_537), { dtype }, ({ tensors: { matrix } }) => {
      expect([matrix.dtype, sameBytes(matrix.toTypedArray(), values)]).toEqual([dtype, true]);
    });
  });

  test.each(['q8_0', 'q4_0', 'ternary'])(
    'quantize to %s equals fromDense, and never holds the dense matrix',
    (format) => {
      const { shape, values, bytes } = largeMatrix();
      const whole = scope(() => QuantizedTensor.fromDense(Tensor.from(values, { shape }), format).toByteArray());
      const before = memory().bytes;
      let most = 0;
      const onProgress = () => (most = Math.max(most, memory().bytes - before));
      const quantize = jest.fn(() => format);
      return withLoaded(bytes, { quantize, onProgress }, ({ quantized }) => {
        expect(quantize.mock.calls).toEqual([['matrix', shape]]);
        expect(sameBytes(quantized.matrix.toByteArray(), whole)).toBe(true);
        expect(most).toBeLessThan(values.byteLength / 2);
      });
    },
  );

  test('quantize converts between formats, and takes a matrix in Fortran order', async () => {
    const quantize = () => 'q8_0';
    await withLoaded(fixture('types.gguf'), { quantize }, ({ tensors, quantized }) => {
      expect([quantized.q6_k.format, quantized.float16.format, tensors.int8.dtype]).toEqual(['q8_0', 'q8_0', 'int8']);
    });
    const columns = npy('<f4', '(2, 2)', Float32Array.of(127, -127, 2, 3).buffer);
    columns.write('True ', columns.indexOf('False'));
    expect((await contentsOf(columns, { quantize })).get('array').data).toEqual([127, 2, -127, 3]);
  });

  test('transform replaces tensors, and its other tensors are freed', async () => {
    const transform = (name, tensor) => (name === 'labels' ? tensor : tensor.neg().neg().flatten());
    const contents = await contentsOf(fixture('stored.npz'), { transform });
    expect(contents.get('data')).toEqual({ ...expectedOf('stored.npz').get('data'), shape: [64] });
    expect(contents.get('labels')).toEqual(expectedOf('stored.npz').get('labels'));
  });

  test.each([
    ['bytes', (bytes) => bytes, undefined],
    ['bytes that are skipped', (bytes) => bytes, []],
    ['a stream', (bytes) => streamOf(bytes, 500_000), undefined],
  ])('progress over %s rises to the whole size', async (_, source, names) => {
    const { bytes } = largeMatrix();
    const reports = [];
    (await load(source(bytes), { names, onProgress: (progress) => reports.push(progress) })).delete();
    const loaded = reports.map((report) => report.loaded);
    expect(loaded.length).toBeGreaterThan(1);
    expect(loaded).toEqual(loaded.toSorted((a, b) => a - b));
    expect(reports.at(-1)).toMatchObject({ loaded: bytes.length, total: bytes.length });
  });

  test('an abort rejects with its reason, even while the stream is stalled, and cancels the stream', async () => {
    const controller = new AbortController();
    const cancel = jest.fn();
    const start = (stream) => stream.enqueue(largeMatrix().bytes.subarray(0, 2_000_000));
    const onProgress = () => setImmediate(() => controller.abort('enough'));
    await expect(load(new ReadableStream({ start, cancel }), { signal: controller.signal, onProgress })).rejects.toBe(
      'enough',
    );
    expect(cancel).toHaveBeenCalled();
    await expect(load(fixture('types.npz'), { signal: controller.signal })).rejects.toBe('enough');
  });

  test.each(['onProgress', 'quantize', 'transform', 'names'])("%s's exception passes through", async (option) => {
    const failure = new Error('from the callback');
    const callback = jest.fn((_, tensor) => (option === 'transform' ? tensor : option === 'names'));
    callback.mockImplementationOnce(callback.getMockImplementation()).mockImplementationOnce(() => {
      throw failure;
    });
    await expect(load(streamOf(fixtureBytes('types.npz'), 900), { [option]: callback })).rejects.toBe(failure);
  });
});

describe('wrong arguments', () => {
  const file = fixture('stored.npz');
  const locked = new ReadableStream();
  locked.getReader();

  test.each([
    ...[undefined, null, '', 3, NaN, {}, [1], () => 1].map((source) => [[source], /source must be/]),
    [['http://'], /source 'http:\/\/' is not a valid URL/],
    [[locked], /source is a stream that has been read/],
    [[streamOf({ length: 1, subarray: () => 'text' }, 1)], /source must be a stream of bytes/],
    [[fixtureBytes('sharded.index.json')], /pass its path or URL/],
    [[file, 'onnx'], /format must be one of/],
    [[file, 'npz', { format: 'npz' }], /format is given twice/],
    [[file, 4], /options must be an object/],
    [[file, null], /options must be an object/],
    [[file, {}, {}], /too many arguments/],
    [[file, { name: [] }], /unknown option 'name'/],
    [[file, { names: 'data' }], /names must be/],
    [[file, { names: ['dta'] }], /names lists \['dta'\], but the file has only \['data'/],
    [[file, { dtype: 'int8' }], /dtype must be one of/],
    [[file, { format: 'onnx' }], /format must be one of/],
    [[file, { quantize: 'q4_0' }], /quantize must be a function/],
    [[file, { quantize: () => 'q3' }], /what quantize returns for 'data' must be/],
    [[file, { transform: () => 1 }], /what transform returns for '\w+' must be a tensor/],
    [[file, { signal: {} }], /signal must be an AbortSignal/],
  ])('case %#', (args, message) => expectRejection(load(...args), 'ArgumentError', message));
});
