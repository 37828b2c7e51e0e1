// GroupQueryAttention: a decoder's attention with its rotation and its cache, whose rows may differ in length.
import { F, ShapeError, Tensor } from '../../../index.js';
import { show } from '../../../support/values.js';
import { joinHeads, rotate, splitHeads } from '../heads.js';
import { type Attributes, choice, flag, int, operator, type Operators, real, required } from '../operator.js';
import { rowsAt } from './rotary.js';

const SETTINGS = {
  causal: choice(1),
  do_rotary: flag(false),
  k_quant_type: choice('NONE'),
  kv_cache_bit_width: choice(0),
  kv_num_heads: required(int()),
  local_window_size: int(-1),
  num_heads: required(int()),
  qk_output: choice(0),
  rotary_interleaved: flag(false),
  scale: real(0),
  sliding_window_cache: choice(0),
  smooth_softmax: int(0),
  softcap: real(0),
  v_quant_type: choice('NONE'),
};
type Settings = Attributes<typeof SETTINGS>;

/** What to add to the scores of queries that follow `past` keys, so that each sees only its window. */
function windowMask(queries: number, keys: number, past: number, window: number): Tensor {
  const hidden = Tensor.full([queries, keys], -Infinity);
  return window > 0 ? hidden.triu(past + 1).add(hidden.tril(past - window)) : hidden.triu(past + 1);
}

/** With all scores held, since a cap and a sink act between the two products. */
function attendInSteps(
  [query, key, value]: Tensor[],
  mask: Tensor,
  sinks: Tensor | undefined,
  { scale, softcap }: Settings,
) {
  const [[batch, heads, queries, size], [, groups, keys]] = [query.shape, key.shape];
  const byGroup = (x: Tensor) => x.reshape([batch, groups, (heads / groups) * queries, x.shape[3]]);
  const products = byGroup(query).matmul(key.mT).reshape([batch, heads, queries, keys]);
  const scaled = products.mul(scale || size ** -0.5);
  const scores = (softcap > 0 ? scaled.div(softcap).tanh().mul(softcap) : scaled).add(mask);
  const sink = sinks?.reshape([heads, 1, 1]).expand([batch, heads, queries, 1]);
  const weights = sink ? F.cat([scores, sink], 3).softmax().narrow(3, 0, keys) : scores.softmax();
  return byGroup(weights).matmul(value).reshape(query.shape);
}

function attend(
  operands: Tensor[],
  past: number,
  bias: Tensor | undefined,
  sinks: Tensor | undefined,
  settings: Settings,
) {
  const [query, key, value] = operands;
  const [queries, keys] = [query.shape[2], key.shape[2]];
  const window = settings.local_window_size < keys ? settings.local_window_size : 0;
  const isPlain = !sinks && settings.softcap <= 0;
  const causal = isPlain && window <= 0 && past + queries === keys;
  let mask = bias?.narrow(3, 0, keys);
  if (!causal) mask = F.add(windowMask(queries, keys, past, window).to(query.dtype), mask ?? 0);
  if (!isPlain) return attendInSteps(operands, mask!, sinks, settings);
  return F.scaledDotProductAttention(query, key, value, { mask, causal, scale: settings.scale || undefined });
}

/** The first `past` tokens of `cache`, then `fresh`, then zeros up to `length`. */
function extend(cache: Tensor | undefined, past: number, fresh: Tensor, length: number): Tensor {
  const joined = past > 0 ? F.cat([cache!.narrow(2, 0, past), fresh], 2) : fresh;
  return joined.shape[2] < length ? joined.pad([0, 0, 0, length - joined.shape[2]]) : joined;
}

export const GROUP_QUERY: Operators = {
  GroupQueryAttention: operator({
    since: 1,
    // prettier-ignore
    inputs: [
      'tensor', 'tensor?', 'tensor?', 'tensor?', 'tensor?', 'numbers', 'number', 'tensor?', 'tensor?', 'tensor?',
      'tensor?', 'tensor?',
    ],
    attributes: SETTINGS,
    run([query, key, value, pastKey, pastValue, lasts, total, cos, sin, positionIds, bias, headSink], settings) {
      const { num_heads: heads, kv_num_heads: groups } = settings;
      const [batch, tokens] = query.shape;
      const parts =
        key && value
          ? [splitHeads(query, heads), splitHeads(key, groups), splitHeads(value, groups)]
          : splitHeads(query, heads + 2 * groups).split([heads, groups, groups], 1);
      const isPrompt = tokens === total;
      const cached = pastKey?.shape[2] ?? 0;
      const fits = (last: number) =>
        last >= 0 && last < total && (isPrompt || (last + 1 >= tokens && last < cached + tokens));
      if (lasts.length !== batch || !lasts.every(fits)) {
        throw new ShapeError(
          `seqlens_k ${show(lasts)} does not fit ${cached} past and ${tokens} new of ${total} tokens`,
        );
      }
      const sinks = headSink ?? (settings.smooth_softmax === 1 ? Tensor.zeros([heads], query.dtype) : undefined);

      const runRows = (start: number, count: number) => {
        const rowsOf = (x?: Tensor) => (x && count < batch && x.shape[0] > 1 ? x.narrow(0, start, count) : x);
        const length = lasts[start] + 1;
        const past = isPrompt ? 0 : length - tokens;
        const own = parts.map((part) => rowsOf(part)!);
        if (settings.do_rotary) {
          const positions = (isPrompt ? positionIds?.flatten().get(0) : rowsOf(positionIds)) ?? past;
          const [cosines, sines] = [cos!, sin!].map((table) => rowsAt(table, positions, tokens));
          for (const place of [0, 1]) own[place] = rotate(own[place], cosines, sines, settings.rotary_interleaved);
        }
        const presents = [pastKey, pastValue].map((cache, place) =>
          extend(rowsOf(cache), past, own[place + 1], Math.max(total, cached)),
        );
        const operands = [own[0], ...presents.map((present) => present.narrow(2, 0, length))];
        return [joinHeads(attend(operands, past, rowsOf(bias), sinks, settings)), ...presents];
      };
      if (lasts.every((last) => last === lasts[0])) return runRows(0, batch);
      const rows = lasts.map((_, row) => runRows(row, 1));
      return rows[0].map((_, place) => F.cat(rows.map((results) => results[place])));
    },
    refuse: ({ do_rotary }, { inputs, outputs }) =>
      outputs[3] ? 'with the output qk' : do_rotary && !(inputs[7] && inputs[8]) && 'with do_rotary and no tables',
  }),
};
