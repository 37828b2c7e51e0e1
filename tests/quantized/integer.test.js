const { ArgumentError, DTypeError, F, Random, ShapeError, Tensor } = require('fourlane');
const { expectClose, scoped } = require('../support');

const RANGES = { int8: [-128, 127], uint8: [0, 255] };
const PAIRS = Object.keys(RANGES).flatMap((left) => Object.keys(RANGES).map((right) => [left, right]));
const EXACT = { rtol: 0, atol: 0 };
const random = new Random(5);

/** `floor` is how far above the dtype's least value they start. */
function bytes(shape, dtype, floor = 0) {
  const [least, most] = RANGES[dtype];
  return Tensor.randomInt(shape, { min: least + floor, max: most + 1, dtype, random });
}

/** In plain integers. A zero point is a number, or an array with one for each row or column. */
function productOf(a, b, aZero = 0, bZero = 0) {
  const [rows, columns] = [a.toArray(), b.transpose(0, 1).toArray()];
  const dot = (row, i, column, j) =>
    row.reduce((sum, value, k) => sum + (value - (aZero[i] ?? aZero)) * (column[k] - (bZero[j] ?? bZero)), 0);
  return rows.map((row, i) => columns.map((column, j) => dot(row, i, column, j) | 0));
}

const columnMajor = (matrix) => matrix.transpose(0, 1).contiguous().transpose(0, 1);
const withGaps = (matrix) => F.stack([matrix, matrix], -1).index('...', 0);

describe.each(PAIRS)('matmulInteger of %s and %s', (left, right) => {
  test(
    'is exact at the extreme values',
    scoped(() => {
      for (const x of RANGES[left]) {
        // Without the least value, Arm takes its dot-add.
        for (const y of [...RANGES[right], RANGES[right][0] + 1]) {
          const [a, b] = [Tensor.full([7, 70], x, left), Tensor.full([70, 9], y, right)];
          expectClose(F.matmulInteger(a, b), Array(7).fill(Array(9).fill(70 * x * y)), EXACT);
          const [aZeroPoint, bZeroPoint] = [RANGES[left][0] + RANGES[left][1] - x, RANGES[right][1]];
          const sum = 70 * (x - aZeroPoint) * (y - bZeroPoint);
          expectClose(a.matmulInteger(b, { aZeroPoint, bZeroPoint }), Array(7).fill(Array(9).fill(sum)), EXACT);
        }
      }
    }),
  );

  test.each([
    [1, 1, 1],
    [1, 33, 17],
    [5, 16, 8],
    [13, 47, 27],
    [4, 2070, 9],
    [3, 4130, 5],
    [110, 5, 140],
  ])(
    'multiplies %d rows of %d by %d columns, in every layout',
    scoped((rows, depth, columns) => {
      for (const floor of [0, 1]) {
        const [a, b] = [bytes([rows, depth], left), bytes([depth, columns], right, floor)];
        const [aZeroPoint, bZeroPoint] = [bytes([rows], left), bytes([columns], right)];
        const expected = productOf(a, b, aZeroPoint.toArray(), bZeroPoint.toArray());
        for (const laid of [(matrix) => matrix, columnMajor, withGaps]) {
          expectClose(F.matmulInteger(laid(a), laid(b), { aZeroPoint, bZeroPoint }), expected, EXACT);
        }
      }
    }),
  );
});

test(
  'matmulInteger wraps as int32 does',
  scoped(() => {
    const [a, b] = [Tensor.full([1, 40000], 255, 'uint8'), Tensor.full([40000, 1], 255, 'uint8')];
    const product = F.matmulInteger(a, b);
    expect([product.dtype, product.item()]).toEqual(['int32', (40000 * 255 * 255) | 0]);
  }),
);

test(
  'matmulInteger takes vectors, batches and empty operands as matmul does',
  scoped(() => {
    const [a, b, zeros] = [bytes([2, 3, 5], 'uint8'), bytes([2, 5, 4], 'int8'), bytes([2, 3, 1], 'uint8')];
    const each = (product) => [0, 1].map(product);
    expectClose(
      F.matmulInteger(a, b, 7),
      each((i) => productOf(a.index(i), b.index(i), 7)),
      EXACT,
    );
    expectClose(
      F.matmulInteger(a, b.index(0), 7),
      each((i) => productOf(a.index(i), b.index(0), 7)),
      EXACT,
    );
    const byRow = each((i) => productOf(a.index(i), b.index(0), zeros.index(i, ':', 0).toArray()));
    expectClose(F.matmulInteger(a, b.index(0), zeros), byRow, EXACT);
    expectClose(F.matmulInteger(a.index(0, 0), b.index(0)), productOf(a.index(0, ':1'), b.index(0))[0], EXACT);
    expectClose(F.matmulInteger(a.index(0, ':', ':0'), b.index(0, ':0'), 3), Array(3).fill([0, 0, 0, 0]), EXACT);
  }),
);

test(
  'matmulInteger refuses what has no exact meaning',
  scoped(() => {
    const [a, b] = [bytes([3, 5], 'uint8'), bytes([5, 4], 'int8')];
    const refusals = [
      [() => F.matmulInteger(a.to('float32'), b), DTypeError, /needs int8 or uint8, not float32/],
      [() => F.matmulInteger(a, b.to('int32')), DTypeError, /needs int8 or uint8, not int32/],
      [() => F.matmulInteger(b, a), ShapeError, /inner dimensions differ/],
      [() => F.matmulInteger(a, b, -1), ArgumentError, /aZeroPoint must be from 0 to 255/],
      [() => F.matmulInteger(a, b, { bZeroPoint: 0.5 }), ArgumentError, /bZeroPoint must be a whole number/],
      [() => F.matmulInteger(a, b, bytes([3], 'int8')), DTypeError, /aZeroPoint must be uint8/],
      [() => F.matmulInteger(a, b, { bZeroPoint: bytes([5], 'int8') }), ShapeError, /bZeroPoint has shape \[5\]/],
    ];
    for (const [call, type, message] of refusals) {
      expect(call).toThrow(type);
      expect(call).toThrow(message);
    }
  }),
);
