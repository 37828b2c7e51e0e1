// Turns a tensor into what the page needs to draw it.
import type { Tensor } from 'fourlane';

type Value = number | bigint;

/** A tensor's first matrix. */
export interface Snapshot {
  label: string;
  type: string;
  shape: readonly number[];
  /** Its first rows and columns. */
  corner: Value[][];
  /** A value for each block of `block` rows and columns, in rows of `columns`. */
  map: { values: Float64Array; columns: number; block: number[] };
  /** Of all its finite values, if it has any. */
  range?: [least: Value, greatest: Value];
}

const TABLE_SIDE = 12;
/** No more than a phone shows, so that the browser drops no pixel. */
const MAP_SHAPE = [200, 256];

/** A block is drawn as its value farthest from zero, or as NaN if it has one: sampling would miss a thin line. */
function survey(matrix: Tensor): Pick<Snapshot, 'map' | 'range'> {
  const [height, width] = matrix.shape;
  const block = matrix.shape.map((size, axis) => Math.ceil(size / MAP_SHAPE[axis]));
  const [rows, columns] = matrix.shape.map((size, axis) => Math.ceil(size / block[axis]));
  const values = new Float64Array(rows * columns);
  let [least, greatest]: Value[] = [Infinity, -Infinity];
  for (let row = 0; row < rows; row++) {
    const band = matrix.index(`${row * block[0]}:${Math.min(height, (row + 1) * block[0])}`).toTypedArray();
    for (let at = 0; at < band.length; at++) {
      const value = Number(band[at]);
      const pixel = row * columns + Math.floor((at % width) / block[1]);
      if (Number.isNaN(value) || Math.abs(value) > Math.abs(values[pixel])) values[pixel] = value;
      if (!Number.isFinite(value)) continue;
      if (band[at] < least) least = band[at];
      if (band[at] > greatest) greatest = band[at];
    }
  }
  return { map: { values, columns, block }, range: least <= greatest ? [least, greatest] : undefined };
}

/** Call it in a scope, with a tensor that is not empty. */
export function snapshot(tensor: Tensor, label: string): Snapshot {
  const { shape, dtype } = tensor;
  const matrix = shape.length < 2 ? tensor.reshape(1, -1) : tensor.index(...shape.slice(2).map(() => 0), '...');
  const rows = matrix.index(`:${TABLE_SIDE}`, `:${TABLE_SIDE}`).split(1);
  const corner = rows.map((row) => Array.from<Value>(row.toTypedArray()));
  return { label, type: dtype, shape, corner, ...survey(matrix) };
}
