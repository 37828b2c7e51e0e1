// What the tests of sparse and quantized weights share: seeded data, and products in plain float64 arithmetic.
const { F, grad, Random, Tensor } = require('fourlane');
const { expectClose } = require('./index');

/** `count` whole numbers from -`limit` to `limit`. Sums of their products are exact, in any order. */
function wholeNumbers(count, limit, seed) {
  const random = new Random(seed);
  return Float32Array.from({ length: count }, () => random.nextInt(2 * limit + 1) - limit);
}

/** input @ weightsᵀ, for flat rows of `depth` values. */
function linearOf(input, weights, depth) {
  const outputs = weights.length / depth;
  return Float64Array.from({ length: (input.length / depth) * outputs }, (_, place) => {
    const [row, output] = [Math.floor(place / outputs), place % outputs];
    let sum = 0;
    for (let k = 0; k < depth; k++) sum += input[row * depth + k] * weights[output * depth + k];
    return sum;
  });
}

function transposed(values, columns) {
  const rows = values.length / columns;
  return values.map((_, place) => values[(place % rows) * columns + Math.floor(place / rows)]);
}

/** Checks bias, residual and activation on `weight`, whose flat dense `values` are given, for `rows` input rows. */
function expectEpilogue(weight, values, rows, tolerance) {
  const [outputs, depth] = weight.shape;
  const input = wholeNumbers(rows * depth, 1, 1);
  const bias = wholeNumbers(outputs, 2, 2);
  const residual = wholeNumbers(rows * outputs, 2, 3);
  const actual = F.linear(Tensor.from(input, { shape: [1, rows, depth] }), weight, Tensor.from(bias), {
    activation: 'relu',
    residual: Tensor.from(residual, { shape: [1, rows, outputs] }),
  });
  const expected = linearOf(input, values, depth).map((sum, i) => Math.max(0, sum + bias[i % outputs] + residual[i]));
  expectClose(actual, expected, { ...tolerance, shape: [1, rows, outputs] });
}

/** Checks the gradient that `product(input)`, which is input @ valuesᵀ, gives its input [rows, depth]. */
function expectInputGradient(product, values, [rows, depth], tolerance) {
  const outputs = values.length / depth;
  const input = Tensor.ones([rows, depth], { requiresGrad: true });
  const slopes = wholeNumbers(rows * outputs, 3, 4);
  const [actual] = grad(F.sum(F.mul(product(input), Tensor.from(slopes, { shape: [rows, outputs] }))), [input]);
  expectClose(actual, linearOf(slopes, transposed(values, depth), outputs), { ...tolerance, shape: [rows, depth] });
}

/** Expects `call` to throw `type`, with a message that matches. */
function expectRefusal(call, type, message) {
  expect(call).toThrow(type);
  expect(call).toThrow(message);
}

module.exports = { expectEpilogue, expectInputGradient, expectRefusal, linearOf, transposed, wholeNumbers };
