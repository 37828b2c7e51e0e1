const { ArgumentError, DTypeError, scope, ShapeError, Tensor } = require('fourlane');
const { OnnxModel } = require('fourlane/onnx');
const { declare, model, node, tensor, TYPES } = require('./support/build');
const { testCases } = require('./support/cases');

/** The results of a lone node on int64 constants, as typed arrays: one for each of `runs`. */
async function resultsOf(op, operands, attributes, runs = 1) {
  const names = operands.map((_, place) => `x${place}`);
  const constants = operands.map((values, place) =>
    tensor(names[place], 'int64', [values.length], BigInt64Array.from(values, BigInt)),
  );
  const parts = { nodes: [node(op, names, ['y'], attributes)], constants, outputs: [declare('y', 'unknown')] };
  const loaded = await OnnxModel.load(model(parts, { opsets: { '': 26 } }));
  try {
    return Array.from({ length: runs }, () => scope(() => [...loaded.run({}).y.toTypedArray()]));
  } finally {
    loaded.delete();
  }
}

describe('on constants and on feeds', () => testCases('basic.json'));

test('a constant holds both ends of int64', async () => {
  const ends = [2n ** 63n - 1n, -(2n ** 63n)];
  expect(await resultsOf('Constant', [], { value_ints: ends })).toEqual([ends]);
});

test.each([
  ['Gather', [[1, 2], [2]], {}, /index 2 .*out of range/],
  ['Gather', [[1, 2], [-3]], {}, /index -3 .*out of range/],
  ['Div', [[1], [0]], {}, /zero/],
  [
    'Add',
    [
      [1, 2],
      [1, 2, 3],
    ],
    {},
    ShapeError,
  ],
  ['Squeeze', [[1, 2], [0]], {}, ShapeError],
  ['Reshape', [[1], [-1, -1]], {}, ShapeError],
  ['Split', [[1, 2], [1]], {}, ShapeError],
  ['Slice', [[1], [0], [1], [0], [0]], {}, ArgumentError],
  ['Range', [[0], [1], [0]], {}, ArgumentError],
  ['BitCast', [[1]], { to: TYPES.int32 }, DTypeError],
])('%s refuses %j', async (op, operands, attributes, error) => {
  await expect(resultsOf(op, operands, attributes)).rejects.toThrow(error);
});

describe('random operators', () => {
  const COUNT = 4000;
  const seed = { float: 0.5 };

  test('a seed gives each loaded model one stream, which goes on from run to run', async () => {
    const draw = () => resultsOf('RandomUniform', [], { shape: [4], seed }, 2);
    const [first, second] = await draw();
    expect(second).not.toEqual(first);
    expect(await draw()).toEqual([first, second]);
  });

  const constant = (shape, values) => ({ value: { tensor: tensor('', 'float32', shape, Float32Array.from(values)) } });
  const quarters = constant([COUNT], Array(COUNT).fill(0.25));

  test.each([
    ['RandomNormal', undefined, { shape: [COUNT], mean: { float: 3 }, scale: { float: 2 } }, 'float32', 3, 2],
    ['RandomUniform', undefined, { shape: [COUNT], low: { float: -1 }, high: { float: 5 } }, 'float32', 2, 3 ** 0.5],
    ['RandomNormalLike', quarters, { dtype: TYPES.float64 }, 'float64', 0, 1],
    ['RandomUniformLike', quarters, {}, 'float32', 0.5, 12 ** -0.5],
    ['Bernoulli', quarters, { dtype: TYPES.bool }, 'bool', 0.25, 3 ** 0.5 / 4],
    ['Multinomial', constant([1, 2], [0, Math.log(3)]), { sample_size: COUNT }, 'int32', 0.75, 3 ** 0.5 / 4],
  ])('%s has its distribution', async (op, input, attributes, dtype, mean, deviation) => {
    const drawing = node(op, input ? ['x'] : [], ['y'], { ...attributes, seed });
    const nodes = input ? [node('Constant', [], ['x'], input), drawing] : [drawing];
    const loaded = await OnnxModel.load(model({ nodes, outputs: [declare('y', dtype)] }));
    scope(() => {
      const { y } = loaded.run({});
      expect([y.dtype, y.size]).toEqual([dtype, COUNT]);
      expect(Math.abs(y.to('float64').mean().item() - mean)).toBeLessThan((4 * deviation) / COUNT ** 0.5);
      expect(y.to('float64').std().item() / deviation).toBeCloseTo(1, 1);
    });
    loaded.delete();
  });

  test('Dropout in training scales what its mask keeps', async () => {
    const constants = [
      tensor('ratio', 'float32', [], Float32Array.of(0.75)),
      tensor('training', 'bool', [], Uint8Array.of(1)),
    ];
    const nodes = [node('Dropout', ['x', 'ratio', 'training'], ['y', 'mask'], { seed: 1 })];
    const outputs = [declare('y'), declare('mask', 'bool')];
    const loaded = await OnnxModel.load(model({ nodes, constants, inputs: [declare('x')], outputs }));
    scope(() => {
      const { y, mask } = loaded.run({ x: Tensor.ones([COUNT]) });
      expect(y.toArray()).toEqual(mask.toArray().map((kept) => 4 * kept));
      expect(mask.sum().item() / COUNT).toBeCloseTo(0.25, 1);
    });
    loaded.delete();
  });
});
