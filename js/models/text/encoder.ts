import { F, scope, type Tensor } from '../../index.js';
import { buildNorm } from '../blocks/norm.js';
import { buildStack, type StackSpec } from '../blocks/stack.js';
import type { WeightLayout } from '../weights/layout.js';
import type { Weights } from '../weights/weights.js';

/** All that tells one encoder from another. */
export interface EncoderSpec extends StackSpec {
  vocabulary: number;
  positions: number;
  layout: WeightLayout;
}

/** BERT's forward pass, from ids of [batch, tokens] to [batch, tokens, width]. `mask` is [batch, 1, 1, tokens]. */
export type Encoder = (ids: Tensor, mask?: Tensor) => Tensor;

export function buildEncoder(spec: EncoderSpec, weights: Weights): Encoder {
  const { width } = spec;
  const words = weights.matrix('embeddings.word_embeddings.weight', [spec.vocabulary, width]);
  const positions = weights.tensor('embeddings.position_embeddings.weight', [spec.positions, width]);
  const segments = weights.tensor('embeddings.token_type_embeddings.weight', [-1, width]);
  const norm = buildNorm(weights, spec, 'embeddings.LayerNorm', width);
  const stack = buildStack(weights, spec);
  return (ids, mask) => {
    const embedded = scope(() => {
      const x = F.embedding(ids, words).to('float32').add(segments.index(0));
      return weights.dropout(norm(x.add(positions.narrow(0, 0, ids.shape[1]))), spec.dropouts?.embeddings);
    });
    return stack.run(embedded, { mask });
  };
}
