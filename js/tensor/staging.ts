// JavaScript data on its way into a tensor. It is checked and gathered first and copied last, so a getter or a
// callback that throws, or that calls the library, never meets a half-made tensor or a stale view.
import { ArgumentError, DTypeError, ShapeError } from '../errors.js';
import { core, viewOf } from '../runtime/core.js';
import { invoke } from '../runtime/invoke.js';
import { MAX_RANK, refuse } from '../runtime/parameters.js';
import { isList, isTypedArray, show, tagOf } from '../runtime/values.js';
import type { TypedArray } from '../runtime/values.js';
import type { Code } from '../runtime/wire.js';
import { indicesAt, newTypedArray, product } from './arrays.js';
import { DTYPES } from './dtype.js';
import type { DType, DTypeInfo } from './dtype.js';
import { isScalar } from './operation.js';
import type { Scalar } from './operation.js';

/** A scalar, a typed array, or nested arrays of those. */
export type TensorData = Scalar | TypedArray | readonly TensorData[];

/** @internal Values in row-major order, all of which `type` can hold. */
export interface Staged {
  values: TypedArray;
  shape: readonly number[];
  type: DTypeInfo;
}

/** @internal Where a dtype comes from: it is `type` if that is given, else that of the values. */
export interface Typing {
  type?: DTypeInfo;
  /** The dtype that plain numbers stand for. */
  numbers?: DTypeInfo;
}

/** The typed arrays that are not named after their dtype. */
const WIDENED: Record<string, DType> = {
  Uint8ClampedArray: 'uint8',
  Uint16Array: 'int32',
  Uint32Array: 'int64',
  BigInt64Array: 'int64',
  BigUint64Array: 'int64',
};

function typeOfArray(array: TypedArray): DTypeInfo {
  const tag = tagOf(array);
  return DTYPES[WIDENED[tag] ?? tag.slice(0, -'Array'.length).toLowerCase()];
}

/** @internal */
export function typeOfScalar(value: Scalar, numbers = DTYPES.float32): DTypeInfo {
  return typeof value === 'number' ? numbers : typeof value === 'bigint' ? DTYPES.int64 : DTYPES.bool;
}

/** @internal `value` as the array for `type` takes it, or undefined if `type` cannot hold it. */
export function storable(value: Scalar, { name, range }: DTypeInfo): number | bigint | undefined {
  const number = Number(value);
  if (!range) return number;
  if (name === 'bool') return number === 0 ? 0 : 1;
  const exact = typeof value === 'bigint' ? value : number;
  if (!Number.isInteger(number) || exact < range[0] || exact > range[1]) return undefined;
  return name === 'int64' ? BigInt(exact) : number;
}

/** @internal */
export function refuseUnfit(value: Scalar, op: string, name: string, type: DTypeInfo): never {
  throw new ArgumentError(`${op}: ${name} is ${show(value)}, which ${type.name} cannot hold`);
}

/** Whether `set` alone converts `array` for `type`: nothing to check, and no bigint meets a number. */
function convertsAsIs(array: TypedArray, type: DTypeInfo): boolean {
  const tag = tagOf(array);
  return type.range ? tag === type.storage.name && type === typeOfArray(array) : !tag.startsWith('Big');
}

const subscripts = (indices: readonly number[]) => indices.map((index) => `[${index}]`).join('');

/** @internal Gathers the elements of `shape`, in row-major order. Errors call them `name`. */
export class Collector {
  #staged: Staged | undefined;
  #count = 0;

  constructor(
    readonly op: string,
    readonly name: string,
    readonly shape: readonly number[],
    readonly typing: Typing,
  ) {
    invoke(op, 'elementCount', [shape]);
  }

