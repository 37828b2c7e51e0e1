const { F, Tensor } = require('fourlane');
const { expectClose, scoped } = require('../support/index.js');
const { REFERENCES, wholeRange, worstError } = require('./support/ulp.js');

const spread = (count, at) => new Float32Array(count).map((_, index) => at(index));

// Where the approximations change form, overflow or lose digits: an even sweep over bit patterns passes these by.
const HARD_INPUTS = [
  spread(60_000, (index) => (index - 30_000) / 2_999),
  spread(20_000, (index) => (index - 10_000) / 95),
  spread(2_000, (index) => 88.72 + index * 2 ** -17),
  spread(4_000, (index) => 1 + (index - 2_000) * 2 ** -24),
  spread(60_000, (index) => (index * Math.PI) / 2),
  Float32Array.of(NaN, Infinity, -Infinity, 0, -0, 2 ** -149, 2 ** -126, 3.4028235e38, -3.4028235e38),
];

test.each(Object.keys(REFERENCES))('%s is within 4 ulp over the whole range', (name) => {
  const { ulps, at } = worstError(name, [...wholeRange(20_011), ...HARD_INPUTS]);
  expect(ulps <= 4 ? '' : `${name}(${at}) is ${ulps} ulp off`).toBe('');
});

const COUNT = 2 ** 22;
const TENTH = Math.fround(0.1);

test.each([
  ['everything', () => Tensor.full([2048, 2048], 0.1), []],
  ['rows', () => Tensor.full([2, COUNT], 0.1), [1]],
  ['a few columns', () => Tensor.full([COUNT, 2], 0.1), [0]],
  ['more columns than a vector holds', () => Tensor.full([COUNT, 5], 0.1), [0]],
  ['a middle axis', () => Tensor.full([2, COUNT, 2], 0.1), [1]],
  ['axes that lie apart', () => Tensor.full([COUNT / 4, 2, 4], 0.1), [0, 2]],
  ['a stepped view', () => Tensor.full([2 * COUNT], 0.1).index('::-2'), [0]],
  ['short rows of a narrowed view', () => Tensor.full([COUNT / 2, 3], 0.1).narrow(1, 0, 2), []],
  ['an expanded axis', () => Tensor.full([1, 4], 0.1).expand([COUNT, 4]), [0]],
])(
  'a sum of 2^22 tenths over %s is within 1e-6',
  scoped((_, make, dims) => {
    const x = make();
    const each = (value) => Array(x.size / COUNT).fill(value);
    const shape = dims.length === 0 ? [] : x.shape.filter((_, axis) => !dims.includes(axis));
    expectClose(F.sum(x, { dims }), each(COUNT * TENTH), { rtol: 1e-6, atol: 0, shape });
    expectClose(F.mean(x, { dims }), each(TENTH), { rtol: 1e-6, atol: 0, shape });
  }),
);

test.each([
  ['two vectors', [], () => Tensor.full([COUNT], 0.1).matmul(Tensor.ones([COUNT]))],
  ['a row and two columns', [1, 2], () => Tensor.full([1, COUNT], 0.1).matmul(Tensor.ones([COUNT, 2]))],
  [
    'four rows and four columns',
    [4, 4],
    () =>
      Tensor.full([1, 1], 0.1)
        .expand([4, COUNT])
        .matmul(Tensor.ones([COUNT, 4])),
  ],
])(
  'a product of %s keeps four digits at a depth of 2^22',
  scoped((_, shape, multiply) => {
    const product = multiply();
    expectClose(product, Array(product.size).fill(COUNT * TENTH), { rtol: 1e-4, atol: 0, shape });
  }),
);

test.each([1, 3])(
  'a key that a bool mask hides from %i queries is ignored, even if it is NaN',
  scoped((queries) => {
    const keys = Tensor.matrix([1, 1], [NaN, 1]);
    const options = { mask: Tensor.from([true, false]) };
    const result = F.scaledDotProductAttention(Tensor.ones([queries, 2]), keys, Tensor.matrix([5], [7]), options);
    expectClose(result, Array(queries).fill([5]), { rtol: 0, atol: 0 });
  }),
);
