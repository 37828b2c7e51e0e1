// The default domain's attention and rotary embedding.
import { type DType, F, ShapeError, Tensor } from '../../index.js';
import { show } from '../../support/values.js';
import { joinHeads, rotate, splitHeads } from './heads.js';
import { type Attributes, choice, dtype, flag, int, operator, type Operators, real } from './operator.js';

/** `x` as [batch, heads, tokens, headDim]. */
function withHeads(x: Tensor, heads: number | undefined, attribute: string): Tensor {
  if (x.ndim === 4) return x;
  if (x.ndim !== 3) throw new ShapeError(`${show(x.shape)} must have 3 or 4 axes`);
  const width = x.shape[2];
  if (!heads || width % heads !== 0) throw new ShapeError(`${attribute} must divide ${width}, and is ${show(heads)}`);
  return splitHeads(x, heads);
}

const counting = (start: number, length: number) => Tensor.arange(start, start + length, 1, { dtype: 'int32' });

/** `mask`, which also hides all that is not `visible`. */
function narrowed(mask: Tensor | undefined, visible: Tensor): Tensor {
  if (!mask) return visible;
  return mask.dtype === 'bool' ? F.logicalAnd(mask, visible) : F.where(visible, mask, -Infinity);
}

/** A mask that is too short hides the keys beyond it. */
function fitted(mask: Tensor, keys: number, type: DType, opset: number): Tensor {
  const typed = mask.dtype === 'bool' ? mask : mask.to(type);
  const length = mask.shape.at(-1) ?? keys;
  if (length >= keys || (length === 1 && opset < 24)) return typed;
  const hidden = mask.dtype === 'bool' ? 0 : -Infinity;
  return F.cat([typed, Tensor.full([...mask.shape.slice(0, -1), keys - length], hidden, { dtype: typed.dtype })], -1);
}

const SETTINGS = {
  is_causal: flag(false),
  q_num_heads: int(),
  kv_num_heads: int(),
  qk_matmul_output_mode: choice(0, 1, 2, 3),
  scale: real(),
  softcap: real(0),
  softmax_precision: dtype(),
};

/** Attention that holds all scores: the result, and the scores at the stage that was asked for. */
function inStages([q, k, v]: Tensor[], mask: Tensor | undefined, settings: Attributes<typeof SETTINGS>): Tensor[] {
  const { scale = q.shape[3] ** -0.5, softcap, softmax_precision, qk_matmul_output_mode } = settings;
  const type = [q.dtype, softmax_precision].includes('float64') ? 'float64' : 'float32';
  const perQueryHead = (x: Tensor) => F.repeatInterleave(x.to(type), q.shape[1] / x.shape[1], 1);
  const products = F.matmul(q.to(type).mul(scale), perQueryHead(k).transpose(2, 3));
  const masked = !mask ? products : mask.dtype === 'bool' ? F.where(mask, products, -Infinity) : products.add(mask);
  const capped = softcap > 0 ? masked.div(softcap).tanh().mul(softcap) : masked;
  // The cap must not bring a hidden key back, and a query that sees none gives zeros.
  const isHidden = masked.eq(-Infinity);
  const weights = F.softmax(capped.maskedFill(isHidden, -Infinity)).maskedFill(isHidden, 0);
  return [F.matmul(weights, perQueryHead(v)), [products, masked, capped, weights][qk_matmul_output_mode]];
}

const attention = operator({
  since: 23,
  inputs: ['tensor', 'tensor', 'tensor', 'tensor?', 'tensor?', 'tensor?', 'tensor?'],
  attributes: SETTINGS,
  refuse: (_, { inputs }) => !inputs[4] !== !inputs[5] && 'with only one of past_key and past_value',
  run([query, key, value, given, pastKey, pastValue, lengths], settings, { outputs, opset }) {
    const q = withHeads(query, settings.q_num_heads, 'q_num_heads');
    const present = (past: Tensor | undefined, x: Tensor) => {
      const fresh = withHeads(x, settings.kv_num_heads, 'kv_num_heads');
      return past ? F.cat([past, fresh], 2) : fresh;
    };
    const [k, v] = [present(pastKey, key), present(pastValue, value)];
    const [queries, keys, past] = [q.shape[2], k.shape[2], pastKey?.shape[2] ?? 0];
    const isFused = !outputs[3] && !(settings.softcap > 0) && settings.softmax_precision !== 'float64';
    // ONNX lines up the first query with the first new key, and the kernel the last with the last.
    const causal = settings.is_causal && isFused && past + queries === keys;

    let mask = given && fitted(given, keys, q.dtype, opset);
    if (settings.is_causal && !causal)
      mask = narrowed(mask, counting(0, keys).le(counting(past, queries).unsqueeze(1)));
    if (lengths) mask = narrowed(mask, counting(0, keys).lt(lengths.reshape([lengths.size, 1, 1, 1])));

    const [y, scores] = isFused
      ? [F.scaledDotProductAttention(q, k, v.to(q.dtype), { mask, causal, scale: settings.scale })]
      : inStages([q, k, v], mask, settings);
    return [(query.ndim === 3 ? joinHeads(y) : y).to(q.dtype), k, v, outputs[3] ? scores.to(q.dtype) : undefined];
  },
});

export const ATTENTION: Operators = {
  Attention: attention,
  RotaryEmbedding: operator({
    since: 23,
    inputs: ['tensor', 'tensor', 'tensor', 'tensor?'],
    attributes: { interleaved: flag(false), num_heads: int(), rotary_embedding_dim: int(0) },
    run([input, cosines, sines, positions], { interleaved, num_heads, rotary_embedding_dim }) {
      const x = withHeads(input, num_heads, 'num_heads');
      const width = rotary_embedding_dim || x.shape[3];
      const [cos, sin] = [cosines, sines].map((table) =>
        (positions ? F.embedding(positions, table) : table).unsqueeze(-3),
      );
      if (2 * cos.shape[cos.ndim - 1] !== width) {
        throw new ShapeError(`the caches, of ${show(cosines.shape)}, must end in half of ${width}`);
      }
      const y = rotate(x, cos, sin, interleaved);
      return input.ndim === 3 ? joinHeads(y) : y;
    },
  }),
};
