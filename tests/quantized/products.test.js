const { F, info, QuantizedTensor, Random, Tensor } = require('fourlane');
const { expectClose, scoped } = require('../support');
const { expectEpilogue, expectInputGradient, linearOf, wholeNumbers } = require('../support/weights');
const { FORMATS, matrixOf } = require('./blocks');

const GROUP = 32;
const FLOAT_ROUNDING = 1e-6;

/** The greatest size in the group of each value. */
function groupSizes(input, depth) {
  const sizes = input.map(Math.abs);
  for (let row = 0; row < input.length; row += depth) {
    for (let column = 0; column < depth; column += GROUP) {
      const group = sizes.subarray(row + column, row + Math.min(column + GROUP, depth));
      group.fill(Math.max(...group));
    }
  }
  return sizes;
}

/** Expects the product that there would be if each input moved by at most `share` of its group's greatest size. */
function expectProduct({ quantized, values }, input, share) {
  const depth = quantized.shape[1];
  const actual = F.linear(Tensor.from(input, { shape: [input.length / depth, depth] }), quantized).toTypedArray();
  const expected = linearOf(input, values, depth);
  const bounds = linearOf(groupSizes(input, depth), values.map(Math.abs), depth);
  expect(actual.length).toBe(expected.length);
  expect(actual.findIndex((sum, i) => !(Math.abs(sum - expected[i]) <= share * bounds[i]))).toBe(-1);
}

describe.each(FORMATS)('%s', (format) => {
  // Rounding loses nothing of a group that holds only zero and one size, so these must agree to float32's precision.
  test.each([
    [1, 512, 9],
    [3, 300, 1],
    [4, 1, 8],
    [7, 545, 13],
    [133, 40, 45],
  ])(
    'multiplies %d rows of %d by %d',
    scoped((rows, depth, outputs) => {
      const signs = wholeNumbers(rows * depth, 1, rows);
      const input = signs.map((sign, i) => sign * (1 + (Math.floor(i / depth) % 3) + Math.floor((i % depth) / GROUP)));
      expectProduct(matrixOf(format, outputs, depth), input, FLOAT_ROUNDING);
    }),
  );

  test.each([1, -1])(
    'does not overflow when every input is %d',
    scoped((value) => {
      expectProduct(matrixOf(format, 40, 256), new Float32Array(5 * 256).fill(value), FLOAT_ROUNDING);
    }),
  );

  test.each([1e-25, 1, 1e25])(
    'rounds each group of inputs near %d to the stated steps, beside an outlier',
    scoped((size) => {
      const random = new Random(2);
      const input = Float32Array.from(
        { length: 5 * 256 },
        (_, i) => random.nextGaussian() * size * (i % 256 ? 1 : 1e5),
      );
      const inBytes = format === 'q8_0' ? info().int8 !== 'widened' : info().simd === 'relaxed';
      const steps = inBytes ? 127 : 4095;
      expectProduct(matrixOf(format, 40, 256), input, 0.5 / steps + FLOAT_ROUNDING);
    }),
  );

  test(
    'fuses bias, residual and activation, and passes gradients to its input',
    scoped(() => {
      const { quantized, values } = matrixOf(format, 261, 40);
      const tolerance = { atol: 1e-4 * Math.max(...values.map(Math.abs)) };
      for (const rows of [1, 22]) {
        expectEpilogue(quantized, values, rows, tolerance);
        expectInputGradient((input) => F.linear(input, quantized), values, [rows, 40], tolerance);
      }
    }),
  );

  test.each([NaN, Infinity, -Infinity])(
    'gives NaN for a row that holds %d, and leaves the other rows alone',
    scoped((value) => {
      const { quantized } = matrixOf(format, 3, 70);
      const input = Tensor.zeros([6, 70]).set([1, 3], value).set([4, 69], value);
      const expected = [0, NaN, 0, 0, NaN, 0].map((sum) => [sum, sum, sum]);
      expectClose(F.linear(input, quantized), expected, { atol: 0 });
    }),
  );
});

test.each([
  [-128, -1],
  [-128, 1],
  [127, -1],
  [127, 1],
])(
  'q8_0 codes of %d meet inputs of %d exactly',
  scoped((code, sign) => {
    // A block is a float16 scale, here 1, and 32 codes.
    const bytes = Array(18)
      .fill([0x00, 0x3c, ...Array(32).fill(code)])
      .flat();
    const weight = QuantizedTensor.fromByteArray(bytes, { format: 'q8_0', shape: [9, 64] });
    for (const rows of [1, 5]) {
      expectClose(F.linear(Tensor.full([rows, 64], sign), weight), Array(rows).fill(Array(9).fill(64 * code * sign)), {
        rtol: FLOAT_ROUNDING,
      });
    }
  }),
);

test(
  'one row meets thousands of outputs',
  scoped(() => {
    expectProduct(matrixOf('q4_0', 9001, 32), wholeNumbers(32, 1, 1), FLOAT_ROUNDING);
  }),
);

test(
  'the input may be a strided view',
  scoped(() => {
    const { quantized, values } = matrixOf('q8_0', 5, 33);
    const input = wholeNumbers(6 * 33, 1, 1);
    const view = Tensor.from(input, { shape: [6, 33] })
      .transpose(0, 1)
      .contiguous()
      .transpose(0, 1);
    expectClose(F.linear(view, quantized), linearOf(input, values, 33), { atol: 1e-5, shape: [6, 5] });
  }),
);

test.each([
  [0, 32, 4],
  [1, 0, 4],
  [5, 0, 4],
  [5, 32, 0],
])(
  '%d rows of %d inputs and %d outputs give the bias',
  scoped((rows, depth, outputs) => {
    const quantized = QuantizedTensor.fromDense(Tensor.ones([outputs, depth]), 'q4_0');
    const product = F.linear(Tensor.ones([rows, depth]), quantized, Tensor.full([outputs], 2));
    expectClose(product, Array(rows * outputs).fill(2), { shape: [rows, outputs] });
  }),
);
