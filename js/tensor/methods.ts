// The methods of Tensor that are not in F. Each takes the tensor first; js/members.ts turns that into `this`.
import { ArgumentError, ShapeError } from '../errors.js';
import { restricted } from '../runtime/core.js';
import type { Restriction } from '../runtime/core.js';
import { sweepClosures } from '../runtime/handle.js';
import { invoke, query, Temporary } from '../runtime/invoke.js';
import { callback, flag, integers, kind } from '../runtime/parameters.js';
import { requireSynchronous } from '../runtime/scope.js';
import { define } from '../runtime/signature.js';
import type { Optional } from '../runtime/signature.js';
import { isList, show } from '../runtime/values.js';
import { nest, plainArray, requirePlainFit } from './arrays.js';
import { dtype, DTYPES } from './dtype.js';
import type { DType } from './dtype.js';
import { copyOut, elementAt, exactNumber, storageView, valuesOf } from './elements.js';
import { imageOf } from './images.js';
import type { ImageLike } from './images.js';
import { specs } from './indices.js';
import type { IndexSpec } from './indices.js';
import { operand, operation, receiver, tensor } from './operation.js';
import type { Operand } from './operation.js';
import { format } from './printing.js';
import { stage, upload } from './staging.js';
import type { TensorData } from './staging.js';
import { adopt, describe } from './tensor.js';
import type { Tensor } from './tensor.js';
import { differentiate } from './traversal.js';

/** The only element, as a number. An int64 beyond 2^53 throws. */
export const item: (tensor: Tensor) => number = define('item', [receiver], [], (tensor) => {
  const { size, shape } = describe('item', tensor);
  if (size !== 1) throw new ShapeError(`item: the tensor must have one element, but its shape is ${show(shape)}`);
  return exactNumber('item', elementAt('item', tensor, 0));
});

const getAt = define('get', [receiver, integers('indices')], [], (tensor, indices) => {
  const { shape, strides } = describe('get', tensor);
  if (indices.length !== shape.length) {
    throw new ShapeError(`get: indices ${show(indices)} must have one entry per axis of ${show(shape)}`);
  }
  let offset = 0;
  for (const [axis, index] of indices.entries()) {
    if (index < -shape[axis] || index >= shape[axis]) {
      throw new ShapeError(`get: index ${index} is out of range for dim ${axis} of size ${shape[axis]}`);
    }
    offset += (index < 0 ? index + shape[axis] : index) * strides[axis];
  }
  return exactNumber('get', elementAt('get', tensor, offset));
});

/** One element, by an index per axis; a negative one counts from the end. An int64 beyond 2^53 throws. */
export const get = (tensor: Tensor, ...indices: number[]): number => getAt(tensor, indices);

/** The elements as nested arrays of numbers; for rank 0, a number. An int64 beyond 2^53 throws. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- The depth is known only at run time.
export const toArray: (tensor: Tensor) => any = define('toArray', [receiver], [], (tensor) => {
  const op = 'toArray';
  const { shape } = describe(op, tensor);
  requirePlainFit(op, shape);
  const values = valuesOf(op, tensor);
  if (shape.length === 0) return exactNumber(op, values[0]);
  return nest(op, shape, (start, length) => plainArray(op, length, (index) => exactNumber(op, values[start + index])));
});

/** Declared in js/members.ts, where it keeps its type parameter. */
export const toTypedArray = define('toTypedArray', [receiver], [dtype('dtype')], (tensor, type): unknown =>
  valuesOf('toTypedArray', tensor, type),
);

/** A copy of the elements as little-endian bytes in row-major order, as `Tensor.fromByteArray` reads them. */
export const toByteArray = define('toByteArray', [receiver], [], (tensor) => {
  const { type } = describe('toByteArray', tensor);
  return copyOut('toByteArray', tensor, type, type, Uint8Array);
}) as (tensor: Tensor) => Uint8Array<ArrayBuffer>;

/**
 * RGBA pixels from [1, 3 or 4, height, width] or [height, width], for `new ImageData(data, width, height)`. Floats from
 * 0 to 1 are rounded and clamped; uint8 is taken as it is.
 */
export const toImageData: (tensor: Tensor) => ImageLike<Uint8ClampedArray<ArrayBuffer>> = define(
  'toImageData',
  [receiver],
  [],
  (tensor) => {
    const { shape, type } = describe('toImageData', tensor);
    return imageOf('toImageData', shape, type, () => valuesOf('toImageData', tensor) as ArrayLike<number>);
  },
);

/** The elements as NumPy prints them, with the middle of a large tensor left out. A deleted tensor says so. */
export const toString = (tensor: Tensor): string => format(tensor);

/** What `JSON.stringify` writes. `data` is flat, in row-major order; int64 and non-finite values are strings. */
export const toJSON = (tensor: Tensor): { dtype: DType; shape: number[]; data: (number | string)[] } => {
  const { type, shape, size } = describe('toJSON', tensor);
  requirePlainFit('toJSON', shape);
  const values = valuesOf('toJSON', tensor);
  const entry = (index: number) => (Number.isFinite(values[index]) ? (values[index] as number) : String(values[index]));
  return { dtype: type.name, shape: [...shape], data: plainArray('toJSON', size, entry) };
};

