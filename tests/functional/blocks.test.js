// Calls that are too large for one block, and products of float64 and halves, against plain loops.
const { F, fuse, Random, Tensor } = require('fourlane');
const { expectClose, scoped } = require('../support');

const random = new Random(3);
const wholeNumbers = (shape, dtype = 'float32') => Tensor.randomInt(shape, { min: -4, max: 5, dtype, random });
const total = (values) => values.reduce((sum, value) => sum + value, 0);

/** `fold` of the values that each element of the result stands for. */
function foldOver(x, dims, fold) {
  const kept = [...x.shape.keys()].filter((axis) => !dims.includes(axis));
  const values = x.permute([...kept, ...dims]).toTypedArray('float64');
  const length = dims.reduce((count, axis) => count * x.shape[axis], 1);
  const data = Array.from({ length: values.length / length }, (_, at) =>
    fold(values.subarray(at * length, (at + 1) * length)),
  );
  return { shape: kept.map((axis) => x.shape[axis]), data };
}

const FOLDS = {
  sum: total,
  amax: (values) => values.reduce((a, b) => Math.max(a, b)),
  norm: (values) => Math.sqrt(total(values.map((value) => value * value))),
  logsumexp: (values) => Math.log(total(values.map(Math.exp))),
  var(values) {
    const mean = total(values) / values.length;
    return total(values.map((value) => (value - mean) ** 2)) / (values.length - 1);
  },
};

describe.each([
  ['contiguous', (x) => x],
  ['narrowed', (x) => x.narrow(2, 1, 40)],
  ['permuted with a gap', (x) => x.index('::-1', ':', '1:').permute(2, 0, 1)],
  ['broadcast', (x) => x.index(':1').expand([3, -1, -1])],
])('a large %s tensor', (_, view) => {
  test.each([[[0]], [[1]], [[2]], [[0, 2]], [[0, 1, 2]]])(
    'reduces over %j',
    scoped((dims) => {
      const x = view(wholeNumbers([3, 1201, 43]));
      for (const [name, fold] of Object.entries(FOLDS)) expectClose(F[name](x, { dims }), foldOver(x, dims, fold));
      expectClose(x.to('int8').sum(dims), foldOver(x, dims, total));
      expectClose(x.to('float16').sum(dims, { dtype: 'float64' }), foldOver(x, dims, total));
    }),
  );
});

test(
  'cdist keeps the digits of close rows where computeMode says so',
  scoped(() => {
    const rows = Tensor.arange(30).mul(0.125).add(4096).reshape([30, 1]);
    const expected = Array.from({ length: 30 }, (_, i) => Array.from({ length: 30 }, (_, j) => Math.abs(i - j) / 8));
    expectClose(F.cdist(rows, rows, { computeMode: 'donot_use_mm_for_euclid_dist' }), expected, { rtol: 0, atol: 0 });
    expect(F.cdist(rows, rows).get(0, 1)).not.toBe(0.125);
    expect(F.cdist(rows.index(':2'), rows.index(':2'), { computeMode: 'use_mm_for_euclid_dist' }).get(0, 1)).not.toBe(
      0.125,
    );
  }),
);

test.each([1, 2])(
  'cdist of order %d and its gradient are whole across blocks',
  scoped((p) => {
    const [a, b] = [wholeNumbers([700, 3]), wholeNumbers([500, 3]).add(0.5)];
    const differences = a.unsqueeze(1).sub(b).toArray();
    const lengthOf = (vector) => total(vector.map((value) => Math.abs(value) ** p)) ** (1 / p);
    const slope = (vector, k) => (p === 1 ? Math.sign(vector[k]) : vector[k] / lengthOf(vector));
    a.requiresGrad = true;
    const distances = F.cdist(a, b, p);
    expectClose(
      distances,
      differences.map((row) => row.map(lengthOf)),
    );
    distances.sum().backward();
    const gradient = differences.map((row) => [0, 1, 2].map((k) => total(row.map((vector) => slope(vector, k)))));
    expectClose(a.grad(), gradient, { atol: 1e-3 });
  }),
);

function productOf(a, b) {
  const columns = b.transpose(0, 1).toArray();
  return a.toArray().map((row) => columns.map((column) => total(row.map((value, k) => value * column[k]))));
}

test.each([
  [1, 1, 1],
  [4, 4, 4],
  [5, 9, 3],
  [11, 530, 7],
  [103, 6, 71],
])(
  'float64 multiplies %d rows of %d by %d columns, in every layout',
  scoped((rows, depth, columns) => {
    const [a, b] = [wholeNumbers([rows, depth], 'float64'), wholeNumbers([depth, columns], 'float64')];
    const layouts = [
      (x) => x,
      (x) => x.transpose(0, 1).contiguous().transpose(0, 1),
      (x) => x.flip(1).index(':', '::-1'),
    ];
    for (const laid of layouts) expectClose(F.matmul(laid(a), laid(b)), productOf(a, b), { rtol: 0, atol: 0 });
  }),
);

test.each([
  ['an infinite weight', Infinity, 1],
  ['a NaN weight', NaN, 1],
  ['a subnormal weight', 2 ** -24, 2 ** 15],
  ['the greatest weight', -65504, 1],
  ['a large input', 2 ** -10, 2 ** 17],
  ['an infinite input', 1, -Infinity],
])(
  'one row by float16 is right with %s',
  scoped((_, weight, input) => {
    const weights = wholeNumbers([9, 43], 'float16').set([':', 13], 2).set([5, 13], weight);
    const row = wholeNumbers([1, 43]).set([0, 13], input);
    expectClose(F.linear(row, weights), productOf(row, weights.transpose(0, 1)), { rtol: 0, atol: 0 });
  }),
);

// A large transposed operand is copied into the result, where it can be, and computed on there.
test.each([
  [68, 100, 'float32'],
  [100, 67, 'float32'],
  [68, 100, 'float64'],
  [68, 100, 'int16'],
])(
  'ops on transposed operands of %i by %i in %s give each element its own value',
  scoped((rows, columns, dtype) => {
    const [x, y] = [0, 1].map(() => wholeNumbers([columns, rows], dtype).transpose(0, 1));
    const row = wholeNumbers([columns], dtype);
    const [xs, ys, line] = [x, y, row].map((tensor) => tensor.toArray());
    const each = (value) => xs.map((values, i) => values.map((first, j) => value(first, ys[i][j], line[j])));
    expectClose(
      x.add(row),
      each((a, _, c) => a + c),
      { atol: 0 },
    );
    const fused = fuse((a, b, c) => a.mul(b).sub(c).add(a).mul(b));
    expectClose(
      fused(x, y, row),
      each((a, b, c) => (a * b - c + a) * b),
      { atol: 0 },
    );
    expect(x.toArray()).toEqual(xs);
  }),
);
