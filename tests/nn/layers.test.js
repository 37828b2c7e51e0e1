const { ArgumentError, DTypeError, DeletedError, GradError, ShapeError } = require('fourlane');
const { CsrTensor, F, QuantizedTensor, Random, Tensor, memory } = require('fourlane');
const nn = require('fourlane/nn');
const { expectClose, scoped } = require('../support');
const { decode, mapValues, snapshot } = require('./support.js');

const LAYERS = [...require('../fixtures/nn/layers.json'), ...require('../fixtures/nn/more-layers.json')];

const FLOAT64 = { rtol: 1e-9, atol: 1e-11 };
const rows = LAYERS.map((entry) => [entry.name, JSON.stringify([...entry.args, entry.options]), entry]);

function build({ name, args, options, state }) {
  const settings = Object.keys(state).length > 0 ? { ...options, dtype: 'float64' } : options;
  return new nn[name](...args, ...(Object.keys(settings).length > 0 ? [settings] : []));
}

function argumentsOf({ name, inputs, mask }) {
  const [query, key = query, value = query] = inputs.map(decode);
  return name === 'MultiheadAttention' ? [query, key, value, { mask: mask && decode(mask) }] : inputs.map(decode);
}

function expectTensor(actual, { dtype, shape, data }) {
  expect([actual.dtype, actual.shape]).toEqual([dtype, shape]);
  expectClose(actual, { shape, data }, FLOAT64);
}

test.each(rows)(
  '%s %s has the keys, outputs, gradients and statistics of PyTorch',
  scoped((_name, _args, entry) => {
    const layer = build(entry);
    expect(Object.keys(layer.stateDict())).toEqual(Object.keys(entry.state));
    if (entry.text) expect(String(layer)).toBe(entry.text);
    layer.loadStateDict(mapValues(entry.state, decode));
    const inputs = argumentsOf(entry);
    layer.forward(...inputs);
    const output = layer.forward(...inputs);
    expectTensor(output, entry.output);
    if (output.requiresGrad) output.sin().sum().backward();
    expect(layer.namedParameters().map(([name]) => name)).toEqual(Object.keys(entry.gradients));
    for (const [name, parameter] of layer.namedParameters()) expectTensor(parameter.grad(), entry.gradients[name]);
    expectTensor(layer.eval().forward(...inputs), entry.evaluated);
    for (const [name, buffer] of Object.entries(entry.buffers)) expectTensor(layer.stateDict()[name], buffer);
  }),
);

test.each(rows)(
  '%s %s leaves one tensor per call, refuses wrong calls, and is unusable once deleted',
  scoped((_name, _args, entry) => {
    const inputs = argumentsOf(entry);
    const before = memory().tensors;
    const layer = build(entry);
    const built = memory().tensors;
    layer.forward(...inputs).delete();
    for (const wrong of [[], [null], ['x'], [{}], [...inputs, 1]]) {
      expect(() => layer.forward(...wrong)).toThrow(ArgumentError);
    }
    expect(() => build({ ...entry, options: { typo: 1 } })).toThrow(ArgumentError);
    expect(memory().tensors).toBe(built);
    layer.delete();
    expect(memory().tensors).toBe(before);
    expect(() => layer.forward(...inputs)).toThrow(DeletedError);
  }),
);

