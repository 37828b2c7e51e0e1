// Tensors from the user's data, which is always copied.
import { ArgumentError, DTypeError, ShapeError } from '../errors.js';
import { viewOf } from '../runtime/core.js';
import { invoke } from '../runtime/invoke.js';
import { callback, guarded, kind, listOf, shape } from '../runtime/parameters.js';
import type { ShapeLike } from '../runtime/parameters.js';
import { named } from '../runtime/signature.js';
import { isList, isPlainObject, show } from '../runtime/values.js';
import type { TypedArray } from '../runtime/values.js';
import { indicesAt, product } from './arrays.js';
import { byteSource } from './bytes.js';
import { byteCount, DTYPES } from './dtype.js';
import type { DType, DTypeInfo } from './dtype.js';
import { factory } from './factory.js';
import type { FactoryArguments, FactoryOptions } from './factory.js';
import { stageImage } from './images.js';
import type { ImageLike } from './images.js';
import { compute, isScalar } from './operation.js';
import type { Scalar } from './operation.js';
import { Collector, stage, withShape } from './staging.js';
import type { Staged, TensorData } from './staging.js';
import { describe } from './tensor.js';
import type { Tensor } from './tensor.js';

/** The option of the factories that take flat data. */
export interface ShapeOption {
  /** The shape to give the values, in row-major order. Without it, flat data gives one axis. */
  shape?: ShapeLike;
}

type Row = readonly Scalar[] | TypedArray;

const anything = kind((value) => value);
const list = guarded<ArrayLike<unknown>>('an array or a typed array', isList);
const shapeOption = shape('shape');

function fromData(op: string, data: typeof anything, fallback?: DTypeInfo) {
  return factory(op, [data('data')], [shapeOption], (values, type = fallback, sizes) =>
    withShape(op, 'data', stage(op, 'data', values, { type }), sizes),
  );
}

function requireRank(op: string, name: string, staged: Staged, rank: number): Staged {
  if (staged.shape.length === rank) return staged;
  throw new ShapeError(`${op}: ${name} must hold numbers, not arrays; the shape would be ${show(staged.shape)}`);
}

/**
 * A tensor from a number, nested arrays or typed arrays. Numbers give float32, bigints int64 and booleans bool; a typed
 * array keeps its type (`Uint16Array` widens to int32, `Uint32Array` to int64).
 */
export const from: (data: TensorData, ...rest: FactoryArguments<ShapeOption>) => Tensor = fromData('from', anything);

/** Like `from`, but float32 by default whatever the array's type. */
export const fromFloatArray: (data: Row, ...rest: FactoryArguments<ShapeOption>) => Tensor = fromData(
  'fromFloatArray',
  list as typeof anything,
  DTYPES.float32,
);

/** Like `from`, but int32 by default whatever the array's type. A fraction throws. */
export const fromIntArray: (data: Row, ...rest: FactoryArguments<ShapeOption>) => Tensor = fromData(
  'fromIntArray',
  list as typeof anything,
  DTYPES.int32,
);

/** A tensor of shape `[]`. */
export const scalar: (value: Scalar, ...rest: FactoryArguments) => Tensor = factory(
  'scalar',
  [guarded('a number, a bigint or a boolean', isScalar)('value')],
  [],
  (value, type) => stage('scalar', 'value', value, { type }),
);

/** A tensor with one axis. */
export const vector: (values: Row, ...rest: FactoryArguments) => Tensor = factory(
  'vector',
  [list('values')],
  [],
  (values, type) => requireRank('vector', 'values', stage('vector', 'values', values, { type }), 1),
);

const fromRows = factory('matrix', [listOf(list, 'rows')('rows')], [], (rows, type) => {
  if (rows.length === 0) throw new ArgumentError('matrix: rows are missing; write matrix([1, 2], [3, 4])');
  const odd = rows.findIndex((row) => row.length !== rows[0].length);
  if (odd > 0) {
    throw new ShapeError(`matrix: row ${odd} has length ${rows[odd].length}, but row 0 has length ${rows[0].length}`);
  }
  return requireRank('matrix', 'rows', stage('matrix', 'rows', rows, { type }), 2);
});

/** A tensor with two axes, from rows of equal length: `Tensor.matrix([1, 2], [3, 4])`. */
export const matrix: (...rows: Row[] | [...Row[], DType | FactoryOptions]) => Tensor = named(
  'matrix',
  (...args: unknown[]) => {
    const count = args.map((arg) => typeof arg === 'string' || isPlainObject(arg)).lastIndexOf(false) + 1;
    return fromRows(args.slice(0, count), ...args.slice(count));
  },
);

/** Calls `generator` for each element, in row-major order, with a fresh array of its indices. */
export const init: (shape: ShapeLike, generator: (indices: number[]) => Scalar, ...rest: FactoryArguments) => Tensor =
  factory('init', [shape('shape'), callback('generator')], [], (sizes, generator, type) => {
    const collector = new Collector('init', "generator's value ", sizes, { type });
    for (let position = 0, count = product(sizes); position < count; position++) {
      collector.add(generator(indicesAt(position, sizes)));
    }
    return collector.finish();
  });

/**
 * Reads little-endian bytes as `dtype`. The 4-bit dtypes put the low nibble first; `ternary` has four values to a
 * byte, low bits first, where the codes 0 to 3 mean -1, 0, 1 and 0.
 */
export const fromByteArray: (
  bytes: ArrayBufferView | ArrayBufferLike | readonly number[],
  ...rest:
    [options: FactoryOptions & ShapeOption & { dtype: DType }] | [dtype: DType, options?: FactoryOptions & ShapeOption]
) => Tensor = factory('fromByteArray', [anything('bytes')], [shapeOption], (source, type, sizes) => {
  const op = 'fromByteArray';
  const bytes = byteSource.parse(source, op, 'bytes');
  if (!type) throw new DTypeError(`${op}: dtype is missing; write ${op}(bytes, { dtype, shape })`);
  sizes ??= shape.parse([Math.ceil((bytes.length * 8) / type.bits)], op, 'shape');
  const count = invoke(op, 'elementCount', [sizes]);
  const needed = byteCount(type, count);
  if (needed !== bytes.length) {
    throw new ShapeError(`${op}: ${type.name} of shape ${show(sizes)} takes ${needed} bytes, not ${bytes.length}`);
  }
  const tensor = compute(op, 'empty', [sizes, type]);
  const target = viewOf(Uint8Array, describe(op, tensor).address, needed);
  target.set(type.name === 'bool' ? bytes.map(Math.sign) : bytes);
  const usedBits = (count * type.bits) % 8;
  if (usedBits > 0) target[needed - 1] &= (1 << usedBits) - 1;
  return tensor;
});

/**
 * The pixels of an `ImageData` as float32 [channels, height, width] from 0 to 1, or as uint8 from 0 to 255.
 * `channels` is 3 (the default) for RGB, 4 for RGBA, or 1 for grey.
 */
export const fromImageData: (image: ImageLike, ...rest: FactoryArguments<{ channels?: 1 | 3 | 4 }>) => Tensor = factory(
  'fromImageData',
  [anything('image')],
  [guarded<number>('1, 3 or 4', (value) => value === 1 || value === 3 || value === 4)('channels', 3)],
  (image, type = DTYPES.float32, channels) => stageImage('fromImageData', image, channels, type),
);
