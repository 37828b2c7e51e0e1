// Llama: rotary positions, RMS norms, grouped keys and a gated feed-forward layer.
import { choice } from '../../support/kinds.js';
import { rotaryFrequencies, type RotarySpec } from '../blocks/rotary.js';
import type { Config } from '../config.js';
import type { DecoderSpec } from '../text/decoder.js';
import { GGUF_LAYOUT, GGUF_NAMES, ggufSizes, headSizeOf, renamer } from './common.js';
import type { DecoderFamily, GgufHeader } from './family.js';

/** Llama 3 slows its long waves by `factor`, keeps its short ones, and blends those between. */
function llama3Divisor(scaling: Config, frequency: number): number {
  const [factor, low, high] = ['factor', 'low_freq_factor', 'high_freq_factor'].map((key) => scaling.number(key));
  const turns = (scaling.count('original_max_position_embeddings') * frequency) / (2 * Math.PI);
  const kept = Math.min(1, Math.max(0, (turns - low) / (high - low)));
  return 1 / (kept + (1 - kept) / factor);
}

function configRotary(config: Config, headSize: number): RotarySpec {
  const scaling = config.section(config.has('rope_scaling') ? 'rope_scaling' : 'rope_parameters');
  for (const section of [config, scaling]) section.expect({ partial_rotary_factor: 1, rope_interleaved: false });
  const base = scaling.number('rope_theta', config.number('rope_theta', 10000));
  const type = scaling.get(
    scaling.has('rope_type') ? 'rope_type' : 'type',
    choice('default', 'linear', 'llama3'),
    'default',
  );
  if (type === 'default') return { base, interleaved: false };
  const divisorOf = (frequency: number) =>
    type === 'linear' ? scaling.number('factor') : llama3Divisor(scaling, frequency);
  return { base, interleaved: false, divisors: rotaryFrequencies(base, headSize).map(divisorOf) };
}

function fromConfig(config: Config): DecoderSpec {
  config.expect({ sliding_window: null });
  const heads = config.count('num_attention_heads');
  const headSize = config.has('head_dim')
    ? config.count('head_dim')
    : headSizeOf(config, 'hidden_size', 'num_attention_heads');
  return {
    vocabulary: config.count('vocab_size'),
    context: config.count('max_position_embeddings', 2048),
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
    rotary: configRotary(config, headSize),
    dropouts: { attention: config.chance('attention_dropout', 0) },
    names: {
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
    },
    layout: { rename: renamer(/^model\./, /\.inv_freq$/) },
  };
}

/** GGUF orders the rows of queries and keys so that the two parts of a rotary pair are neighbours. */
function ggufRotary({ metadata, key, shapes }: GgufHeader, headSize: number): RotarySpec {
  metadata.expect({ [key('rope.dimension_count')]: headSize, [key('rope.scaling.attn_factor')]: 1 });
  const type = metadata.get(key('rope.scaling.type'), choice('none', 'linear'), 'linear');
  const factor = metadata.number(key('rope.scaling.factor'), metadata.number(key('rope.scale_linear'), 1));
  const rotary = { base: metadata.number(key('rope.freq_base'), 10000), interleaved: true };
  if (type === 'linear' && factor !== 1) return { ...rotary, divisors: rotaryFrequencies(1, headSize).fill(factor) };
  return shapes.has('rope_freqs.weight') ? { ...rotary, divisors: 'rope_freqs.weight' } : rotary;
}

function fromGguf(header: GgufHeader): DecoderSpec {
  const { metadata, key } = header;
  metadata.expect({ [key('attention.sliding_window')]: null });
  const sizes = ggufSizes(header);
  return {
    ...sizes,
    norm: 'rms',
    eps: metadata.number(key('attention.layer_norm_rms_epsilon')),
    activation: 'silu',
    rotary: ggufRotary(header, sizes.headSize),
    names: GGUF_NAMES,
    layout: GGUF_LAYOUT,
  };
}

export const llama: DecoderFamily = { architecture: 'llama', tokenizerClass: 'LlamaTokenizer', fromConfig, fromGguf };
