// Llama: rotary positions, RMS norms, grouped keys and a gated feed-forward layer. Other families start from it.
import type { Config } from '../config.js';
import type { DecoderNames, DecoderSpec } from '../networks/decoder.js';
import { GGUF_LAYOUT, GGUF_NAMES, ggufSizes, headSizeOf, renamer } from './common.js';
import type { DecoderFamily, GgufHeader } from './family.js';
import { configRotary, ggufRotary } from './rotary-settings.js';

const NAMES: DecoderNames = {
  words: 'embed_tokens',
  head: 'lm_head',
  blocks: 'layers',
  attention: {
    normBefore: 'input_layernorm',
    projections: ['self_attn.q_proj', 'self_attn.k_proj', 'self_attn.v_proj'],
    merge: 'self_attn.o_proj',
  },
  feedForward: {
    normBefore: 'post_attention_layernorm',
    gate: 'mlp.gate_proj',
    up: 'mlp.up_proj',
    down: 'mlp.down_proj',
  },
  finalNorm: 'norm',
};

/** All but windows. `scaling` describes the rotation. */
export function llamaSpec(
  config: Config,
  scaling = config.section(config.has('rope_scaling') ? 'rope_scaling' : 'rope_parameters'),
): DecoderSpec {
  config.expect({ partial_rotary_factor: 1, rope_interleaved: false });
  const context = config.count('max_position_embeddings', 2048);
  const heads = config.count('num_attention_heads');
  const headSize = headSizeOf(config, 'hidden_size', 'num_attention_heads', 'head_dim');
  return {
    vocabulary: config.count('vocab_size'),
    context,
    width: config.count('hidden_size'),
    inner: config.count('intermediate_size'),
    layers: config.count('num_hidden_layers'),
    heads,
    keyHeads: config.count('num_key_value_heads', heads),
    headSize,
    causal: config.flag('is_causal', true),
    tied: config.flag('tie_word_embeddings', false),
    norm: 'rms',
    eps: config.number('rms_norm_eps', 1e-6),
    activation: config.activation('hidden_act', 'silu'),
    rotary: configRotary(scaling, { base: config.number('rope_theta', 10000), headSize, context }),
    dropouts: { attention: config.chance('attention_dropout', 0) },
    names: NAMES,
    layout: { rename: renamer(/^model\./, /\.inv_freq$/) },
  };
}

/** `interleaved` says whether the converter has made the two parts of each rotary pair neighbours. */
export function llamaGgufSpec(header: GgufHeader, { interleaved }: { interleaved: boolean }): DecoderSpec {
  const sizes = ggufSizes(header);
  return {
    ...sizes,
    norm: 'rms',
    eps: header.metadata.number(header.key('attention.layer_norm_rms_epsilon')),
    activation: 'silu',
    rotary: ggufRotary(header, sizes.headSize, interleaved),
    names: GGUF_NAMES,
    layout: GGUF_LAYOUT,
  };
}

export const llama: DecoderFamily = {
  architecture: 'llama',
  fromConfig(config) {
    config.expect({ sliding_window: null });
    return llamaSpec(config);
  },
  fromGguf(header) {
    header.metadata.expect({ [header.key('attention.sliding_window')]: null });
    return llamaGgufSpec(header, { interleaved: true });
  },
};
