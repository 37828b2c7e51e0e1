import { type Activation, F, scope, Tensor } from '../../index.js';
import { throughLayers } from '../model.js';
import type { WeightLayout, Weights } from '../weights.js';
import type { CacheShape, KeyValueCache } from './key-value-cache.js';
import { mergeHeads, projectHeads } from './transformer.js';

/** What a file calls each layer, without `.weight` and `.bias`. From `attentionNorm` on, within a block. */
export interface DecoderNames {
  words: string;
  /** Only with learned positions. */
  positions?: string;
  finalNorm: string;
  head: string;
  blockPrefix: string;
  attentionNorm: string;
  /** Queries, keys and values, in one layer or in three. */
  projections: string[];
  merge: string;
  feedForwardNorm: string;
  gate?: string;
  up: string;
  down: string;
}

export interface RotarySpec {
  base: number;
  interleaved: boolean;
  /** Each frequency is divided by its entry. A string names the tensor that holds them. */
  divisors?: number[] | string;
}

/** All that tells one decoder-only transformer from another. */
export interface DecoderSpec extends CacheShape {
  vocabulary: number;
  context: number;
  width: number;
  inner: number;
  heads: number;
  /** If false, each token also attends to the later ones of its call. */
  causal: boolean;
  /** Whether the head and the embeddings are one matrix, unless the file holds two that differ. */
  tied: boolean;
  norm: 'layer' | 'rms';
  eps: number;
  activation: Activation;
  rotary?: RotarySpec;
  names: DecoderNames;
  layout: WeightLayout;
}

/** From ids of [batch, tokens] to the logits of every position, or of the last one alone. */
export type Decoder = (ids: Tensor, cache: KeyValueCache | undefined, lastOnly: boolean) => Tensor;

export const rotaryFrequencies = (base: number, headSize: number): number[] =>
  Array.from({ length: headSize / 2 }, (_, pair) => base ** ((-2 * pair) / headSize));

function rotaryOptions({ base, interleaved, divisors }: RotarySpec, headSize: number, weights: Weights) {
  if (!divisors) return { base, interleaved };
  const scales = Array.isArray(divisors) ? divisors : weights.tensor(divisors, [headSize / 2]).toArray();
  const scaled = rotaryFrequencies(base, headSize).map((frequency, pair) => frequency / scales[pair]);
  return { interleaved, frequencies: weights.derive([], () => Tensor.from(scaled)) };
}

/** The file's layout, with a tied head marked as a likely copy. */
export const decoderLayout = ({ layout, tied, names }: DecoderSpec): WeightLayout =>
  tied ? { ...layout, likelyCopy: `${names.head}.weight` } : layout;

function wordsAndHead({ names, tied, vocabulary, width }: DecoderSpec, weights: Weights) {
  const [wordsName, headName] = [`${names.words}.weight`, `${names.head}.weight`];
  // Of a tied pair, a file may hold either one.
  const onlyHead = tied && !weights.has(wordsName) && weights.has(headName);
  const words = weights.matrix(onlyHead ? headName : wordsName, [vocabulary, width]);
  if (tied) weights.dropIfCopy(headName, words);
  const shared = tied && !weights.has(headName);
  return { words, head: shared ? { weight: words, bias: null } : weights.linear(names.head, vocabulary, width) };
}

export function buildDecoder(spec: DecoderSpec, weights: Weights): Decoder {
  const { width, inner, heads, keyHeads, headSize, activation, eps, causal, names } = spec;
  const norm = (name: string): ((x: Tensor) => Tensor) => {
    const weight = weights.tensor(`${name}.weight`, [width]);
    if (spec.norm === 'rms') return (x) => F.rmsNorm(x, [width], { weight, eps });
    const bias = weights.tensor(`${name}.bias`, [width]);
    return (x) => F.layerNorm(x, [width], { weight, bias, eps });
  };

  const { words, head } = wordsAndHead(spec, weights);
  const positions = names.positions ? weights.tensor(`${names.positions}.weight`, [spec.context, width]) : undefined;
  const rotary = spec.rotary && rotaryOptions(spec.rotary, headSize, weights);
  const headCounts = names.projections.length === 1 ? [heads + 2 * keyHeads] : [heads, keyHeads, keyHeads];
  const blocks = Array.from({ length: spec.layers }, (_, index) => {
    const prefix = `${names.blockPrefix}.${index}.`;
    const linear = (name: string, outputs: number, inputs: number) => weights.linear(prefix + name, outputs, inputs);
    return {
      attentionNorm: norm(prefix + names.attentionNorm),
      projections: weights.join(names.projections.map((name, at) => linear(name, headCounts[at] * headSize, width))),
      merge: linear(names.merge, width, heads * headSize),
      feedForwardNorm: norm(prefix + names.feedForwardNorm),
      // Kept apart from `up`: on its own it takes its activation in the same pass.
      gate: names.gate ? linear(names.gate, inner, width) : undefined,
      up: linear(names.up, inner, width),
      down: linear(names.down, width, inner),
    };
  });
  const finalNorm = norm(names.finalNorm);
  type Block = (typeof blocks)[number];

  function attend(x: Tensor, { attentionNorm, projections, merge }: Block, index: number, cache?: KeyValueCache) {
    const all = projectHeads(attentionNorm(x), projections, headSize);
    // Queries and keys lie side by side, so one call rotates both.
    const placed = rotary ? F.rope(all.narrow(1, 0, heads + keyHeads), { ...rotary, offset: cache?.length ?? 0 }) : all;
    const fresh = [placed.narrow(1, heads, keyHeads), all.narrow(1, heads + keyHeads, keyHeads)];
    const [keys, values] = cache ? cache.append(index, fresh) : fresh;
    const context = F.scaledDotProductAttention(placed.narrow(1, 0, heads), keys, values, { causal });
    return F.linear(mergeHeads(context), merge.weight, merge.bias, { residual: x });
  }

  function feedForward(x: Tensor, { feedForwardNorm, gate, up, down }: Block) {
    const normal = feedForwardNorm(x);
    const hidden = gate
      ? F.linear(normal, gate.weight, gate.bias, { activation }).mul(F.linear(normal, up.weight, up.bias))
      : F.linear(normal, up.weight, up.bias, { activation });
    return F.linear(hidden, down.weight, down.bias, { residual: x });
  }

  return (ids, cache, lastOnly) => {
    const tokens = ids.shape[1];
    const embedded = scope(() => {
      const x = F.embedding(ids, words).to('float32');
      return positions ? x.add(positions.narrow(0, cache?.length ?? 0, tokens)) : x;
    });
    const hidden = throughLayers(embedded, blocks, (x, block, index) =>
      feedForward(attend(x, block, index, cache), block),
    );
    return F.linear(finalNorm(lastOnly ? hidden.narrow(1, tokens - 1, 1) : hidden), head.weight, head.bias);
  };
}
