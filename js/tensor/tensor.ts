import { ArgumentError } from '../errors.js';
import type { TensorFactories, TensorMethods } from '../members.js';
import { requireQueries, viewOf } from '../runtime/core.js';
import { Handle, sweepClosures } from '../runtime/handle.js';
import { invoke, query } from '../runtime/invoke.js';
import { flag, MAX_RANK, refuse } from '../runtime/parameters.js';
import { refuseProxy } from '../runtime/proxies.js';
import { tagOf } from '../runtime/values.js';
import type { Wired } from '../runtime/wire.js';
import { byteCount, DTYPE_LIST } from './dtype.js';
import type { DType, DTypeInfo } from './dtype.js';

/** @internal What never changes about a tensor. */
export interface Description {
  type: DTypeInfo;
  shape: readonly number[];
  strides: readonly number[];
  size: number;
  isContiguous: boolean;
  /** Of its first element. */
  address: number;
}

/** Reads the struct that the binding `describe` fills. */
function readDescription(op: string, tensor: Tensor): Description {
  const words = viewOf(Int32Array, query(op, 'describe', [tensor]), 5 + 2 * MAX_RANK);
  const shape = [];
  const strides = [];
  for (let axis = 0; axis < words[4]; axis++) {
    shape.push(words[5 + axis]);
    strides.push(words[5 + MAX_RANK + axis]);
  }
  return {
    type: DTYPE_LIST[words[0]],
    size: words[1],
    isContiguous: words[2] !== 0,
    address: words[3] >>> 0,
    shape: Object.freeze(shape),
    strides,
  };
}

const FROM_CORE = Symbol();

/** @internal Whether `value` is a real tensor, deleted or not. Unlike `instanceof`, no copy or proxy passes. */
export let isTensor: (value: unknown) => value is Tensor;

/** @internal Throws the error for a value that `isTensor` has turned down. */
export function refuseAsTensor(value: unknown, op: string, name: string, expected: string): never {
  if (value instanceof Tensor && tagOf(value) === 'Tensor') refuseProxy(op, name);
  return refuse(value, op, name, expected);
}

/** @internal The layout of a live tensor. It is fetched on first use, since most tensors are never asked. */
export let describe: (op: string, tensor: Tensor) => Description;

/** @internal The owner of a handle that a binding has just returned. */
export let adopt: (handle: number) => Tensor;

// js/members.ts installs the factories and the methods. They are declared here with their comments and overloads.
const Base = Handle as typeof Handle & TensorFactories;
// eslint-disable-next-line @typescript-eslint/no-empty-object-type, @typescript-eslint/no-unsafe-declaration-merging
export interface Tensor extends TensorMethods {}

/**
 * An array of rank 0 to 8 in WebAssembly memory. Make one with a factory such as `Tensor.from`; free it with
 * `delete()`, `using` or `scope`. Each function of `F` that takes a tensor first is a method too.
 */
// eslint-disable-next-line @typescript-eslint/no-unsafe-declaration-merging
export class Tensor extends Base {
  #description: Description | undefined;

  /** @internal */
  declare toWire: Wired<'Tensor'>['toWire'];

  static {
    isTensor = (value): value is Tensor => typeof value === 'object' && value !== null && #description in value;
    describe = (op, tensor) => {
      requireQueries(op);
      if (!isTensor(tensor)) refuseAsTensor(tensor, op, 'this', 'a Tensor');
      tensor.toWire(op);
      return (tensor.#description ??= readDescription(op, tensor));
    };
    adopt = (handle) => new Tensor(handle, FROM_CORE);
  }

  private constructor(handle: number, key: symbol) {
    if (key !== FROM_CORE) throw new ArgumentError('Tensor: use a factory, such as Tensor.from(data)');
    super(handle);
  }

  /** The size of each axis. */
  get shape(): readonly number[] {
    return describe('shape', this).shape;
  }

  /** The type of the elements. */
  get dtype(): DType {
    return describe('dtype', this).type.name;
  }

  /** The number of axes. */
  get ndim(): number {
    return describe('ndim', this).shape.length;
  }

  /** The number of elements. */
  get size(): number {
    return describe('size', this).size;
  }

  /** How many elements apart the neighbours along each axis lie. A stride may be zero or negative. */
  get strides(): readonly number[] {
    return Object.freeze(describe('strides', this).strides);
  }

  /** The bytes that its elements take, whatever it shares with other tensors. */
  get nbytes(): number {
    const { type, size } = describe('nbytes', this);
    return byteCount(type, size);
  }

  /** Whether ops on it are recorded for `backward`. It can be set on a float tensor that no recorded op made. */
  get requiresGrad(): boolean {
    describe('requiresGrad', this);
    return query('requiresGrad', 'requiresGrad', [this]) !== 0;
  }

  set requiresGrad(value: boolean) {
    describe('requiresGrad', this);
    invoke('requiresGrad', 'setRequiresGrad', [this, flag.parse(value, 'requiresGrad', 'the value')]);
    sweepClosures();
  }

  /** Arithmetic and comparison by JavaScript's operators throw. They would give NaN or false for `loss < 0.1`. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint !== 'number') return this.toString();
    throw new ArgumentError('Tensor: an operator such as * or < cannot take a tensor; use mul(), lt() or item()');
  }

  // Also keeps frameworks such as Vue from wrapping a tensor in a reactive proxy.
  get [Symbol.toStringTag](): string {
    return 'Tensor';
  }
}
