const { runInNewContext } = require('node:vm');
const { ArgumentError, DTypeError, F, ShapeError, Tensor } = require('fourlane');
const { scoped } = require('../support');

const grid = () => Tensor.matrix([1, 2, 3], [4, 5, 6]);

test.each([
  (x) => F.sum(x, 1),
  (x) => F.sum(x, [-1]),
  (x) => F.sum(x, Int32Array.of(1)),
  (x) => F.sum(x, { dims: [1] }),
  (x) => F.sum(x, { dim: 1, keepdim: undefined, dtype: null }),
  (x) => F.sum(x, 1, {}),
  (x) => F.sum(x, undefined, { dim: 1 }),
  (x) => F.sum(x, 1, undefined, undefined),
  (x) => F.sum(x, runInNewContext('({ dims: [1] })')),
  (x) => F.sum(x, Object.assign(Object.create(null), { dims: 1 })),
  (x) => x.sum(1),
])(
  '%s sums the rows',
  scoped((sum) => expect(sum(grid()).toArray()).toEqual([6, 15])),
);

test.each([
  [(x) => x.reshape(3, 2), [3, 2]],
  [(x) => x.reshape([-1]), [6]],
  [(x) => x.reshape(BigInt64Array.of(6n, 1n)), [6, 1]],
  [(x) => x.permute(1, 0), [3, 2]],
  [(x) => x.expand(4, -1, 3), [4, 2, 3]],
  [(x) => x.unsqueeze(0).flatten(0, 1), [2, 3]],
  [(x) => x.unsqueeze(0).flatten({ startDim: 1 }), [1, 6]],
  [(x) => x.unsqueeze(0).squeeze([]), [1, 2, 3]],
  [(x) => F.einsum('ij,kj', [x, x]), [2, 2]],
  [(x) => F.linear(x, x, null, { bias: Tensor.ones([2]) }), [2, 2]],
])(
  '%s has shape %j',
  scoped((derive, shape) => expect(derive(grid()).shape).toEqual(shape)),
);

test.each([
  [(x) => x.clamp(2, 3), [2, 2, 3]],
  [(x) => x.clamp(2), [2, 2, 5]],
  [(x) => x.clamp(null, 2), [1, 2, 2]],
  [(x) => x.clamp({ max: 2 }), [1, 2, 2]],
  [(x) => x.where(x.gt(1), 0), [0, 2, 5]],
  [(x) => x.sub(x, { alpha: 3 }), [-2, -4, -10]],
  [(x) => x.neg().div(2, 'trunc').abs(), [0, 1, 2]],
  [(x) => x.neg().div(2, { roundingMode: 'floor' }), [-1, -1, -3]],
  [(x) => F.sub(6n, x), [5, 4, 1]],
  [(x) => x.add(true), [2, 3, 6]],
])(
  '%s gives %j and keeps the dtype',
  scoped((derive, expected) => {
    for (const dtype of ['int8', 'float32']) {
      const result = derive(Tensor.from([1, 2, 5], dtype));
      expect([result.toArray(), result.dtype]).toEqual([expected, dtype]);
    }
  }),
);

test(
  'alpha scales in the dtype of the result',
  scoped(() => {
    expect(
      Tensor.from([0.5])
        .add(Tensor.from([100], 'int8'), { alpha: 100 })
        .toArray(),
    ).toEqual([10000.5]);
  }),
);