const LENDING: Restriction = {
  error: ArgumentError,
  reason: 'nothing may allocate or delete inside withData, since its view would go stale',
  allowsQueries: true,
};

/** Declared in js/members.ts, where it keeps its type parameter. */
export const withData = define('withData', [receiver, callback('fn')], [], (tensor, fn) => {
  const op = 'withData';
  const { type, isContiguous } = describe(op, tensor);
  if (!isContiguous) throw new ArgumentError(`${op}: the tensor is not contiguous; call contiguous() first`);
  query(op, 'beginWrite', [tensor]);
  try {
    const result = restricted(LENDING, () => fn(storageView(op, tensor, type.storage)));
    return requireSynchronous(op, result);
  } finally {
    // Kernels count on a bool being 0 or 1.
    if (type === DTYPES.bool) storageView(op, tensor, Uint8Array).forEach((value, at, view) => (view[at] = value && 1));
  }
});

const indexBy = operation('index', [receiver, specs('specs')]);

/**
 * PyTorch's `tensor[...]`, with a spec per axis: `t.index(0, '1:5')`, `t.index('...', '::-1')`, `t.index([2, 0])`,
 * `t.index(mask)`. The result is a view, unless a spec holds indices or a mask.
 */
export const index = (tensor: Tensor, ...specs: IndexSpec[]): Tensor => indexBy(tensor, specs);

/**
 * Writes `value`, broadcast and cast, to what `specs` select, and returns the tensor itself. `specs` has an entry per
 * axis, as for `index`: two rows are `[[0, 1]]`.
 */
export const set: (tensor: Tensor, specs: readonly IndexSpec[], value: Operand) => Tensor = define(
  'set',
  [receiver, specs('specs'), operand('value')],
  [],
  (...args) => {
    invoke('set', 'set', args);
    return args[0];
  },
);

/** Writes `value`, cast, to every element, and returns the tensor itself. */
export const fill: (tensor: Tensor, value: Operand) => Tensor = define(
  'fill',
  [receiver, operand('value')],
  [],
  (...args) => {
    invoke('fill', 'assign', args);
    return args[0];
  },
);

const source = kind((value, op, name) =>
  isList(value) ? stage(op, name, value, { numbers: DTYPES.float64 }) : operand.parse(value, op, name),
);

/**
 * Overwrites the elements with `source`, broadcast and cast, and returns the tensor itself. A flat array with as many
 * values as the tensor fills it in row-major order. The two may overlap.
 */
export const assign: (tensor: Tensor, source: Tensor | TensorData) => Tensor = define(
  'assign',
  [receiver, source('source')],
  [],
  (tensor, given) => {
    const op = 'assign';
    const { shape, size } = describe(op, tensor);
    const fitted = (flat: readonly number[]) => (flat.length === 1 && flat[0] === size ? shape : flat);
    const wired = 'values' in given ? new Temporary(() => upload(op, { ...given, shape: fitted(given.shape) })) : given;
    invoke(op, op, [tensor, wired]);
    return tensor;
  },
);

/** Casts to `dtype`; a float becomes an integer by truncation. With the same dtype, the result shares the storage. */
export const to: (tensor: Tensor, dtype: DType) => Tensor = operation('to', [receiver, dtype('dtype')]);

/** A contiguous copy, through which gradients flow. */
export const clone: (tensor: Tensor) => Tensor = operation('clone', [receiver]);

/** The same values in row-major order: a copy, unless they already lie so. */
export const contiguous: (tensor: Tensor) => Tensor = operation('contiguous', [receiver]);

/** A view that no gradient flows through. */
export const detach: (tensor: Tensor) => Tensor = operation('detach', [receiver]);

/** The options of `backward` and `grad` that concern the graph. */
export interface GraphOptions {
  /** Records the backward pass, so that the gradients can be differentiated. */
  createGraph?: boolean;
  /** Keeps the graph for another pass. By default it is `createGraph`. */
  retainGraph?: boolean;
}

/** The options of `backward`. */
export interface BackwardOptions extends GraphOptions {
  /** The gradient of the tensor itself, in its shape. Without it, the tensor must have one element. */
  gradient?: Tensor;
}

/** Adds this loss's gradient to each tensor with `requiresGrad` that it came from, and frees the graph. */
export const backward: (tensor: Tensor, ...options: Optional<Tensor, BackwardOptions>) => void = define(
  'backward',
  [receiver],
  [tensor('gradient'), flag('createGraph', false), flag('retainGraph')],
  (output, seed, createGraph, retainGraph) => {
    differentiate('backward', output, seed, undefined, createGraph, retainGraph);
  },
);

/** A new handle on the gradient that `backward` has summed up, or null if there is none. */
export const grad: (tensor: Tensor) => Tensor | null = define('grad', [receiver], [], (tensor) => {
  const handle = invoke('grad', 'gradientOf', [tensor]);
  return handle === 0 ? null : adopt(handle);
});

/** Drops the gradient, so that the next `backward` starts afresh. */
export const zeroGrad: (tensor: Tensor) => void = define('zeroGrad', [receiver], [], (tensor) => {
  invoke('zeroGrad', 'zeroGrad', [tensor]);
  sweepClosures();
});
