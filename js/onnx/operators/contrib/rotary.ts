// Rotary position embeddings from tables of cosines and sines.
import type { Tensor } from '../../../index.js';
import { joinHeads, rotate, splitHeads } from '../heads.js';
import { choice, flag, int, operator, type Operators } from '../operator.js';

/** The rows of a table for [batch, tokens] positions, or for those from a start, to broadcast over heads. */
export const rowsAt = (table: Tensor, positions: Tensor | number, tokens: number): Tensor =>
  typeof positions === 'number' ? table.narrow(0, positions, tokens) : table.index(positions).unsqueeze(1);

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