describe('first values', () => {
  test.each([
    ['Linear', [400, 300], 'weight', 1 / 20],
    ['Linear', [4, 30_000], 'bias', 1 / 2],
    ['Conv2d', [32, 1000, [5, 5], { groups: 2 }], 'weight', 1 / 20],
    ['Conv2d', [1, 30_000, 2], 'bias', 1 / 2],
    ['MultiheadAttention', [150, 2], 'in_proj_weight', 0.1],
    ['MultiheadAttention', [150, 2, { kdim: 450 }], 'k_proj_weight', 0.1],
    ['MultiheadAttention', [256, 2], 'out_proj.weight', 1 / 16],
  ])(
    '%s %j draws its %s uniformly within ±%f',
    scoped((name, args, key, bound) => {
      Random.seed(1);
      const values = new nn[name](...args).stateDict()[key].div(bound);
      expectClose([values.amin(), values.amax()], [-1, 1], { rtol: 1e-3 });
      expectClose(values.var(), 1 / 3, { rtol: 0.03 });
    }),
  );

  test(
    'an embedding is standard normal, but for its padding row',
    scoped(() => {
      const { weight } = new nn.Embedding(300, 100, { paddingIdx: 7, random: new Random(1) });
      expectClose([weight.mean(), weight.std()], [0, 1], { atol: 0.03 });
      expect(weight.index(7).any().item()).toBe(0);
    }),
  );

  test(
    'norms start as the identity, and attention without an offset',
    scoped(() => {
      expect(snapshot(new nn.LayerNorm(1))).toEqual({ weight: [1], bias: [0] });
      expect(snapshot(new nn.RMSNorm(1))).toEqual({ weight: [1] });
      const statistics = { running_mean: [0], running_var: [1], num_batches_tracked: 0 };
      expect(snapshot(new nn.BatchNorm2d(1))).toEqual({ weight: [1], bias: [0], ...statistics });
      expect(snapshot(new nn.MultiheadAttention(1, 1))).toMatchObject({
        in_proj_bias: [0, 0, 0],
        'out_proj.bias': [0],
      });
    }),
  );

  test(
    'a seed fixes them',
    scoped(() => {
      const draw = (seed) => snapshot(new nn.Linear(3, 2, { random: new Random(seed) }));
      expect(draw(1)).toEqual(draw(1));
      expect(draw(1)).not.toEqual(draw(2));
    }),
  );
});

test(
  'Dropout drops in training mode only',
  scoped(() => {
    const [dropout, ones] = [new nn.Dropout(0.75, { random: new Random(1) }), Tensor.ones([4000])];
    expect(new Set(dropout.forward(ones).toArray())).toEqual(new Set([0, 4]));
    expectClose(dropout.forward(ones).mean(), 1, { atol: 0.1 });
    const unchanged = dropout.eval().forward(ones);
    expect(unchanged).not.toBe(ones);
    expect(unchanged.toArray()).toEqual(ones.toArray());
  }),
);

test(
  'attention drops weights in training mode, which leaves the mean output as it is',
  scoped(() => {
    const random = new Random(2);
    const attention = new nn.MultiheadAttention(4, 2, { dropout: 0.5, random });
    const one = Tensor.randn([1, 3, 4], { random });
    const many = one.expand([5000, 3, 4]);
    const dropped = attention.forward(many, many, many, { causal: true });
    expect(dropped.std(0).amin().item()).toBeGreaterThan(0.01);
    expectClose(dropped.mean(0, { keepdim: true }), attention.eval().forward(one, one, one, { causal: true }), {
      atol: 0.03,
    });
  }),
);

test(
  'an embedding with a padding row takes plain indices',
  scoped(() => {
    const embedding = new nn.Embedding(3, 1, 1);
    embedding.forward([0, 1, 0]).sum().backward();
    embedding.forward(Uint8Array.of(1, 2)).sum().backward();
    expect(embedding.weight.grad().toArray()).toEqual([[2], [0], [1]]);
  }),
);

