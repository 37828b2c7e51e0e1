import type { DType, Tensor, TypedArray } from '../../index.js';
import { countOf, show } from '../../support/values.js';
import type { ByteReader } from '../reader.js';

/** Stored entries (scalars or blocks) by ascending row-major offset, with no offset twice. */
export interface Entries {
  offsets: Float64Array;
  values: TypedArray;
  dtype: DType;
}

/** Ascending offsets as the outer and inner indices of CSR. */
export function compressRows(offsets: Float64Array, [rows, columns]: readonly number[]) {
  const outer = new Int32Array(rows + 1);
  for (const offset of offsets) outer[Math.floor(offset / columns) + 1]++;
  for (let row = 0; row < rows; row++) outer[row + 1] += outer[row];
  return { outer, inner: Int32Array.from(offsets, (offset) => offset % columns) };
}

/** Brings SciPy's index arrays, which may be unsorted and may repeat a position, into canonical form. */
export class SparseEntries {
  constructor(private readonly reader: ByteReader) {}

  /** The row (or column) of each of `count` entries, from the pointers to where each of `lines` begins. */
  expand(pointers: Float64Array, lines: number, count: number): Float64Array {
    const ascends = pointers.every((pointer, at) => (at === 0 ? pointer === 0 : pointer >= pointers[at - 1]));
    if (pointers.length !== lines + 1 || !ascends || pointers[lines] !== count) {
      throw this.reader.refusal(`indptr must hold ${lines + 1} numbers that rise from 0 to ${count}`);
    }
    const lineOf = new Float64Array(count);
    for (let line = 0; line < lines; line++) lineOf.fill(line, pointers[line], pointers[line + 1]);
    return lineOf;
  }

  /** Sorts the entries, and adds those at one position in their own dtype, as SciPy does. */
  sum(axes: Float64Array[], shape: readonly number[], data: Tensor): Entries {
    const offsets = this.offsetsOf(axes, shape, data.shape[0]);
    const order = Uint32Array.from(offsets.keys());
    if (offsets.some((offset, at) => offset < offsets[at - 1])) order.sort((a, b) => offsets[a] - offsets[b] || a - b);
    const unique = new Float64Array(order.length);
    const slots = new Int32Array(order.length);
    let count = 0;
    for (const entry of order) {
      if (count === 0 || offsets[entry] !== unique[count - 1]) unique[count++] = offsets[entry];
      slots[entry] = count - 1;
    }

    const width = countOf(data.shape.slice(1));
    const source = data.toTypedArray();
    const values = new source.constructor(count * width);
    slots.forEach((slot, entry) => {
      for (let at = 0; at < width; at++) {
        if (data.dtype === 'bool') values[slot * width + at] |= source[entry * width + at];
        else values[slot * width + at] += source[entry * width + at];
      }
    });
    return { offsets: unique.subarray(0, count), values, dtype: data.dtype };
  }

  private offsetsOf(axes: Float64Array[], shape: readonly number[], count: number): Float64Array {
    if (axes.length !== shape.length || axes.some((indices) => indices.length !== count)) {
      throw this.reader.refusal(`its indices do not fit ${count} entries of an array of shape ${show(shape)}`);
    }
    const offsets = new Float64Array(count);
    axes.forEach((indices, axis) => {
      indices.forEach((index, entry) => {
        if (!Number.isInteger(index) || index < 0 || index >= shape[axis]) {
          throw this.reader.refusal(`entry ${entry} has index ${index} on an axis of length ${shape[axis]}`);
        }
        offsets[entry] = offsets[entry] * shape[axis] + index;
      });
    });
    return offsets;
  }
}
