const { Tensor } = require('fourlane');

/** A fixture's `{ shape, values }`, whose values that are not finite are text. */
const tensorOf = ({ shape, values }, dtype = 'float64', requiresGrad = false) =>
  Tensor.from(Float64Array.from(values, Number), { shape, dtype, requiresGrad });

const named = (cases) => cases.map((row) => [row.name, row]);

function errorOf(call) {
  try {
    call();
  } catch (error) {
    return error;
  }
  throw new Error('Nothing was thrown.');
}

/** Entries between -1 and 1, the same as `noise` of the generators gives. */
function noise(rows, columns, seed = 1) {
  let state = seed;
  const next = () => (state = (state * 48271) % 2147483647) / 2 ** 30 - 1;
  return Tensor.from(Float64Array.from({ length: rows * columns }, next), { shape: [rows, columns] });
}

module.exports = { errorOf, named, noise, tensorOf };
