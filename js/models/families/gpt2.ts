// GPT-2: learned positions, layer norms, and one projection for queries, keys and values.
import type { Config } from '../config.js';
import type { DecoderSpec } from '../networks/decoder.js';
import { GGUF_LAYOUT, GGUF_NAMES, ggufSizes, headSizeOf, renamer } from './common.js';
import type { DecoderFamily, GgufHeader } from './family.js';

function fromConfig(config: Config): DecoderSpec {
  config.expect({ scale_attn_weights: true, scale_attn_by_inverse_layer_idx: false, add_cross_attention: false });
  return {
    vocabulary: config.count('vocab_size'),
    context: config.count('n_positions'),
    width: config.count('n_embd'),
    inner: config.count('n_inner', 4 * config.count('n_embd')),
    layers: config.count('n_layer'),
    heads: config.count('n_head'),
    keyHeads: config.count('n_head'),
    headSize: headSizeOf(config, 'n_embd', 'n_head'),
    causal: config.flag('is_causal', true),
    tied: config.flag('tie_word_embeddings', true),
    norm: 'layer',
    eps: config.number('layer_norm_epsilon', 1e-5),
    activation: config.activation('activation_function', 'gelu_new'),
    dropouts: {
      embeddings: config.chance('embd_pdrop', 0.1),
      attention: config.chance('attn_pdrop', 0.1),
      afterAttention: config.chance('resid_pdrop', 0.1),
      afterFeedForward: config.chance('resid_pdrop', 0.1),
    },
    names: {
      words: 'wte',
      positions: 'wpe',
      head: 'lm_head',
      blocks: 'h',
      attention: { normBefore: 'ln_1', projections: ['attn.c_attn'], merge: 'attn.c_proj' },
      feedForward: { normBefore: 'ln_2', up: 'mlp.c_fc', down: 'mlp.c_proj' },
      finalNorm: 'ln_f',
    },
    layout: {
      rename: renamer(/^transformer\./, /\.attn\.(masked_)?bias$/),
      staysFloat: (name) => name === 'wpe.weight',
      isTransposed: (name) => name.includes('.c_'),
    },
  };
}

function fromGguf(header: GgufHeader): DecoderSpec {
  const { metadata, key } = header;
  metadata.expect({ [key('attention.sliding_window')]: null });
  return {
    ...ggufSizes(header),
    norm: 'layer',
    eps: metadata.number(key('attention.layer_norm_epsilon')),
    activation: 'geluTanh',
    names: {
      ...GGUF_NAMES,
      positions: 'position_embd',
      attention: { ...GGUF_NAMES.attention, projections: ['attn_qkv'] },
      feedForward: { ...GGUF_NAMES.feedForward, gate: undefined },
    },
    layout: GGUF_LAYOUT,
  };
}

export const gpt2: DecoderFamily = { architecture: 'gpt2', fromConfig, fromGguf };