test.each([
  [
    (x) => F.sum(x, { axis: 1 }),
    ArgumentError,
    "sum: unknown option 'axis'; write sum(input, { dims, keepdim, dtype })",
  ],
  [(x) => F.sum(x, 1, true), ArgumentError, 'sum: surplus argument true; write sum(input, { dims, keepdim, dtype })'],
  [(x) => F.sum(x, 1, { dims: 0 }), ArgumentError, 'sum: dims is given twice'],
  [(x) => F.sum(x, { dim: 1, dims: 0 }), ArgumentError, 'sum: dims is given twice'],
  [(x) => F.sum(x, JSON.parse('{"__proto__": 1}')), ArgumentError, "unknown option '__proto__'"],
  [(x) => F.sum(x, { keepdim: 1 }), ArgumentError, 'sum: keepdim must be true or false, not 1'],
  [(x) => F.sum(x, [0, 0.5]), ArgumentError, 'sum: dims[1] must be an integer, not 0.5'],
  [(x) => F.sum(x, 2 ** 32), ArgumentError, 'sum: dims must be a 32-bit integer, not 4294967296'],
  [(x) => x.cumsum({ dim: 1 }), ArgumentError, 'cumsum: dim goes by position; write cumsum(input, dim, { dtype })'],
  [(x) => F.relu(x, x), ArgumentError, 'relu: surplus argument a Tensor; write relu(input)'],
  [(x) => F.mul(x, x, x), ArgumentError, 'mul: surplus argument'],
  [(x) => F.mul(x), ArgumentError, 'mul: other is missing; write mul(input, other)'],
  [(x) => F.mul(x, '2'), ArgumentError, "mul: other must be a Tensor or a number, not '2'"],
  [(x) => F.mul(x, 2n ** 63n), ArgumentError, 'mul: other must be within int64'],
  [() => F.relu([1, [2]]), ArgumentError, 'relu: input must be a Tensor, not [1, [...]]'],
  [(x) => x.to(), ArgumentError, 'to: dtype is missing; write to(dtype)'],
  [(x) => x.to('constructor'), DTypeError, "to: dtype must be one of 'bool', 'uint8',"],
  [(x) => x.gelu('erf'), ArgumentError, "gelu: approximate must be one of 'none', 'tanh', 'quick', 'fast', not 'erf'"],
  [(x) => x.max(x), ArgumentError, 'use maximum'],
  [(x) => x.clamp(), ArgumentError, 'clamp: min and max are both missing'],
  [(x) => x.pad([1]), ArgumentError, 'pad: pad must hold pairs'],
  [(x) => F.cat([x, 1]), ArgumentError, 'cat: tensors[1] must be a Tensor, not 1'],
  [(x) => x.indexSelect(0, Float32Array.of(0)), DTypeError, "{ dtype: 'int32' }"],
  [(x) => x.indexSelect(0, x.flatten()), DTypeError, "{ dtype: 'int32' }"],
  [(x) => x.reshape(2.5, 2), ShapeError, 'reshape: shape[0] must be a whole number below 2^31, not 2.5'],
  [(x) => x.matmul(x), ShapeError, 'matmul: inner dimensions differ: [2, 3] and [2, 3]'],
])(
  '%s says what is wrong',
  scoped((call, type, message) => {
    expect(() => call(grid())).toThrow(type);
    expect(() => call(grid())).toThrow(message);
  }),
);

test('each function of F that takes a tensor first is a method of the same name', () => {
  const missing = Object.keys(F).filter((name) => Tensor.prototype[name]?.name !== name);
  expect(missing.sort()).toEqual(['cat', 'einsum', 'meshgrid', 'stack']);
});

test(
  'a long list of arguments, and of results, crosses whole',
  scoped(() => {
    const counts = Tensor.arange(5000);
    expect(F.cat(counts.split(1)).toArray()).toEqual(counts.toArray());
  }),
);

test('before ready, calls throw InitError, but Shapes, Random and fuse can be set up', () => {
  jest.isolateModules(() => {
    const fresh = require('fourlane');
    const random = new fresh.Random(1);
    const fused = fresh.fuse((x) => x.neg());
    const calls = [
      () => fresh.Tensor.from([1]),
      () => fresh.F.add(1, 2),
      () => fresh.F.relu(null),
      () => fresh.Ops.add(1, 2),
      () => random.nextFloat(),
      () => fused(1),
      fresh.memory,
    ];
    for (const call of calls) expect(call).toThrow(fresh.InitError);
    expect(fresh.Shapes.elementCount([2, 3])).toBe(6);
  });
});
