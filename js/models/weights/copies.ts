// Finds out, in little memory, whether a matrix only repeats another.
import { F, scope, Tensor } from '../../index.js';
import type { Matrix } from './layout.js';

/** A dense matrix in JavaScript's memory, which unlike the heap is given back once it is free. */
export class ParkedMatrix {
  readonly shape: readonly number[];
  private readonly dtype: Tensor['dtype'];
  private readonly bytes: Uint8Array;

  constructor(matrix: Tensor) {
    this.shape = matrix.shape;
    this.dtype = matrix.dtype;
    this.bytes = matrix.toByteArray();
  }

  rows(start = 0, end = this.shape[0]): Tensor {
    const rowBytes = this.bytes.length / this.shape[0];
    const shape = [end - start, this.shape[1]];
    return Tensor.fromByteArray(this.bytes.subarray(start * rowBytes, end * rowBytes), { dtype: this.dtype, shape });
  }
}

/** Matrices are compared a few rows at a time, so that it takes little memory. */
const COMPARED_ROWS = 256;

export function haveSameValues(a: Matrix | ParkedMatrix, b: Matrix): boolean {
  if (String(a.shape) !== String(b.shape)) return false;
  for (let start = 0; start < b.shape[0]; start += COMPARED_ROWS) {
    const end = Math.min(start + COMPARED_ROWS, b.shape[0]);
    const rowsOf = (matrix: Matrix | ParkedMatrix) =>
      matrix instanceof ParkedMatrix
        ? matrix.rows(start, end)
        : F.embedding(Tensor.arange(start, end, { dtype: 'int32' }), matrix);
    if (!scope(() => rowsOf(a).eq(rowsOf(b)).all().item())) return false;
  }
  return true;
}
