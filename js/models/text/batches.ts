// Rows of tokens of many lengths, as batches for an encoder.
import { Tensor } from '../../index.js';

/** What an encoder reads of one text or one pair. */
export interface Row {
  ids: number[];
  typeIds?: number[];
}

/** A batch has about this many tokens: enough for full speed, with little memory. */
const BATCH_TOKENS = 512;

/** The rows' indices, batch by batch. Longest first, so that a batch needs little padding. */
export function batchesOf(rows: readonly Row[]): number[][] {
  const lengthOf = (index: number) => rows[index].ids.length;
  const order = [...rows.keys()].sort((a, b) => lengthOf(b) - lengthOf(a));
  const batches = [];
  for (let done = 0; done < order.length;) {
    batches.push(order.slice(done, (done += Math.ceil(BATCH_TOKENS / lengthOf(order[done])))));
  }
  return batches;
}

/** The tensors of one batch, whose first row is the longest. Rows of one length need no mask. */
export function padded(rows: readonly Row[], withTypes: boolean): [ids: Tensor, mask?: Tensor, typeIds?: Tensor] {
  const longest = rows[0].ids;
  const table = (valueAt: (row: Row, at: number) => number | undefined, dtype: 'int32' | 'bool') =>
    Tensor.from(
      rows.map((row) => longest.map((_, at) => valueAt(row, at) ?? 0)),
      { dtype },
    );
  const isPadded = rows.at(-1)!.ids.length < longest.length;
  return [
    table((row, at) => row.ids[at], 'int32'),
    isPadded ? table((row, at) => Number(at < row.ids.length), 'bool') : undefined,
    withTypes ? table((row, at) => row.typeIds?.[at], 'int32') : undefined,
  ];
}
