// Whatever the first release stored opens whole. generate.mjs wrote the fixtures with it.
const { mkdirSync, readFileSync, writeFileSync } = require('node:fs');
const { dirname, join } = require('node:path');
const fourlane = require('fourlane');
const { load } = require('fourlane/io');
const { Bert } = require('fourlane/models');
const { optim } = require('fourlane/nn');
const { bert } = require('../fixtures/models/tiny.json');
const RUNS = require('../fixtures/nn/optimizers.json');
const CACHE = require('../fixtures/released/cache.json');
const { scratchFolder } = require('../io/support');
const { expectClose } = require('../support');
const contents = require('./contents');

const { Tensor, scope } = fourlane;
const { DENSE, QUANTIZED, SPARSE, STEPS_BEFORE_SAVING } = contents;
const newFolder = scratchFolder();
const fixture = (...parts) => join(__dirname, '../fixtures', ...parts);

async function withOwned(loading, use) {
  const owned = await loading;
  try {
    scope(() => void use(owned));
  } finally {
    owned.delete();
  }
}
const withFile = (name, use) => withOwned(load(fixture('released', name)), use);

function expectDense(tensor, dtype) {
  expect([tensor.dtype, tensor.shape, [...tensor.toTypedArray()]]).toEqual([dtype, [2, 3], DENSE[dtype]]);
}

describe('safetensors', () => {
  test('holds every dtype, and the metadata', () =>
    withFile('tensors.safetensors', ({ tensors: { scalar, empty, ...tensors }, metadata }) => {
      expect(Object.keys(tensors).sort()).toEqual(Object.keys(DENSE).sort());
      for (const dtype of Object.keys(DENSE)) expectDense(tensors[dtype], dtype);
      expect([scalar.toArray(), empty.shape]).toEqual([7, [0, 3]]);
      expect({ ...metadata }).toEqual(contents.METADATA);
    }));

  test.each(Object.entries(SPARSE))('holds the sparse tensor %s', (name, [kind, indices, ...rest]) =>
    withFile('tensors.safetensors', ({ sparse: { [name]: tensor } }) => {
      expect(tensor).toBeInstanceOf(fourlane[kind]);
      expect(tensor.dtype).toBe(rest.find((part) => typeof part === 'string'));
      expect(Array.from(tensor.getIndices(), Number)).toEqual(indices);
      expect(tensor.toDense().toArray()).toEqual(contents.SPARSE_MATRIX);
    }),
  );

  test.each(Object.entries(QUANTIZED))('holds %s', (format, { shape, bytes, values }) =>
    withFile('tensors.safetensors', ({ quantized: { [`quantized.${format}`]: tensor } }) => {
      expect([tensor.format, tensor.toByteArray()]).toEqual([format, bytes]);
      expectClose(tensor.toDense(), values, { rtol: 0, atol: 0, shape });
    }),
  );
});

test("npz and npy hold NumPy's dtypes", async () => {
  await withFile('tensors.npz', ({ tensors }) => {
    for (const dtype of Object.keys(DENSE))
      if (!contents.NOT_IN_NUMPY.includes(dtype)) expectDense(tensors[dtype], dtype);
  });
  await withFile('tensor.npy', ({ tensors }) => expectDense(tensors.array, 'float32'));
});

test("each optimizer resumes from its state, and ends where PyTorch's unbroken run does", () =>
  withFile('optimizers.safetensors', ({ tensors }) => {
    const numbers = new Set(Object.keys(tensors).map((key) => parseInt(key)));
    expect(new Set([...numbers].map((run) => RUNS[run].name))).toEqual(new Set(['SGD', 'Adam', 'AdamW']));
    for (const run of numbers) {
      const { name, options, gradients, end } = RUNS[run];
      const own = Object.entries(tensors).filter(([key]) => parseInt(key) === run);
      const { parameter, ...state } = Object.fromEntries(own.map(([key, tensor]) => [key.split('/')[1], tensor]));
      parameter.requiresGrad = true;
      const optimizer = new optim[name]([parameter], options);
      optimizer.loadStateDict(state);
      const all = Tensor.from(gradients.data, { shape: gradients.shape, dtype: 'float64' });
      contents.stepThrough(optimizer, parameter, all.index(`${STEPS_BEFORE_SAVING}:`));
      expectClose(parameter, end, { rtol: 1e-10, atol: 1e-12 });
    }
  }));

test('a cached model opens with no network', async () => {
  const cache = newFolder();
  for (const [name, { copyOf, text }] of Object.entries(CACHE)) {
    mkdirSync(dirname(join(cache, name)), { recursive: true });
    writeFileSync(join(cache, name), text ?? readFileSync(fixture('models/bert', copyOf)));
  }
  const fetch = jest.spyOn(globalThis, 'fetch').mockRejectedValue(new TypeError('fetch failed'));
  await withOwned(Bert.load('tiny/bert', { endpoint: contents.ENDPOINT, cache }), (model) =>
    expectClose(model.embed(bert.texts), bert.embeddings, { atol: 1e-5, shape: [5, 32] }),
  ).finally(() => fetch.mockRestore());
});
