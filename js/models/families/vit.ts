// ViT: patches of a picture as tokens, behind a class token, and a layer norm before each part of a block.
import type { Config } from '../config.js';
import { sizeOf } from '../images/processors.js';
import type { PatchSpec } from '../networks/patches.js';
import { headSizeOf } from './common.js';
import type { VisionFamily } from './family.js';

function fromConfig(config: Config): PatchSpec {
  const heads = config.count('num_attention_heads');
  const hidden = config.chance('hidden_dropout_prob', 0);
  const attention = config.chance('attention_probs_dropout_prob', 0);
  return {
    channels: config.count('num_channels', 3),
    image: sizeOf(config, 'image_size', 224),
    patch: sizeOf(config, 'patch_size', 16),
    stretches: false,
    classifiesMean: false,
    pooler: {
      width: config.count('pooler_output_size', config.count('hidden_size')),
      activation: config.activation('pooler_act', 'tanh'),
    },
    width: config.count('hidden_size'),
    inner: config.count('intermediate_size', 3072),
    layers: config.count('num_hidden_layers'),
    heads,
    keyHeads: heads,
    headSize: headSizeOf(config, 'hidden_size', 'num_attention_heads', 'head_dim'),
    causal: false,
    activation: config.activation('hidden_act', 'gelu'),
    norm: 'layer',
    eps: config.number('layer_norm_eps', 1e-12),
    dropouts: { embeddings: hidden, attention, afterAttention: hidden, afterFeedForward: hidden },
    names: {
      blocks: 'encoder.layer',
      attention: {
        normBefore: 'layernorm_before',
        projections: ['attention.attention.query', 'attention.attention.key', 'attention.attention.value'],
        merge: 'attention.output.dense',
      },
      feedForward: { normBefore: 'layernorm_after', up: 'intermediate.dense', down: 'output.dense' },
      finalNorm: 'layernorm',
    },
  };
}

export const vit: VisionFamily = { prefix: 'vit', processor: 'ViT', fromConfig };