describe('Linear.from', () => {
  test.each([
    ['dense', (weight) => weight.clone(), ['weight', 'bias']],
    ['half', (weight) => weight.to('float16'), ['weight', 'bias']],
    ['sparse', (weight) => CsrTensor.fromDense(weight), ['bias']],
    ['quantized', (weight) => QuantizedTensor.fromDense(weight, 'q8_0'), ['bias']],
  ])(
    'takes over a %s weight',
    scoped((_kind, convert, trained) => {
      const [weight, bias, x] = [convert(Tensor.eye(32).narrow(0, 0, 2)), Tensor.from([1, 2]), Tensor.ones([32])];
      const layer = nn.Linear.from(weight, bias);
      expectClose(layer.forward(x), [2, 3], { rtol: 1e-2 });
      expect([layer.inFeatures, layer.outFeatures]).toEqual([32, 2]);
      expect(layer.stateDict().weight).toBe(weight);
      expect(layer.namedParameters().map(([name]) => name)).toEqual(trained);
      layer.delete();
      expect([weight.isDeleted(), bias.isDeleted()]).toEqual([true, true]);
    }),
  );

  test(
    'takes nothing when it throws',
    scoped(() => {
      const weight = Tensor.ones([2, 3]);
      expect(() => nn.Linear.from(weight, Tensor.ones([3]))).toThrow(ShapeError);
      expect(() => nn.Linear.from(weight, Tensor.ones([2], 'int32'))).toThrow(DTypeError);
      expect(() => nn.Linear.from(Tensor.ones([3]))).toThrow(ShapeError);
      expect(() => nn.Linear.from(F.exp(Tensor.ones([2, 3], { requiresGrad: true })))).toThrow(GradError);
      expect([weight.isDeleted(), weight.requiresGrad]).toEqual([false, false]);
    }),
  );
});

test.each([
  ['Linear', [3], ArgumentError, /outFeatures is missing/],
  ['Linear', [0, 2], ArgumentError, /inFeatures must be a whole number from 1, not 0/],
  ['Linear', [2, 1.5], ArgumentError, /outFeatures/],
  ['Linear', [2, 2, { dtype: 'int32' }], DTypeError, /dtype/],
  ['Linear', [2, 2, { random: 7 }], ArgumentError, /random/],
  ['Linear', [65536, 65536], ShapeError, /elements/],
  ['Conv2d', [3, 4, [1, 2, 3]], ArgumentError, /kernelSize/],
  ['Conv2d', [3, 4, 3, { groups: 2 }], ArgumentError, /groups/],
  ['Conv2d', [3, 4, 3, { stride: 2, padding: 'same' }], ArgumentError, /stride/],
  ['Conv2d', [3, 4, 3, { padding: -1 }], ArgumentError, /padding/],
  ['Embedding', [3, 2, { paddingIdx: 3 }], ArgumentError, /paddingIdx/],
  ['LayerNorm', ['4'], ArgumentError, /normalizedShape/],
  ['RMSNorm', [4, NaN], ArgumentError, /eps/],
  ['BatchNorm2d', [4, { momentum: 2 }], ArgumentError, /momentum/],
  ['Dropout', [1.5], ArgumentError, /p must be/],
  ['MaxPool2d', [0], ArgumentError, /kernelSize/],
  ['GELU', ['exact'], ArgumentError, /approximate/],
  ['ReLU', [true], ArgumentError, /surplus/],
  ['MultiheadAttention', [6, 4], ArgumentError, /heads/],
  ['MultiheadAttention', [6, 2, { batchFirst: false }], ArgumentError, /batchFirst/],
  ['Sequential', [null], ArgumentError, /Sequential: modules\[0\] must be a Module/],
])('new %s(...%j) throws', (name, args, type, message) => {
  expect(() => new nn[name](...args)).toThrow(type);
  expect(() => new nn[name](...args)).toThrow(message);
});

test(
  'BatchNorm2d refuses input that it cannot normalize, and keeps its statistics',
  scoped(() => {
    const norm = new nn.BatchNorm2d(2);
    const before = snapshot(norm);
    for (const shape of [
      [4, 2],
      [4, 3, 2, 2],
      [1, 2, 1, 1],
    ]) {
      expect(() => norm.forward(Tensor.ones(shape))).toThrow(ShapeError);
    }
    expect(snapshot(norm)).toEqual(before);
  }),
);
