import { ArgumentError } from '../errors.js';
import { matmul } from '../functional/products.js';
import { query } from '../runtime/invoke.js';
import type { Giving } from '../runtime/invoke.js';
import { scope } from '../runtime/scope.js';
import type { TypedArray } from '../runtime/values.js';
import type { Wired } from '../runtime/wire.js';
import { product } from '../tensor/arrays.js';
import { CompressedTensor } from '../tensor/compressed.js';
import type { Epilogue } from '../tensor/compressed.js';
import type { DType } from '../tensor/dtype.js';
import { compute } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';
import { Stored } from './stored.js';
import type { Facts } from './stored.js';

/** How a sparse tensor stores its entries, by ONNX Runtime's names. */
export type SparsityType = 'BLOCK_SPARSE' | 'COO' | 'CSRC';

/**
 * The base of `BlockSparseTensor`, `CsrTensor` and `CooTensor`. It is immutable, and owned like a tensor. A matrix
 * serves as the weight of `F.linear`, or on either side of `F.matmul`; those products are float32.
 */
export abstract class SparseTensor extends CompressedTensor {
  readonly #facts: Facts;

  /** @internal */
  declare toWire: Wired<'SparseTensor'>['toWire'];

  /** @internal */
  constructor(stored: Stored) {
    if (!(stored instanceof Stored)) throw new ArgumentError('SparseTensor: use a subclass, such as CsrTensor');
    super(stored.handle);
    this.#facts = stored.facts;
  }

  /** @internal What it was made with, or a DeletedError. */
  facts(op: string): Facts {
    this.toWire(op);
    return this.#facts;
  }

  /** @internal Copies out the tensor that `binding` gives, after `arrange`. */
  read<Values>(
    op: string,
    binding: Giving<'Tensor', [Wired<'SparseTensor'>]>,
    arrange = (tensor: Tensor) => tensor,
  ): Values {
    return scope(() => arrange(compute(op, binding, [this])).toTypedArray());
  }

  /** The dense shape. It may have more than 2³¹−1 elements. */
  get shape(): readonly number[] {
    return this.facts('shape').shape;
  }

  /** The type of the values. */
  get dtype(): DType {
    return this.facts('dtype').dtype;
  }

  /** The bytes that its values and their index take. */
  get nbytes(): number {
    return query('nbytes', 'sparseBytes', [this]);
  }

  get [Symbol.toStringTag](): string {
    return 'SparseTensor';
  }

  toDense(): Tensor {
    return compute('toDense', 'sparseToDense', [this]);
  }

  /** `F.matmul(this, other)`. */
  matmul(other: Tensor, ...surplus: []): Tensor {
    return matmul(this, other, ...surplus);
  }

  /** The same as `shape`. */
  getDenseShape(): readonly number[] {
    return this.facts('getDenseShape').shape;
  }

  /** The same as `dtype`. */
  getType(): DType {
    return this.facts('getType').dtype;
  }

  /** Which of the three kinds it is. */
  getSparsityType(): SparsityType {
    return this.facts('getSparsityType').sparsityType;
  }

  /** A copy of the indices, flat and in the order given. For CSR these are the outer ones. */
  abstract getIndices(): Int32Array<ArrayBuffer> | BigInt64Array<ArrayBuffer>;

  /** The shape of `getIndices()`. */
  getIndicesShape(): readonly number[] {
    return this.facts('getIndicesShape').indicesShape;
  }

  /** The type of `getIndices()`: int32 for blocks, else int64. */
  getIndicesType(): 'int32' | 'int64' {
    return this.facts('getIndicesType').sparsityType === 'BLOCK_SPARSE' ? 'int32' : 'int64';
  }

  /** A copy of the values, flat and in the order given, in the array that `toTypedArray` has for their dtype. */
  getValues(): TypedArray {
    return this.read('getValues', 'sparseValues');
  }

  /** The shape of `getValues()`. */
  getValuesShape(): readonly number[] {
    return this.facts('getValuesShape').valuesShape;
  }

  /** How many values it stores, counting the zeros inside blocks. */
  getNumNonZeroElements(): number {
    return product(this.facts('getNumNonZeroElements').valuesShape);
  }

  /** @internal */
  applyAsWeight(input: Tensor, ...epilogue: Epilogue): Tensor {
    return compute('linear', 'sparseLinear', [input, this, ...epilogue]);
  }

  /** @internal */
  multiplyDense(dense: Tensor, side: 'left' | 'right'): Tensor {
    return compute('matmul', 'sparseMatmul', [this, dense, side === 'left']);
  }

  /** @internal */
  lookUpRows(): never {
    throw new ArgumentError('embedding: weight must be dense or quantized, not sparse; use toDense()');
  }
}
