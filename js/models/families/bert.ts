// BERT: learned positions, and a layer norm after each part of a block.
import type { Config } from '../config.js';
import type { EncoderSpec } from '../networks/encoder.js';
import { headSizeOf } from './common.js';
import type { EncoderFamily } from './family.js';

function fromConfig(config: Config): EncoderSpec {
  config.expect({ position_embedding_type: 'absolute', is_decoder: false, is_causal: false });
  const heads = config.count('num_attention_heads');
  const hidden = config.chance('hidden_dropout_prob', 0.1);
  const attention = config.chance('attention_probs_dropout_prob', 0.1);
  const classifier = config.chance('classifier_dropout', hidden);
  const activation = config.activation('hidden_act', 'gelu');
  return {
    prefix: 'bert',
    hasSegments: true,
    vocabulary: config.count('vocab_size'),
    positions: config.count('max_position_embeddings', 512),
    width: config.count('hidden_size'),
    inner: config.count('intermediate_size'),
    layers: config.count('num_hidden_layers'),
    heads,
    keyHeads: heads,
    headSize: headSizeOf(config, 'hidden_size', 'num_attention_heads'),
    causal: false,
    activation,
    norm: 'layer',
    eps: config.number('layer_norm_eps', 1e-12),
    dropouts: { embeddings: hidden, attention, afterAttention: hidden, afterFeedForward: hidden },
    names: {
      blocks: 'encoder.layer',
      attention: {
        projections: ['attention.self.query', 'attention.self.key', 'attention.self.value'],
        merge: 'attention.output.dense',
        normOfSum: 'attention.output.LayerNorm',
      },
      feedForward: { up: 'intermediate.dense', down: 'output.dense', normOfSum: 'output.LayerNorm' },
    },
    taskHeads: {
      sequence: { dense: 'pooler.dense', activation: 'tanh', output: 'classifier', dropouts: [0, classifier] },
      tokenDropout: classifier,
      words: {
        dense: 'cls.predictions.transform.dense',
        activation,
        norm: 'cls.predictions.transform.LayerNorm',
        decoder: 'cls.predictions.decoder',
        bias: 'cls.predictions.bias',
      },
    },
  };
}

export const bert: EncoderFamily = { fromConfig };
