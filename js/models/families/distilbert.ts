// DistilBERT: BERT's blocks under other names, with no segments and no pooler.
import type { Config } from '../config.js';
import type { EncoderSpec } from '../networks/encoder.js';
import { headSizeOf } from './common.js';
import type { EncoderFamily } from './family.js';

function fromConfig(config: Config): EncoderSpec {
  config.expect({ is_decoder: false, is_causal: false });
  // transformers takes BERT's names for these too.
  const keyOf = (common: string, own: string) => (config.has(common) ? common : own);
  const [widthKey, headsKey] = [keyOf('hidden_size', 'dim'), keyOf('num_attention_heads', 'n_heads')];
  const heads = config.count(headsKey);
  const dropout = config.chance('dropout', 0.1);
  const activation = config.activation('activation', 'gelu');
  return {
    prefix: 'distilbert',
    hasSegments: false,
    vocabulary: config.count('vocab_size'),
    positions: config.count('max_position_embeddings', 512),
    sinusoidal: config.flag('sinusoidal_pos_embds', false),
    width: config.count(widthKey),
    inner: config.count('hidden_dim'),
    layers: config.count(keyOf('num_hidden_layers', 'n_layers')),
    heads,
    keyHeads: heads,
    headSize: headSizeOf(config, widthKey, headsKey),
    causal: false,
    activation,
    norm: 'layer',
    eps: 1e-12,
    dropouts: { embeddings: dropout, attention: config.chance('attention_dropout', 0.1), afterFeedForward: dropout },
    names: {
      blocks: 'transformer.layer',
      attention: {
        projections: ['attention.q_lin', 'attention.k_lin', 'attention.v_lin'],
        merge: 'attention.out_lin',
        normOfSum: 'sa_layer_norm',
      },
      feedForward: { up: 'ffn.lin1', down: 'ffn.lin2', normOfSum: 'output_layer_norm' },
    },
    taskHeads: {
      sequence: {
        dense: 'pre_classifier',
        activation: 'relu',
        output: 'classifier',
        dropouts: [0, config.chance('seq_classif_dropout', 0.2)],
      },
      tokenDropout: dropout,
      answerDropout: config.chance('qa_dropout', 0.1),
      words: { dense: 'vocab_transform', activation, norm: 'vocab_layer_norm', decoder: 'vocab_projector' },
    },
  };
}

export const distilbert: EncoderFamily = { fromConfig };
