import { type Activation, F, scope, type Tensor } from '../../index.js';
import { throughLayers } from '../model.js';
import type { WeightLayout, Weights } from '../weights.js';
import { mergeHeads, projectHeads } from './transformer.js';

/** All that tells one encoder from another. */
export interface EncoderSpec {
  vocabulary: number;
  positions: number;
  width: number;
  inner: number;
  layers: number;
  heads: number;
  activation: Activation;
  eps: number;
  /** Gives each tensor the name that it has in BERT. */
  layout: WeightLayout;
}

/** BERT's forward pass, from ids of [batch, tokens] to [batch, tokens, width]. `mask` is [batch, 1, 1, tokens]. */
export type Encoder = (ids: Tensor, mask?: Tensor) => Tensor;

export function buildEncoder(spec: EncoderSpec, weights: Weights): Encoder {
  const { width, inner, heads, activation, eps } = spec;
  const norm = (name: string) => ({
    weight: weights.tensor(`${name}.LayerNorm.weight`, [width]),
    bias: weights.tensor(`${name}.LayerNorm.bias`, [width]),
    eps,
  });

  const words = weights.matrix('embeddings.word_embeddings.weight', [spec.vocabulary, width]);
  const places = weights.tensor('embeddings.position_embeddings.weight', [spec.positions, width]);
  const segments = weights.tensor('embeddings.token_type_embeddings.weight', [-1, width]);
  // A single text is all of segment 0, so that row can be added once.
  const positions = weights.derive([places, segments], () => places.add(segments.index(0)));
  const embeddingNorm = norm('embeddings');
  const layers = Array.from({ length: spec.layers }, (_, index) => {
    const name = `encoder.layer.${index}`;
    const projections = ['query', 'key', 'value'].map((part) =>
      weights.linear(`${name}.attention.self.${part}`, width, width),
    );
    return {
      projections: weights.join(projections),
      merge: weights.linear(`${name}.attention.output.dense`, width, width),
      attentionNorm: norm(`${name}.attention.output`),
      up: weights.linear(`${name}.intermediate.dense`, inner, width),
      down: weights.linear(`${name}.output.dense`, width, inner),
      outputNorm: norm(`${name}.output`),
    };
  });

  return (ids, mask) => {
    const embedded = scope(() => {
      const sum = F.embedding(ids, words)
        .to('float32')
        .add(positions.narrow(0, 0, ids.shape[1]));
      return F.layerNorm(sum, [width], embeddingNorm);
    });
    return throughLayers(embedded, layers, (x, { projections, merge, attentionNorm, up, down, outputNorm }) => {
      const attended = scope(() => {
        const [q, k, v] = projectHeads(x, projections, width / heads).split(heads, 1);
        const context = mergeHeads(F.scaledDotProductAttention(q, k, v, { mask }));
        return F.layerNorm(F.linear(context, merge.weight, merge.bias, { residual: x }), [width], attentionNorm);
      });
      const expanded = F.linear(attended, up.weight, up.bias, { activation });
      return F.layerNorm(F.linear(expanded, down.weight, down.bias, { residual: attended }), [width], outputNorm);
    });
  };
}
