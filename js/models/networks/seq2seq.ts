// The forward passes of a model whose decoder reads what its encoder made of a text.
import { F, scope, type Tensor } from '../../index.js';
import type { Memory } from '../blocks/attention.js';
import { buildRelativeBias, type RelativeSpec } from '../blocks/relative-positions.js';
import { buildStack, type Pass, type StackNames, type StackSpec } from '../blocks/stack.js';
import type { Matrix, WeightLayout } from '../weights/layout.js';
import type { Weights } from '../weights/weights.js';

/** The encoder or the decoder. */
export interface Seq2SeqSide extends StackSpec {
  /** The chance of dropout after the final norm. */
  outputDropout: number;
  /** A file may repeat the shared table of words under `words`, or hold it only there. */
  names: StackNames & { words: string; relativeBias: string };
}

export interface Seq2SeqSpec {
  vocabulary: number;
  encoder: Seq2SeqSide;
  decoder: Seq2SeqSide;
  relative: RelativeSpec;
  /** Multiplies the head's input. */
  outputScale?: number;
  names: { words: string; head: string };
  layout: WeightLayout;
}

/** Call each in a scope. Ids are [batch, tokens], and the mask of the encoder's is bool, of [batch, 1, 1, tokens]. */
export interface Seq2Seq {
  /** Gives what each of the decoder's layers reads of these ids. */
  encode(ids: Tensor, mask?: Tensor): Memory[];
  /** Gives logits. */
  decode(ids: Tensor, pass: Pass): Tensor;
}

function buildSide(weights: Weights, side: Seq2SeqSide, relative: RelativeSpec, shared: Matrix) {
  const ownName = `${side.names.words}.weight`;
  weights.dropIfCopy(ownName, shared);
  const words = weights.has(ownName) ? weights.matrix(ownName, shared.shape) : shared;
  const biasOf = buildRelativeBias(weights, side.names.relativeBias, relative, side);
  const stack = buildStack(weights, side);
  function run(ids: Tensor, pass: Pass): Tensor {
    const tokens = ids.shape[1];
    const bias = biasOf(tokens, tokens + (pass.cache?.length ?? 0));
    const mask = pass.mask ? F.where(pass.mask, bias, -Infinity) : bias;
    const embedded = scope(() => weights.dropout(weights.lookUp(ids, words), side.dropouts?.embeddings));
    return weights.dropout(stack.run(embedded, { ...pass, mask }), side.outputDropout);
  }
  return { run, remember: stack.remember };
}

export function buildSeq2Seq(spec: Seq2SeqSpec, weights: Weights): Seq2Seq {
  const { names, outputScale } = spec;
  const sides = [spec.encoder, spec.decoder];
  const stored = [names, ...sides.map((side) => side.names)].find(({ words }) => weights.has(`${words}.weight`));
  const shape = [spec.vocabulary, spec.decoder.width];
  const { words, head } = weights.wordsAndHead({ ...names, words: (stored ?? names).words }, shape, true);
  const [encoder, decoder] = sides.map((side) => buildSide(weights, side, spec.relative, words));
  return {
    encode: (ids, mask) => decoder.remember(scope(() => encoder.run(ids, { mask }))),
    decode(ids, pass) {
      const hidden = decoder.run(ids, pass);
      return head(outputScale ? hidden.mul(outputScale) : hidden);
    },
  };
}
