// Rotary position embeddings from tables of cosines and sines.
import { F, fuse, type Tensor } from '../../../index.js';
import { choice, flag, int, operator, type Operators } from '../operator.js';

/** From [batch, tokens, heads * size] to [batch, heads, tokens, size]. */
export const splitHeads = (x: Tensor, heads: number): Tensor =>
  x.reshape([x.shape[0], x.shape[1], heads, x.shape[2] / heads]).transpose(1, 2);

export const joinHeads = (x: Tensor): Tensor => x.transpose(1, 2).flatten(2);

const turnFirst = fuse((first, second, cos, sin) => first.mul(cos).sub(second.mul(sin)));
const turnSecond = fuse((first, second, cos, sin) => second.mul(cos).add(first.mul(sin)));

/** The rows of a table for [batch, tokens] positions, or for those from a start, to broadcast over heads. */
export const rowsAt = (table: Tensor, positions: Tensor | number, tokens: number): Tensor =>
  typeof positions === 'number' ? table.narrow(0, positions, tokens) : table.index(positions).unsqueeze(1);

/** Turns as many pairs of [batch, heads, tokens, size] as `cos` has columns. */
export function rotate(x: Tensor, cos: Tensor, sin: Tensor, isInterleaved: boolean): Tensor {
  const pairs = cos.shape.at(-1)!;
  const [first, second] = [0, 1].map((side) =>
    isInterleaved ? x.narrow(3, 0, 2 * pairs).index('...', `${side}::2`) : x.narrow(3, side * pairs, pairs),
  );
  const turned = [turnFirst(first, second, cos, sin), turnSecond(first, second, cos, sin)];
  const parts = isInterleaved ? [F.stack(turned, 4).flatten(3)] : turned;
  if (x.shape[3] > 2 * pairs) parts.push(x.index('...', `${2 * pairs}:`));
  return parts.length === 1 ? parts[0] : F.cat(parts, 3);
}

export const ROTARY: Operators = {
  RotaryEmbedding: operator({
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor', 'tensor'],
    attributes: {
      interleaved: flag(false),
      is_packed_batching: choice(0),
      num_heads: int(0),
      rotary_embedding_dim: int(0),
      scale: choice(1),
    },
    run([x, ids, ...tables], { interleaved, num_heads, rotary_embedding_dim }) {
      const pairs = rotary_embedding_dim / 2 || tables[0].shape[1];
      const heads = x.ndim === 4 ? x : splitHeads(x, num_heads || x.shape[2] / (2 * pairs));
      const positions = ids.size === 1 ? ids.item() : ids;
      const [cos, sin] = tables.map((table) => rowsAt(table.narrow(1, 0, pairs), positions, heads.shape[2]));
      const turned = rotate(heads, cos, sin, interleaved);
      return x.ndim === 4 ? turned : joinHeads(turned);
    },
  }),
};
