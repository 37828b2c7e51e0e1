// How fourlane/models has fourlane/io stream a matrix through an encoder of its own.
import type { QuantizedFormat } from '../index.js';

/** @internal Turns one matrix into GGUF's blocks. */
export interface RowEncoder {
  format: QuantizedFormat;
  /** Whether to encode the transpose of what the file holds. */
  transposed: boolean;
  /** Gets whole rows, in order. */
  encode(rows: Float32Array): Uint8Array;
  /** Awaited after each `encode`. It may reject, to stop the load. */
  pause(): Promise<void>;
}

/** @internal A key of `load`'s options. It is registered, since each entry has its own copy of this module. */
export const ENCODER_OF: unique symbol = /* @__PURE__ */ Symbol.for('fourlane.encoderOf');

/** @internal What a file's header says of a tensor. */
export interface Listed {
  shape: readonly number[];
  nbytes: number;
}

/** @internal */
export interface EncoderOptions {
  /** Asked about each tensor, with all that the file lists. */
  [ENCODER_OF]?: (name: string, listed: ReadonlyMap<string, Listed>) => RowEncoder | undefined;
}
