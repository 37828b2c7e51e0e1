// What flows between the nodes of a running graph.
import { type DType, FormatError, type QuantizedTensor, Tensor } from '../index.js';
import type { Stored } from './graph.js';

/** The most values that are kept in JavaScript. */
export const MOST_ON_HOST = 32;
const HOST_DTYPES = ['int64', 'int32', 'bool', 'float32'];

const isInt32 = (value: number) => (value | 0) === value;

/** A scalar or a short vector, as JavaScript numbers. Arithmetic on shapes is done on these, and never enters wasm. */
export class Host {
  /** Of a constant: the same values, made once. */
  tensor?: Tensor;
  /** Whether a number can stand for each value. An open end of a slice is often 2^63 - 1, which none can. */
  readonly isExact: boolean;

  constructor(
    readonly dtype: DType,
    readonly shape: readonly number[],
    readonly values: readonly number[],
  ) {
    this.isExact = dtype === 'float32' || values.every(dtype === 'int64' ? Number.isSafeInteger : isInt32);
  }
}

/** A sequence is an array, and an optional that holds nothing is null. Only passes make quantized weights. */
export type Value = Tensor | Host | QuantizedTensor | Tensor[] | null;

export const hostVector = (values: readonly number[], dtype: DType = 'int64'): Host =>
  new Host(dtype, [values.length], values);

export const suitsHost = ({ dtype, ndim, size }: Tensor): boolean =>
  ndim <= 1 && size <= MOST_ON_HOST && HOST_DTYPES.includes(dtype);

/** The tensor may be a new one, of the open scope. */
export function asTensor(value: Tensor | Host): Tensor {
  if (!(value instanceof Host)) return value;
  return value.tensor ?? Tensor.from(value.values, { dtype: value.dtype, shape: value.shape });
}

export const asNumbers = (value: Tensor | Host): readonly number[] =>
  value instanceof Host ? value.values : Array.from(value.toTypedArray('float64'));

export const fromStored = ({ type, shape, bytes }: Stored): Tensor =>
  Tensor.fromByteArray(bytes, { dtype: type as DType, shape });

export function deleteValue(value: Value | undefined): void {
  if (Array.isArray(value)) value.forEach(deleteValue);
  else (value instanceof Host ? value.tensor : value)?.delete();
}

/** The same value, which can be deleted apart from this one. */
export function anotherHandle(value: Value): Value {
  if (Array.isArray(value)) return value.map((tensor) => tensor.detach());
  if (value instanceof Host)
    return value.isExact ? new Host(value.dtype, value.shape, value.values) : asTensor(value).detach();
  return value instanceof Tensor ? value.detach() : value;
}

export function dense(value: Value | undefined, what: string): Tensor | Host {
  if (value instanceof Tensor || value instanceof Host) return value;
  throw new FormatError(`${what} must be a tensor`);
}
