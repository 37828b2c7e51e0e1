const { Tensor } = require('fourlane');

const DTYPES = ['float32', 'float64'];

/** The numbers of `noise` in tests/fixtures/fft/generate.py. */
function noise(shape, seed, dtype) {
  const values = new Float64Array(shape.reduce((count, size) => count * size, 1));
  for (let index = 0, state = seed + 1; index < values.length; index++) {
    state = (state * 1664525 + 1013904223) % 2 ** 32;
    values[index] = (state >>> 12) / 2 ** 19 - 1;
  }
  return Tensor.from(values, { shape, dtype });
}

/** NaN if any difference is. */
const largestDifference = (a, b) => a.to('float64').sub(b.to('float64')).abs().amax().item();

module.exports = { DTYPES, largestDifference, noise };
