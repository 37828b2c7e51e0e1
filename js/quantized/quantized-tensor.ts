import { ArgumentError } from '../errors.js';
import { QuantizedFormat as Formats } from '../runtime/border.js';
import { Handle } from '../runtime/handle.js';
import { invoke, query, Temporary } from '../runtime/invoke.js';
import { oneOf, shape } from '../runtime/parameters.js';
import type { ShapeLike } from '../runtime/parameters.js';
import { scope } from '../runtime/scope.js';
import { signature } from '../runtime/signature.js';
import { nameOf } from '../runtime/wire.js';
import type { Code, Passed, Wired } from '../runtime/wire.js';
import { product } from '../tensor/arrays.js';
import { CompressedTensor } from '../tensor/compressed.js';
import type { Epilogue } from '../tensor/compressed.js';
import { byteSource } from '../tensor/bytes.js';
import { DTYPES } from '../tensor/dtype.js';
import { compute, tensor } from '../tensor/operation.js';
import { upload } from '../tensor/staging.js';
import type { Tensor } from '../tensor/tensor.js';

/** The formats that `fromDense` makes. */
export type QuantizeFormat = 'q8_0' | 'q4_0' | 'ternary';

/** Those, and the other GGUF types that a file may hold. */
export type QuantizedFormat = QuantizeFormat | 'q4_1' | 'q5_0' | 'q5_1' | 'q4_k' | 'q5_k' | 'q6_k';

type FormatCode = Code<'QuantizedFormat'>;

const anyFormat = oneOf<FormatCode>(Formats satisfies Record<QuantizedFormat, FormatCode>);
const { q8_0, q4_0, ternary } = Formats;
const parseDense = signature('fromDense', [tensor('dense'), oneOf({ q8_0, q4_0, ternary })('format')], []);

const parseBytes = signature('fromByteArray', [byteSource('bytes')], [anyFormat('format'), shape('shape')]);

const FROM_BUILDER = Symbol();
let adopt: (handle: number, shape: readonly number[], format: FormatCode) => QuantizedTensor;

/** @internal Fills a quantized tensor with whole rows, in order, so that no other form of it is ever held whole. */
export class QuantizedBuilder extends Handle {
  declare toWire: Wired<'QuantizedTensor'>['toWire'];

  constructor(
    readonly op: string,
    readonly shape: readonly number[],
    readonly format: FormatCode,
  ) {
    super(invoke(op, 'quantizedStart', [shape, format]));
  }

  writeRows(dense: Tensor): this {
    invoke(this.op, 'quantizedAppendRows', [this, tensor.parse(dense, this.op, 'dense')]);
    return this;
  }

  /** `bytes` have GGUF's layout. */
  writeBlocks(bytes: Uint8Array): this {
    const staged = { values: bytes, shape: shape.parse([bytes.length], this.op, 'bytes'), type: DTYPES.uint8 };
    invoke(this.op, 'quantizedAppendBytes', [this, new Temporary((op) => upload(op, staged))]);
    return this;
  }

  /** The tensor, once every row is written. The builder is then deleted. */
  finish(): QuantizedTensor {
    const quantized = adopt(invoke(this.op, 'quantizedFinish', [this]), this.shape, this.format);
    this.delete();
    return quantized;
  }
}

/**
 * Weights of a few bits each, in blocks along the last axis that share a scale. It is immutable, and owned like a
 * tensor. A matrix serves as the weight of `F.linear` and `F.embedding`. `F.linear` rounds its input to 8 bits or more
 * per block, so it only approximates the product with `toDense()`.
 */
export class QuantizedTensor extends CompressedTensor {
  readonly #shape: readonly number[];
  readonly #format: FormatCode;

  /** @internal */
  declare toWire: Wired<'QuantizedTensor'>['toWire'];

  static {
    adopt = (handle, shape, format) => new QuantizedTensor(FROM_BUILDER, handle, shape, format);
  }

  private constructor(key: symbol, handle: number, shape: readonly number[], format: FormatCode) {
    if (key !== FROM_BUILDER) throw new ArgumentError('QuantizedTensor: use QuantizedTensor.fromDense(dense, format)');
    super(handle);
    this.#shape = Object.freeze(shape);
    this.#format = format;
  }

  /** Quantizes a float tensor. NaN, an infinity, or a value too large for a float16 scale throws. */
  static fromDense(dense: Tensor, format: QuantizeFormat): QuantizedTensor;
  static fromDense(...args: unknown[]): QuantizedTensor {
    const [dense, format] = parseDense(args);
    return scope(() => new QuantizedBuilder('fromDense', dense.shape, format).writeRows(dense).finish());
  }

  /** The inverse of `toByteArray`. */
  static fromByteArray(
    bytes: ArrayBufferView | ArrayBufferLike | readonly number[],
    options: { format: QuantizedFormat; shape: ShapeLike },
  ): QuantizedTensor;
  static fromByteArray(...args: unknown[]): QuantizedTensor {
    const op = 'fromByteArray';
    const [bytes, format, sizes] = parseBytes(args);
    if (format === undefined || !sizes) {
      throw new ArgumentError(`${op}: ${sizes ? 'format' : 'shape'} is missing; write ${op}(bytes, { format, shape })`);
    }
    return scope(() => new QuantizedBuilder(op, sizes, format).writeBlocks(bytes).finish());
  }

  /** @internal */
  static builder(sizes: readonly number[], format: QuantizedFormat): QuantizedBuilder {
    const op = 'QuantizedTensor';
    return new QuantizedBuilder(op, shape.parse(sizes, op, 'shape'), anyFormat.parse(format, op, 'format'));
  }

  /** @internal The bytes of a row in GGUF's layout. */
  static rowBytes(format: QuantizedFormat, columns: number): number {
    const op = 'QuantizedTensor';
    const [size] = shape.parse([columns], op, 'shape');
    return query(op, 'quantizedRowBytes', [anyFormat.parse(format, op, 'format'), size]);
  }

  get shape(): readonly number[] {
    this.toWire('shape');
    return this.#shape;
  }

  get dtype(): 'float32' {
    this.toWire('dtype');
    return 'float32';
  }

  /** How its blocks are laid out. */
  get format(): QuantizedFormat {
    this.toWire('format');
    return nameOf(Formats, this.#format);
  }

  /** The bytes of its blocks, as in a GGUF file. */
  get nbytes(): number {
    this.toWire('nbytes');
    return product(this.#shape.slice(0, -1)) * QuantizedTensor.rowBytes(this.format, this.#shape.at(-1)!);
  }

  get [Symbol.toStringTag](): string {
    return 'QuantizedTensor';
  }

  toDense(): Tensor {
    return compute('toDense', 'quantizedToDense', [this]);
  }

  /** A copy of its blocks in GGUF's layout, each row padded with zeros to whole blocks. */
  toByteArray(): Uint8Array<ArrayBuffer> {
    return scope(() => compute('toByteArray', 'quantizedToBytes', [this]).toTypedArray('uint8'));
  }

  /** @internal */
  applyAsWeight(input: Tensor, ...epilogue: Epilogue): Tensor {
    return compute('linear', 'quantizedLinear', [input, this, ...epilogue]);
  }

  /** @internal */
  multiplyDense(): never {
    throw new ArgumentError('matmul: a quantized tensor is no operand; use F.linear(input, weight) or toDense()');
  }

  /** @internal */
  lookUpRows(indices: Passed<'Tensor'>): Tensor {
    return compute('embedding', 'quantizedEmbedding', [indices, this]);
  }
}
