// Seeded inputs, the same in every page, and the fingerprint by which results are compared between pages.

/** xorshift32, as numbers in [0, 1). */
function randomStream(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

function uniform(data, random, { scale, mean = 0 }) {
  for (let index = 0; index < data.length; index++) data[index] = mean + (2 * random() - 1) * scale;
}

/** Zeroes exactly the asked share of the blocks. */
function pruned(data, random, { scale, shape: [rows, columns], blockShape: [height, width], sparsity }) {
  uniform(data, random, { scale });
  let blocksLeft = data.length / (height * width);
  let zeroesLeft = Math.round(blocksLeft * sparsity);
  for (let top = 0; top < rows; top += height) {
    for (let left = 0; left < columns; left += width) {
      if (random() * blocksLeft-- >= zeroesLeft) continue;
      zeroesLeft--;
      for (let row = top; row < top + height; row++) data.fill(0, row * columns + left, row * columns + left + width);
    }
  }
}

/** Every block of 32 holds the grid's extreme, so that a quantizer that scales by the largest value finds `step`. */
function onGrid(data, random, { bits, step }) {
  const largest = 2 ** (bits - 1) - 1;
  const extreme = bits === 4 ? -8 : largest;
  for (let index = 0; index < data.length; index++) {
    data[index] = step * (index % 32 === 0 ? extreme : Math.round((2 * random() - 1) * largest));
  }
}

function labels(data, random, { classes, first = 0 }) {
  for (let index = 0; index < data.length; index++) data[index] = first + Math.floor(random() * classes);
}

/** Any value of an 8-bit array. */
function bytes(data, random) {
  for (let index = 0; index < data.length; index++) data[index] = Math.floor(random() * 256);
}

/** `shift` is added to the diagonal; a large one makes the matrix positive definite. */
function symmetric(data, random, { scale, shift, shape: [size] }) {
  uniform(data, random, { scale });
  for (let row = 0; row < size; row++) {
    for (let column = 0; column < row; column++) data[column * size + row] = data[row * size + column];
    data[row * size + row] += shift;
  }
}

const given = (data, _, { values }) => data.set(values);

const RECIPES = { given, uniform, symmetric, pruned, onGrid, labels, bytes };
const ARRAYS = { float32: Float32Array, float64: Float64Array, int32: Int32Array, int8: Int8Array, uint8: Uint8Array };

/** Turns a workload's recipes into `{ shape, data }` by name. */
export function makeInputs(recipes) {
  const entries = Object.entries(recipes).map(([name, recipe], seed) => {
    const size = recipe.shape.reduce((product, length) => product * length, 1);
    // The recipes write numbers, which an array of bigints does not take.
    const isBig = recipe.dtype === 'int64';
    const data = new ARRAYS[isBig ? 'float64' : (recipe.dtype ?? 'float32')](size);
    RECIPES[recipe.recipe](data, randomStream(seed), recipe);
    return [name, { shape: recipe.shape, data: isBig ? BigInt64Array.from(data, BigInt) : data }];
  });
  return Object.fromEntries(entries);
}

/** A copy with its axes reordered, for libraries that prefer another layout. */
export function permuted({ shape, data }, order) {
  const strides = shape.map((_, axis) => shape.slice(axis + 1).reduce((product, size) => product * size, 1));
  const copy = new data.constructor(data.length);
  let written = 0;
  const walk = (depth, offset) => {
    const size = shape[order[depth]];
    const stride = strides[order[depth]];
    if (depth === order.length - 1) for (let at = 0; at < size; at++) copy[written++] = data[offset + at * stride];
    else for (let at = 0; at < size; at++) walk(depth + 1, offset + at * stride);
  };
  walk(0, 0);
  return { shape: order.map((axis) => shape[axis]), data: copy };
}

export const transposed = (matrix) => permuted(matrix, [1, 0]);

/** An 8-bit matrix less its zero point, for libraries whose only exact product is of int32. */
export const widened = ({ shape, data }, zeroPoint) => ({
  shape,
  data: Int32Array.from(data, (value) => value - zeroPoint),
});

const BUCKETS = 256;

/** A count sketch: every value is added to a random bucket with a random sign, which preserves distances. */
export function fingerprint(values) {
  const random = randomStream(0);
  const buckets = new Float64Array(BUCKETS);
  for (let index = 0; index < values.length; index++) {
    const draw = Math.floor(random() * 2 * BUCKETS);
    buckets[draw >> 1] += draw & 1 ? values[index] : -values[index];
  }
  return { length: values.length, buckets: Array.from(buckets) };
}

export const textCodes = (text) => Array.from(text, (character) => character.codePointAt(0));
