// Attention and MultiHeadAttention, which differ in where the projections are made.
import { F, ShapeError, Tensor } from '../../../index.js';
import { show } from '../../../support/values.js';
import { joinHeads, splitHeads } from '../heads.js';
import {
  type Attributes,
  choice,
  flag,
  int,
  numbers,
  operator,
  type Operators,
  real,
  required,
  unused,
} from '../operator.js';

const SHARED = {
  mask_filter_value: real(-10000),
  num_heads: required(int()),
  scale: real(0),
  unidirectional: flag(false),
};

/** Which keys a mask of any of its forms keeps, to broadcast to [batch, heads, queries, keys]. */
function keptBy(mask: Tensor, batch: number, keys: number): Tensor {
  if (mask.ndim === 2) return mask.gt(0).index(':', null, null);
  if (mask.ndim === 3) return mask.gt(0).unsqueeze(1);
  if (mask.ndim !== 1 || (mask.size !== batch && mask.size !== 2 * batch)) {
    throw new ShapeError(`a mask of ${show(mask.shape)} is not supported for a batch of ${batch}`);
  }
  const places = Tensor.arange(keys, { dtype: 'int32' });
  const [ends, starts] = mask.reshape([-1, batch, 1, 1, 1]).unbind();
  return starts ? places.lt(ends).logicalAnd(places.ge(starts)) : places.lt(ends);
}

/** The keys and values start with `past` of earlier calls. */
function attend(
  [query, key, value]: Tensor[],
  past: number,
  [mask, bias]: (Tensor | undefined)[],
  { mask_filter_value, scale, unidirectional }: Attributes<typeof SHARED>,
): Tensor {
  const [[batch, , queries], keys] = [query.shape, key.shape[2]];
  const kept = mask && keptBy(mask, batch, keys);
  const terms = bias ? [bias] : [];
  if (kept && !kept.all().item()) terms.push(F.where(kept, 0, mask_filter_value).to(query.dtype));
  const causal = unidirectional && queries > 1;
  if (causal && past + queries !== keys) {
    throw new ShapeError(`unidirectional needs a new key for each of ${queries} queries, not ${keys - past}`);
  }
  const added = terms.length > 0 ? terms.reduce((sum, term) => sum.add(term)) : undefined;
  return joinHeads(F.scaledDotProductAttention(query, key, value, { mask: added, causal, scale: scale || undefined }));
}

/** The query, key and value as [batch, heads, tokens, size], from each way of packing them. */
function unpack(query: Tensor, key: Tensor | undefined, value: Tensor | undefined, heads: number): Tensor[] {
  const apart = (packed: Tensor) => packed.transpose(1, 2).unbind(3);
  if (!key) return apart(query);
  const rest = value ? [key, value].map((x) => (x.ndim === 4 ? x : splitHeads(x, heads))) : apart(key);
  return [splitHeads(query, heads), ...rest];
}

export const ATTENTION: Operators = {
  Attention: operator({
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor?', 'tensor?', 'tensor?', 'tensor?'],
    attributes: {
      ...SHARED,
      do_rotary: choice(0),
      past_present_share_buffer: choice(0),
      qkv_hidden_sizes: numbers(),
      rotary_embedding_dim: unused,
    },
    run([x, weights, bias, mask, past, scoreBias], attributes, { outputs }) {
      const { num_heads, qkv_hidden_sizes = weights.shape[1] / 3 } = attributes;
      const projected = F.linear(x, weights.transpose(0, 1), bias).split(qkv_hidden_sizes, 2);
      const [query, ...fresh] = projected.map((part) => splitHeads(part, num_heads));
      const present = past || outputs[1] ? F.cat([past ?? [], F.stack(fresh)].flat(), 3) : undefined;
      const operands = [query, ...(present?.unbind() ?? fresh)];
      return [attend(operands, past?.shape[3] ?? 0, [mask, scoreBias], attributes), present];
    },
  }),
  MultiHeadAttention: operator({
    since: 1,
    inputs: ['tensor', 'tensor?', 'tensor?', 'tensor?', 'tensor?', 'tensor?', 'tensor?', 'tensor?'],
    attributes: SHARED,
    run([query, key, value, bias, mask, scoreBias, ...pasts], attributes) {
      const heads = attributes.num_heads;
      const parts = unpack(query, key, value, heads);
      const widths = parts.map(({ shape }) => heads * shape[3]);
      // Keys and values that come by head are a cache, which has its bias already.
      const biases = bias?.split(widths).slice(0, key?.ndim === 4 ? 1 : 3) ?? [];
      const [queries, ...fresh] = parts.map((part, place) => biases[place]?.reshape([heads, 1, -1]).add(part) ?? part);
      const presents = fresh.map((part, place) => (pasts[place] ? F.cat([pasts[place], part], 2) : part));
      return [attend([queries, ...presents], pasts[0]?.shape[2] ?? 0, [mask, scoreBias], attributes), ...presents];
    },
    refuse: (_, { outputs }) => Boolean(outputs[3]) && 'with the output qk',
  }),
};
