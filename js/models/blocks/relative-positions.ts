// T5's and MPNet's positions: a learned bias on each score, by the distance from the query to the key.
import { F, Tensor } from '../../index.js';
import type { Weights } from '../weights/weights.js';

export interface RelativeSpec {
  buckets: number;
  /** All that are further away share the last bucket. */
  maxDistance: number;
  /** Of the table, if it has more than are used. */
  rows?: number;
}

/** Half of the buckets hold one distance each, and the others ever more. It rounds as PyTorch's float32 does. */
function bucketOf(distance: number, buckets: number, maxDistance: number): number {
  const exact = buckets >> 1;
  if (distance < exact) return distance;
  const { fround, log } = Math;
  const share = fround(fround(log(fround(distance / exact))) / fround(log(maxDistance / exact)));
  return Math.min(buckets - 1, exact + Math.trunc(fround(share * (buckets - exact))));
}

/** Gives the bias of the last `queries` of `keys` tokens, as a mask of [heads, queries, keys]. */
export function buildRelativeBias(
  weights: Weights,
  name: string,
  { buckets, maxDistance, rows = buckets }: RelativeSpec,
  { heads, causal }: { heads: number; causal: boolean },
): (queries: number, keys: number) => Tensor {
  const table = weights.tensor(`${name}.weight`, [rows, heads]);
  const eachWay = causal ? buckets : buckets >> 1;
  const bucketAt = (ahead: number) =>
    ahead <= 0 ? bucketOf(-ahead, eachWay, maxDistance) : causal ? 0 : eachWay + bucketOf(ahead, eachWay, maxDistance);
  return (queries, keys) => {
    // Each query's row is a stretch of one line, which runs from the furthest key behind to the furthest ahead.
    const ids = Int32Array.from({ length: queries + keys - 1 }, (_, at) => bucketAt(at - keys + 1));
    const line = F.embedding(Tensor.from(ids), table).transpose(0, 1).contiguous();
    return line.unfold(1, keys, 1).index(':', '::-1');
  };
}
