import { DTypeError } from '../errors.js';
import { DType as Codes } from '../runtime/border.js';
import { oneOf } from '../runtime/parameters.js';
import type { TypedArray } from '../runtime/values.js';
import type { Wired } from '../runtime/wire.js';

/** The typed array that `toTypedArray` gives for each dtype. */
export interface TypedArrayOf {
  bool: Uint8Array<ArrayBuffer>;
  uint8: Uint8Array<ArrayBuffer>;
  int8: Int8Array<ArrayBuffer>;
  int16: Int16Array<ArrayBuffer>;
  int32: Int32Array<ArrayBuffer>;
  int64: BigInt64Array<ArrayBuffer>;
  float16: Float32Array<ArrayBuffer>;
  bfloat16: Float32Array<ArrayBuffer>;
  float32: Float32Array<ArrayBuffer>;
  float64: Float64Array<ArrayBuffer>;
  int4: Int8Array<ArrayBuffer>;
  uint4: Int8Array<ArrayBuffer>;
  ternary: Int8Array<ArrayBuffer>;
}

/**
 * The type of a tensor's elements. Halves are stored in two bytes and computed in float32. The packed `int4`, `uint4`
 * and `ternary` are immutable, and most ops widen them to `int8`.
 */
export type DType = keyof TypedArrayOf;

/** @internal */
export interface ArrayType {
  readonly name: string;
  readonly BYTES_PER_ELEMENT: number;
  new (length: number): TypedArray;
  new (buffer: ArrayBuffer, byteOffset: number, length?: number): TypedArray;
}

/** @internal */
export interface DTypeInfo extends Wired<'DType'> {
  name: DType;
  bits: number;
  /** The array that holds its bits. */
  storage: ArrayType;
  /** The dtype that JavaScript reads and writes it as: itself, unless it is a half or packed. */
  exchange: DType;
  /** The least and the greatest value, unless it is a float. */
  range?: readonly [number | bigint, number | bigint];
}

const INT64_LIMIT = 2n ** 63n;

const ROWS: Record<
  keyof typeof Codes,
  [bits: number, storage: ArrayType, range?: DTypeInfo['range'], exchange?: DType]
> = {
  bool: [8, Uint8Array, [0, 1]],
  uint8: [8, Uint8Array, [0, 255]],
  int8: [8, Int8Array, [-128, 127]],
  int16: [16, Int16Array, [-32768, 32767]],
  int32: [32, Int32Array, [-(2 ** 31), 2 ** 31 - 1]],
  int64: [64, BigInt64Array, [-INT64_LIMIT, INT64_LIMIT - 1n]],
  float16: [16, Uint16Array, undefined, 'float32'],
  bfloat16: [16, Uint16Array, undefined, 'float32'],
  float32: [32, Float32Array],
  float64: [64, Float64Array],
  int4: [4, Uint8Array, [-8, 7], 'int8'],
  uint4: [4, Uint8Array, [0, 15], 'int8'],
  ternary: [2, Uint8Array, [-1, 1], 'int8'],
};

/** @internal By the number that C++ has for it. */
export const DTYPE_LIST: readonly DTypeInfo[] = (Object.keys(Codes) as DType[]).map((name) => {
  const [bits, storage, range, exchange = name] = ROWS[name];
  const code = Codes[name];
  return { name, bits, storage, exchange, range, toWire: () => code };
});

/** @internal By name. */
export const DTYPES = Object.fromEntries(DTYPE_LIST.map((info) => [info.name, info])) as Record<DType, DTypeInfo>;

/** @internal */
export const dtype = oneOf(DTYPES, DTypeError);

/** @internal */
export function byteCount({ bits }: DTypeInfo, elements: number): number {
  return Math.ceil((elements * bits) / 8);
}
