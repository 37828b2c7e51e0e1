import { type Activation, F, scope, Tensor } from '../../index.js';
import { buildNorm } from '../blocks/norm.js';
import { buildRelativeBias, type RelativeSpec } from '../blocks/relative-positions.js';
import { buildStack, type StackSpec } from '../blocks/stack.js';
import type { Matrix } from '../weights/layout.js';
import type { Weights } from '../weights/weights.js';

/** A family's heads, by their layers' names and their chances of dropout. */
export interface HeadSpecs {
  /** The first token goes through `dense` and `output`. There is dropout before each. */
  sequence: { dense: string; activation: Activation; output: string; dropouts: [number, number] };
  tokenDropout: number;
  answerDropout?: number;
  /** `bias` is a second name for the bias of `decoder`. */
  words: { dense: string; activation: Activation; norm: string; decoder: string; bias?: string };
}

/** All that tells one encoder from another. */
export interface EncoderSpec extends StackSpec {
  /** transformers' `base_model_prefix`. */
  prefix: string;
  vocabulary: number;
  /** The rows of the table of positions. */
  positions: number;
  /** If there is one, positions count the ids that are not this one, and begin after it. */
  padId?: number;
  /** Whether a table of positions that the file lacks is made of sines and cosines. */
  sinusoidal?: boolean;
  /** Whether it has a table of segments, for `typeIds`. */
  hasSegments: boolean;
  relative?: RelativeSpec;
  taskHeads: HeadSpecs;
}

export const WORDS = 'embeddings.word_embeddings';
const POSITIONS = 'embeddings.position_embeddings.weight';
/** Added to a score, it leaves the key no weight. */
const HIDDEN_SCORE = -1e30;

/** Whether a parameter is the base model's in transformers, and not a head's. */
export const isOfEncoder = (name: string): boolean => /^(embeddings|encoder|transformer|pooler)\./.test(name);

/** The most tokens in a row. */
export const roomOf = ({ positions, padId = -1 }: EncoderSpec): number => positions - padId - 1;

export interface Encoder {
  /** From [batch, tokens], which is the shape of all three, to [batch, tokens, width]. `mask` is bool. */
  run(ids: Tensor, mask?: Tensor, typeIds?: Tensor): Tensor;
  /** How many segments it tells apart. */
  segments: number;
}

const sinusoids = (positions: number, width: number) =>
  Tensor.init([positions, width], ([position, at]) =>
    (at % 2 ? Math.cos : Math.sin)(position / 10000 ** ((at - (at % 2)) / width)),
  );

export function buildEncoder(spec: EncoderSpec, weights: Weights, words: Matrix): Encoder {
  const { width, padId } = spec;
  if (spec.sinusoidal && !weights.has(POSITIONS)) weights.addFresh(POSITIONS, () => sinusoids(spec.positions, width));
  const positions = weights.tensor(POSITIONS, [spec.positions, width]);
  const segments = spec.hasSegments && weights.tensor('embeddings.token_type_embeddings.weight', [-1, width]);
  const norm = buildNorm(weights, spec, 'embeddings.LayerNorm', width);
  const biasOf = spec.relative && buildRelativeBias(weights, 'encoder.relative_attention_bias', spec.relative, spec);
  const stack = buildStack(weights, spec);

  function placesOf(ids: Tensor): Tensor {
    if (padId === undefined) return positions.narrow(0, 0, ids.shape[1]);
    const isToken = ids.ne(padId).to('int32');
    return weights.lookUp(isToken.cumsum(1).mul(isToken).add(padId), positions);
  }

  function embed(ids: Tensor, typeIds?: Tensor): Tensor {
    let x = weights.lookUp(ids, words);
    if (segments) x = x.add(typeIds ? F.embedding(typeIds, segments) : segments.index(0));
    return weights.dropout(norm(x.add(placesOf(ids))), spec.dropouts?.embeddings);
  }

  function attentionMask(tokens: number, mask?: Tensor): Tensor | undefined {
    const keys = mask?.index(':', null, null);
    if (!biasOf) return keys;
    return scope(() => {
      const bias = biasOf(tokens, tokens).contiguous();
      return keys ? bias.add(keys.logicalNot().to('float32').mul(HIDDEN_SCORE)) : bias;
    });
  }

  return {
    run(ids, mask, typeIds) {
      const embedded = scope(() => embed(ids, typeIds));
      return stack.run(embedded, { mask: attentionMask(ids.shape[1], mask) });
    },
    segments: segments ? segments.shape[0] : 0,
  };
}
