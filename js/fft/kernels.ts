import { BINARIES } from 'fourlane:binaries/fft';
import type { Tensor } from '../index.js';
import { defineExtension } from '../support/extension.js';

/** The exports of src/extensions/fft, where each is described. */
interface Kernels {
  tableBytes(kind: number, length: number): number;
  fillTables(kind: number, length: number, tables: Tensor): void;
  transform(kind: number, length: number, tables: Tensor, from: Tensor, to: Tensor, rows: number, scale: number): void;
  isConvolved(length: number): number;
  quickLength(least: number): number;
  abs(doubles: number, numbers: Tensor, moduli: Tensor, count: number): void;
  multiply(doubles: number, left: Tensor, right: Tensor, products: Tensor, count: number): void;
  swapAxes(
    doubles: number,
    from: Tensor,
    to: Tensor,
    outer: number,
    height: number,
    middle: number,
    width: number,
  ): void;
  overlapAdd(
    doubles: number,
    frames: Tensor,
    signals: Tensor,
    rows: number,
    count: number,
    size: number,
    hop: number,
  ): void;
  resample(
    doubles: number,
    filters: Tensor,
    oldRows: Tensor,
    newRows: Tensor,
    rows: number,
    oldLength: number,
    newLength: number,
    from: number,
    to: number,
    reach: number,
    transposed: number,
  ): void;
}

export const kernelsFor = defineExtension<Kernels>('fft', BINARIES);

/** A kernel's argument `doubles`. */
export const doublesIn = ({ dtype }: Tensor): number => Number(dtype === 'float64');
