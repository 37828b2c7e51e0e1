// BERT: learned positions, and a layer norm after each part of a block.
import type { Config } from '../config.js';
import type { EncoderSpec } from '../text/encoder.js';
import type { WeightLayout } from '../weights.js';
import type { EncoderFamily } from './family.js';

/** Takes the encoder out of a checkpoint with any head. The oldest checkpoints call a norm's parts gamma and beta. */
const LAYOUT: WeightLayout = {
  rename(stored) {
    const name = stored
      .replace(/^bert\./, '')
      .replace(/\.gamma$/, '.weight')
      .replace(/\.beta$/, '.bias');
    return /^(embeddings|encoder)\./.test(name) && !name.endsWith('_ids') ? name : undefined;
  },
  staysFloat: (name) => /^embeddings\.(position|token_type)_/.test(name),
};

function fromConfig(config: Config): EncoderSpec {
  config.expect({ position_embedding_type: 'absolute', is_decoder: false, is_causal: false });
  const spec = {
    vocabulary: config.count('vocab_size'),
    positions: config.count('max_position_embeddings', 512),
    width: config.count('hidden_size'),
    inner: config.count('intermediate_size'),
    layers: config.count('num_hidden_layers'),
    heads: config.count('num_attention_heads'),
    activation: config.activation('hidden_act', 'gelu'),
    eps: config.number('layer_norm_eps', 1e-12),
    layout: LAYOUT,
  };
  if (spec.width % spec.heads !== 0) throw config.unsupported('num_attention_heads', 'it must divide hidden_size');
  return spec;
}

export const bert: EncoderFamily = { tokenizerClass: 'BertTokenizer', fromConfig };
