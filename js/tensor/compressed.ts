import { Handle } from '../runtime/handle.js';
import type { Passed } from '../runtime/wire.js';
import { admitProxies } from '../runtime/proxies.js';
import { show } from '../runtime/values.js';
import type { DType } from './dtype.js';
import type { Tensor } from './tensor.js';

/** @internal What a product adds and applies in the same pass, ready for a binding. */
export type Epilogue = [
  bias: Tensor | undefined,
  activation: Passed<'Elementwise'> | undefined,
  residual: Tensor | undefined,
];

/** What sparse and quantized tensors have in common: they are immutable, and serve as weights. */
export abstract class CompressedTensor extends Handle {
  /** @internal */
  constructor(handle: number) {
    super(handle);
    admitProxies(this, Handle.prototype);
  }

  /** The dtype of `toDense()`. */
  abstract get dtype(): DType;

  /** The bytes that it takes. */
  abstract get nbytes(): number;

  /** The same values as an ordinary tensor. */
  abstract toDense(): Tensor;

  abstract get [Symbol.toStringTag](): string;

  /** Its kind, shape and dtype, without the values. */
  override toString(): string {
    const facts = this.isDeleted() ? 'deleted' : `shape=${show(this.shape)}, dtype=${this.dtype}`;
    return `${this[Symbol.toStringTag]}(${facts})`;
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString();
  }

  /** @internal `F.linear` with this weight. The arguments are parsed, and ready for a binding. */
  abstract applyAsWeight(input: Tensor, ...epilogue: Epilogue): Tensor;

  /** @internal `F.matmul` with this on one side. */
  abstract multiplyDense(dense: Tensor, side: 'left' | 'right'): Tensor;

  /** @internal `F.embedding` with this weight. */
  abstract lookUpRows(indices: Passed<'Tensor'>): Tensor;
}
