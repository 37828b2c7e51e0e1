const { scope } = require('fourlane');

/** The elements of a tensor, a typed array, nested arrays, one number or a fixture's `{ shape, data }`, in row-major order. */
function elements(value) {
  if (typeof value?.toTypedArray === 'function') return value.toTypedArray();
  if (ArrayBuffer.isView(value)) return value;
  if (value?.data) return value.data;
  return Array.isArray(value) ? value.flatMap((item) => Array.from(elements(item))) : [value];
}

/** The shape of what `elements` takes. */
function shapeOf(value) {
  if (value?.shape) return [...value.shape];
  if (ArrayBuffer.isView(value)) return [value.length];
  if (!Array.isArray(value)) return [];
  const [first = [], ...others] = value.map(shapeOf);
  if (others.some((other) => String(other) !== String(first))) throw new Error('The rows differ in shape.');
  return [value.length, ...first];
}

function isClose(actual, expected, rtol, atol) {
  if (!Number.isFinite(expected)) return Object.is(actual, expected);
  return Math.abs(actual - expected) <= atol + rtol * Math.abs(expected);
}

/**
 * Expects the same shape, and each element within `atol + rtol * |expected|`. NaN matches only NaN, and an infinity
 * only itself. Where the expected values are flat, `shape` gives theirs.
 */
function expectClose(actual, expected, { rtol = 1e-5, atol = 1e-6, shape = shapeOf(expected) } = {}) {
  expect({ shape: shapeOf(actual) }).toEqual({ shape: [...shape] });
  const got = elements(actual);
  const wanted = elements(expected);
  expect(got.length).toBe(wanted.length);
  const mismatches = [];
  for (let index = 0; index < wanted.length && mismatches.length < 5; index++) {
    if (!isClose(Number(got[index]), Number(wanted[index]), rtol, atol)) {
      mismatches.push(`element ${index} is ${got[index]}, not ${wanted[index]} (rtol ${rtol}, atol ${atol})`);
    }
  }
  expect(mismatches).toEqual([]);
}

/** A test body whose tensors are deleted when it ends. It passes on the row of `test.each`. */
function scoped(body) {
  return (...row) => scope(() => void body(...row));
}

/** Imports an ES module, which Jest itself cannot: a package by name, or a file by its path from the project's root. */
const importModule = (specifier) => globalThis.importOutsideJest(specifier);

module.exports = { expectClose, importModule, scoped };
