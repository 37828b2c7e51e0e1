const { Tensor } = require('fourlane');
const { OnnxModel } = require('fourlane/onnx');
const { declare, message, model: modelOf, node, tensor, TYPES } = require('./support/build');
const { failure, floats, scaling, withModel } = require('./support/files');

const x = () => Tensor.ones([1, 2]);

function deleted() {
  const feed = x();
  feed.delete();
  return feed;
}

test.each([
  [() => [], 'ArgumentError', /feeds must be an object/],
  [() => [new Map([['x', x()]])], 'ArgumentError', /feeds must be an object/],
  [() => [{}], 'ArgumentError', /input 'x' must be a tensor of float32 \[n, 2\], but it is missing/],
  [() => [{ x: [[1, 2]] }], 'ArgumentError', /input 'x' must be a tensor/],
  [() => [{ x: x(), z: x() }], 'ArgumentError', /no input 'z', only \['x'\]/],
  [() => [{ x: x().to('float64') }], 'DTypeError', /input 'x' must be float32, not float64/],
  [() => [{ x: Tensor.ones([1, 3]) }], 'ShapeError', /input 'x' must have shape \[n, 2\], not \[1, 3\]/],
  [() => [{ x: Tensor.ones([2]) }], 'ShapeError', /input 'x' must have shape/],
  [() => [{ x: deleted() }], 'DeletedError', /input 'x' has been deleted/],
  [() => [{ x: x() }, {}, {}], 'ArgumentError', /too many arguments/],
])('run and profile refuse wrong feeds (%#)', (args, name, pattern) =>
  withModel(scaling(), {}, (model) => {
    for (const method of ['run', 'profile']) expect(() => model[method](...args())).toThrow(failure(name, pattern));
  }),
);

test.each([
  [{ outputs: ['z'] }, /no output 'z', only \['y'\]/],
  [{ outputs: 'y' }, /outputs must be an array of names/],
  [{ output: ['y'] }, /output/],
  [['y'], /options/],
])('run refuses the options %j', (options, pattern) =>
  withModel(scaling(), {}, (model) => {
    expect(() => model.run({ x: x() }, options)).toThrow(failure('ArgumentError', pattern));
  }),
);

test('only load makes a model, and a deleted one does not run', () =>
  withModel(scaling(), {}, (model) => {
    expect(() => new OnnxModel()).toThrow(failure('ArgumentError', /OnnxModel.load/));
    model.delete();
    expect(() => model.run({ x: x() })).toThrow(failure('DeletedError', /model has been deleted/));
  }));

test('an input with an initializer has that value, and cannot be fed', () =>
  withModel(scaling(undefined, { inputs: [declare('x'), declare('w')] }), {}, (model) => {
    expect(model.inputs.map(({ name }) => name)).toEqual(['x']);
    expect(model.run({ x: x() }).y.toArray()).toEqual([[2, 3]]);
    expect(() => model.run({ x: x(), w: x() })).toThrow(failure('ArgumentError', /'w' cannot be fed.*initializer/));
  }));

test.each([
  ['__proto__', 'constructor', 'toString'],
  ['constructor', 'then', '__proto__'],
  ['\ufeffx', 'x', 'then'],
])('the names %s, %s and %s stay text', (input, weight, output) => {
  const parts = {
    nodes: [node('Mul', [input, weight], [output])],
    inputs: [declare(input)],
    outputs: [declare(output)],
  };
  return withModel(scaling(tensor(weight, 'float32', [2], floats(2, 3)), parts), {}, (model) => {
    const results = Object.entries(model.run({ [input]: x() }));
    expect(results.map(([name, value]) => [name, value.toArray()])).toEqual([[output, [[2, 3]]]]);
    expect(() => model.run({})).toThrow('it is missing');
  });
});

test.each(['__proto__', 'constructor'])('an operator, a domain or an attribute named %s is unknown', async (name) => {
  const nodes = [
    node(name, ['x'], ['y']),
    node('Mul', ['x', 'w'], ['y'], {}, name),
    node('Mul', ['x', 'w'], ['y'], { [name]: 1 }),
  ];
  for (const each of nodes) {
    await expect(OnnxModel.load(scaling(undefined, { nodes: [each] }))).rejects.toEqual(failure('FormatError', name));
  }
});

test('a sequence is an array, and an optional may be left out', () => {
  const wrapped = (name, field) =>
    message({ 1: name, 2: message({ [field]: message({ 1: message({ 1: message({ 1: TYPES.float32 }) }) }) }) });
  const values = [wrapped('list', 4), wrapped('maybe', 9)];
  return withModel(modelOf({ inputs: values, outputs: values }), {}, (model) => {
    expect(model.outputs).toEqual([
      { name: 'list', dtype: 'float32', shape: [], isSequence: true },
      { name: 'maybe', dtype: 'float32', shape: [], isOptional: true },
    ]);
    const { list, maybe } = model.run({ list: [x(), Tensor.from([3])] });
    expect([list.map((each) => each.toArray()), maybe]).toEqual([[[[1, 1]], [3]], null]);
    expect(() => model.run({ list: x() })).toThrow(failure('ArgumentError', /'list' must be an array of tensors/));
  });
});