  #nextName(): string {
    return this.name + subscripts(indicesAt(this.#count, this.shape));
  }

  /** The place for a value of the dtype `own`. The first one settles the dtype, if none was given. */
  #stagedFor(own: DTypeInfo): Staged {
    const type = this.typing.type ?? own;
    const { op, shape } = this;
    this.#staged ??= { type, shape, values: newTypedArray(op, DTYPES[type.exchange].storage, product(shape)) };
    if (this.#staged.type === type) return this.#staged;
    throw new DTypeError(`${op}: ${this.#nextName()} is ${own.name} among ${this.#staged.type.name}; give a dtype`);
  }

  add(value: unknown, own?: DTypeInfo): void {
    if (!isScalar(value)) refuse(value, this.op, this.#nextName(), 'a number, a bigint or a boolean');
    const { type, values } = this.#stagedFor(own ?? typeOfScalar(value, this.typing.numbers));
    values[this.#count] = storable(value, type) ?? refuseUnfit(value, this.op, this.#nextName(), type);
    this.#count++;
  }

  addRow(row: ArrayLike<unknown>, length: number): void {
    const own = isTypedArray(row) ? typeOfArray(row) : undefined;
    const staged = own && this.#stagedFor(own);
    if (staged && convertsAsIs(row as TypedArray, staged.type)) {
      staged.values.set(row as never, this.#count);
      this.#count += length;
    } else {
      for (let index = 0; index < length; index++) this.add(row[index], own);
    }
  }

  finish(): Staged {
    return this.#staged ?? this.#stagedFor(typeOfScalar(0, this.typing.numbers));
  }
}

/** The shape that the first entry of each level promises. */
function promisedShape(op: string, name: string, data: unknown): number[] {
  const shape: number[] = [];
  for (let level = data; isList(level); level = level[0]) {
    if (shape.push(Math.min(level.length, 2 ** 31 - 1)) > MAX_RANK) {
      throw new ShapeError(`${op}: ${name} is nested more than ${MAX_RANK} deep, or contains itself`);
    }
  }
  return shape;
}

/** @internal Checks and gathers `data`. A flat typed array that needs no conversion is not copied. */
export function stage(op: string, name: string, data: unknown, typing: Typing): Staged {
  if (isTypedArray(data) && data.length < 2 ** 31) {
    const type = typing.type ?? typeOfArray(data);
    if (convertsAsIs(data, type)) return { values: data, shape: [data.length], type };
  }
  if (!isList(data) && !isScalar(data)) refuse(data, op, name, 'a number, an array or a typed array');
  const shape = promisedShape(op, name, data);
  const collector = new Collector(op, name, shape, typing);
  const path: number[] = [];
  const visit = (level: unknown) => {
    const length = shape[path.length];
    if (!isList(level) || level.length !== length) {
      const found = isList(level) ? `has length ${level.length}` : `is ${show(level)}`;
      const first = name + '[0]'.repeat(path.length);
      throw new ShapeError(`${op}: ${name}${subscripts(path)} ${found}, but ${first} has length ${length}`);
    }
    if (path.length === shape.length - 1) return collector.addRow(level, length);
    for (let index = 0; index < length; index++) {
      path.push(index);
      visit(level[index]);
      path.pop();
    }
  };
  if (shape.length === 0) collector.add(data);
  else visit(data);
  return collector.finish();
}

/** @internal The same values under `shape`, if one is given. */
export function withShape(op: string, name: string, staged: Staged, shape: readonly number[] | undefined): Staged {
  if (!shape) return staged;
  const count = invoke(op, 'elementCount', [shape]);
  if (count === staged.values.length) return { ...staged, shape };
  throw new ShapeError(`${op}: shape ${show(shape)} needs ${count} values, but ${name} has ${staged.values.length}`);
}

/** @internal Copies staged values into a new tensor, and returns its handle. */
export function upload(op: string, { values, shape, type }: Staged): Code<'Tensor'> {
  const exchange = DTYPES[type.exchange];
  const handle = invoke(op, 'empty', [shape, exchange]);
  // A detached array is empty too, and `set` refuses it.
  if (values.length > 0) viewOf(exchange.storage, core.addressOf(handle), product(shape)).set(values as never);
  if (exchange === type) return handle;
  try {
    return invoke(op, 'to', [handle, type]);
  } finally {
    core.release(handle);
  }
}
