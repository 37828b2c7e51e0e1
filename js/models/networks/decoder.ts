import { scope, type Tensor } from '../../index.js';
import type { KeyValueCache } from '../blocks/key-value-cache.js';
import { buildStack, type StackNames, type StackSpec } from '../blocks/stack.js';
import type { WeightLayout } from '../weights/layout.js';
import type { Weights } from '../weights/weights.js';

export interface DecoderNames extends StackNames {
  words: string;
  /** Only with learned positions. */
  positions?: string;
  head: string;
}

/** All that tells one decoder-only transformer from another. */
export interface DecoderSpec extends StackSpec {
  vocabulary: number;
  context: number;
  /** Whether the head and the embeddings are one matrix, unless the file holds two that differ. */
  tied: boolean;
  /** Multiplies the embeddings. */
  wordScale?: number;
  /** The logits are bent by a tanh, so that none passes this. */
  logitCap?: number;
  names: DecoderNames;
  layout: WeightLayout;
}

/** From ids of [batch, tokens] to the logits of every position, or of the last one alone. */
export type Decoder = (ids: Tensor, cache: KeyValueCache | undefined, lastOnly: boolean) => Tensor;

/** The file's layout, with a tied head marked as a likely copy. */
export const decoderLayout = ({ layout, tied, names }: DecoderSpec): WeightLayout =>
  tied ? { ...layout, likelyCopy: `${names.head}.weight` } : layout;

export function buildDecoder(spec: DecoderSpec, weights: Weights): Decoder {
  const { width, names, wordScale, logitCap } = spec;
  const { words, head } = weights.wordsAndHead(names, [spec.vocabulary, width], spec.tied);
  const positions = names.positions ? weights.tensor(`${names.positions}.weight`, [spec.context, width]) : undefined;
  const stack = buildStack(weights, spec);
  return (ids, cache, lastOnly) => {
    const embedded = scope(() => {
      const rows = weights.lookUp(ids, words);
      const x = wordScale ? rows.mul(wordScale) : rows;
      const placed = positions ? x.add(positions.narrow(0, cache?.length ?? 0, ids.shape[1])) : x;
      return weights.dropout(placed, spec.dropouts?.embeddings);
    });
    const logits = head(stack.run(embedded, { cache, lastOnly }));
    return logitCap ? logits.div(logitCap).tanh().mul(logitCap) : logits;
  };
}
