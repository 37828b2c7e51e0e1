// numpy-ts, which has one thread and neither erf nor a 2-D convolution. Every intermediate is disposed at once, because
// the library leaves its wasm kernels when its heap fills up.
import * as np from '../node_modules/numpy-ts/dist/numpy-ts.browser.js';
import { permuted, transposed, widened } from '../page/inputs.mjs';
import { comparable } from '../page/numerics.mjs';

export function start() {
  // There is nothing to load or to choose.
}

const dtypeOf = (data) => data.constructor.name.replace('Array', '').toLowerCase();

function upload({ data, shape }, defer) {
  const array = np.zeros(shape, dtypeOf(data));
  array.data.set(data);
  defer(() => array.dispose());
  return array;
}

function valuesOf(array, dtype) {
  if (array.dtype !== dtype) throw new Error(`computed in ${array.dtype}`);
  if (np.wasmConfig.heapExhaustedCount > 0) throw new Error('the wasm heap ran out');
  const values = array.data.slice(0, array.size);
  array.dispose();
  return values;
}

/** Passes `first` through the steps, disposing each value once the next is made. */
function pipe(first, ...steps) {
  return steps.reduce((value, step) => {
    const next = step(value);
    value.dispose();
    return next;
  }, first);
}

const arrayForm = (compute, name) => (inputs, workload, defer) => {
  const arrays = Object.fromEntries(Object.entries(inputs).map(([key, input]) => [key, upload(input, defer)]));
  const [{ dtype }] = Object.values(arrays);
  return {
    name,
    run: () => compute(arrays, workload).dispose(),
    read: () => valuesOf(compute(arrays, workload), dtype),
  };
};

const softmax = (x) =>
  pipe(
    np.max(x, -1, true),
    (largest) => np.subtract(x, largest),
    np.exp,
    (powers) => pipe(np.sum(powers, -1, true), (total) => np.divide(powers, total)),
  );

const normalize = (centred) =>
  pipe(
    np.square(centred),
    (squares) => np.mean(squares, -1, true),
    (variance) => np.add(variance, 1e-5),
    np.sqrt,
    (deviation) => np.divide(centred, deviation),
  );

const attention = ({ q, k, v }) =>
  pipe(
    np.multiply(q, q.shape[3] ** -0.5),
    (scaled) => np.matmul(scaled, k),
    softmax,
    (weights) => np.matmul(weights, v),
  );

function linear({ x, weight }, workload, defer) {
  if (workload.activation) return [];
  const byRows = arrayForm((arrays) => np.matmul(arrays.x, arrays.weight), 'matmul');
  const forms = [byRows({ x, weight: transposed(weight) }, workload, defer)];
  if (x.shape[0] > 1) return forms;
  const byVector = arrayForm((arrays) => np.matvec(arrays.weight, arrays.x), 'matvec');
  return [...forms, byVector({ x: { shape: [x.data.length], data: x.data }, weight }, workload, defer)];
}

const matmul = arrayForm(({ a, b }) => np.matmul(a, b));

/** `compute` lists the result's parts. */
const partsOp = (compute) => (inputs, _, defer) => {
  const arrays = Object.values(inputs).map((input) => upload(input, defer));
  return {
    run: () => compute(...arrays).forEach((part) => part.dispose()),
    read: () => comparable(compute(...arrays).map((part) => valuesOf(part, 'float64'))),
  };
};
const pick = (result, ...names) => names.map((name) => result[name]);

/** It solves one system a call. */
function solve({ a, b }, _, defer) {
  const size = a.shape.at(-1);
  const systems = Array.from({ length: b.data.length / size }, (_, at) => [
    upload({ shape: [size, size], data: a.data.subarray(at * size * size, (at + 1) * size * size) }, defer),
    upload({ shape: [size], data: b.data.subarray(at * size, (at + 1) * size) }, defer),
  ]);
  return {
    run: () => systems.forEach((system) => np.linalg.solve(...system).dispose()),
    read: () => systems.flatMap((system) => [...valuesOf(np.linalg.solve(...system), 'float64')]),
  };
}

/** It has kernels of both widths. */
const rfft = ({ x }, _, defer) =>
  [Float32Array, Float64Array].map((ArrayType) => {
    const signal = upload({ shape: x.shape, data: new ArrayType(x.data) }, defer);
    const read = () => {
      const spectrum = np.fft.rfft(signal);
      defer(() => spectrum.dispose());
      return spectrum.data.slice(0, 2 * spectrum.size);
    };
    return { name: signal.dtype, run: () => np.fft.rfft(signal).dispose(), read };
  });

export const ops = {
  matmul,
  matmulFloat64: matmul,
  matmulInteger: ({ a, b }, workload, defer) =>
    matmul({ a: widened(a, workload.aZeroPoint), b: widened(b, workload.bZeroPoint) }, workload, defer),
  linear,
  solve,
  inv: partsOp((a) => [np.linalg.inv(a)]),
  cholesky: partsOp((a) => [np.linalg.cholesky(a)]),
  qr: partsOp((a) => pick(np.linalg.qr(a), 'q', 'r')),
  eigh: partsOp((a) => pick(np.linalg.eigh(a), 'w', 'v')),
  svd: partsOp((a) => pick(np.linalg.svd(a, false), 'u', 's', 'vt')),
  rfft,
  attention: (inputs, ...rest) => arrayForm(attention)({ ...inputs, k: permuted(inputs.k, [0, 1, 3, 2]) }, ...rest),
  softmax: arrayForm(({ x }) => softmax(x)),
  layerNorm: arrayForm(({ x, weight, bias }) =>
    pipe(
      np.mean(x, -1, true),
      (mean) => np.subtract(x, mean),
      normalize,
      (normalized) => np.multiply(normalized, weight),
      (scaled) => np.add(scaled, bias),
    ),
  ),
  tanh: arrayForm(({ x }) => np.tanh(x)),
  add: arrayForm(({ x, y }) => np.add(x, y)),
  sum: arrayForm(({ x }, { axis }) => np.sum(x, axis)),
  transpose: arrayForm(({ x }) => pipe(np.transpose(x), np.ascontiguousarray)),
  chain: arrayForm(({ x, y }) =>
    pipe(
      np.multiply(x, y),
      (product) => np.add(product, x),
      (sum) => np.maximum(sum, 0),
      (rectified) => np.multiply(rectified, y),
      (product) => np.subtract(product, x),
    ),
  ),
  tinyAdd: arrayForm(({ x, y }) => np.add(x, y)),
};
