// Writes GGUF's blocks. src/kernels/quantized/blocks.h reads them.
import { QuantizedTensor } from '../../index.js';
import { dataViewOf } from '../../support/bytes.js';
import { GridFitter, type GridKind } from './grid.js';
import { type Block, roundBlock, roundSuperBlock } from './scales.js';

interface BlockFormat extends GridKind {
  /** With several groups, each has a whole scale up to this, which multiplies the block's. */
  multiples?: number;
  /** Where the float16 values lie. */
  halvesAt?: number;
  /** `bytes` are zeros from `at` on. */
  pack(block: Block, bytes: Uint8Array, at: number): void;
}

function packFiveBits(codes: Uint8Array, bytes: Uint8Array, at: number): void {
  for (let i = 0; i < 32; i++) {
    bytes[at + (i >> 3)] |= (codes[i] >> 4) << (i & 7);
    bytes[at + 4 + (i & 15)] |= (codes[i] & 15) << (4 * (i >> 4));
  }
}

/** q4_k, or with `nibblesAt` after 32 bytes of fifth bits, q5_k. */
function packSuperBlock({ scales, offsets, codes }: Block, bytes: Uint8Array, at: number, nibblesAt: number): void {
  for (let i = 0; i < 4; i++) {
    bytes[at + 4 + i] = scales[i] | ((scales[i + 4] >> 4) << 6);
    bytes[at + 8 + i] = offsets[i] | ((offsets[i + 4] >> 4) << 6);
    bytes[at + 12 + i] = (scales[i + 4] & 15) | (offsets[i + 4] << 4);
  }
  for (let i = 0; i < 256; i++) {
    bytes[at + 16 + (i & 31)] |= (codes[i] >> 4) << (i >> 5);
    bytes[at + nibblesAt + 32 * (i >> 6) + (i & 31)] |= (codes[i] & 15) << (4 * ((i >> 5) & 1));
  }
}

function packSixBits({ scales, codes }: Block, bytes: Uint8Array, at: number): void {
  bytes.set(scales, at + 192);
  for (let i = 0; i < 256; i++) {
    bytes[at + 64 * (i >> 7) + (i & 63)] |= (codes[i] & 15) << (4 * ((i >> 6) & 1));
    bytes[at + 128 + 32 * (i >> 7) + (i & 31)] |= (codes[i] >> 4) << (2 * ((i >> 5) & 3));
  }
}

function packBytes({ codes }: Block, bytes: Uint8Array, at: number): void {
  for (let i = 0; i < 32; i++) bytes[at + 2 + i] = codes[i] - 127;
}

export type EncodedFormat = 'q5_0' | 'q5_1' | 'q8_0' | 'q4_k' | 'q5_k' | 'q6_k';

const FORMATS: Record<EncodedFormat, BlockFormat> = {
  q5_0: { size: 32, top: 31, zero: 16, pack: ({ codes }, bytes, at) => packFiveBits(codes, bytes, at + 2) },
  q5_1: { size: 32, top: 31, zero: 0, pack: ({ codes }, bytes, at) => packFiveBits(codes, bytes, at + 4) },
  q8_0: { size: 32, top: 254, zero: 127, pack: packBytes },
  q4_k: { size: 32, top: 15, zero: 0, multiples: 63, pack: (block, bytes, at) => packSuperBlock(block, bytes, at, 16) },
  q5_k: { size: 32, top: 31, zero: 0, multiples: 63, pack: (block, bytes, at) => packSuperBlock(block, bytes, at, 48) },
  q6_k: { size: 16, top: 63, zero: 32, multiples: 127, halvesAt: 208, pack: packSixBits },
};

/** Encodes whole rows of finite weights, so that errors are least in the columns of most `importance`. */
export function encodeBlocks(rows: Float32Array, importance: Float64Array, name: EncodedFormat): Uint8Array {
  const { size, top, zero, multiples = 0, halvesAt = 0, pack } = FORMATS[name];
  const blockSize = multiples ? 256 : size;
  const groups = blockSize / size;
  const blockBytes = QuantizedTensor.rowBytes(name, blockSize);
  const bytes = new Uint8Array((rows.length / blockSize) * blockBytes);
  const view = dataViewOf(bytes);
  const fitters = Array.from({ length: groups }, () => new GridFitter({ size, top, zero }));
  const block = {
    halves: new Uint16Array(2),
    scales: new Int8Array(groups),
    offsets: new Int8Array(groups),
    codes: new Uint8Array(blockSize),
  };
  for (let start = 0, at = 0; start < rows.length; start += blockSize, at += blockBytes) {
    for (let group = 0; group < groups; group++) {
      fitters[group].select(rows, start + group * size, importance);
      fitters[group].fit(multiples > 0 && !zero);
    }
    if (multiples) roundSuperBlock(fitters, multiples, block);
    else roundBlock(fitters[0], block);
    view.setUint16(at + halvesAt, block.halves[0], true);
    if (!zero) view.setUint16(at + 2, block.halves[1], true);
    pack(block, bytes, at);
  }
  return bytes;
}
