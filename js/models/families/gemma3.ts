// Gemma 3's text models: Llama with scaled embeddings, and norms on each head and after each branch. Most layers attend
// within a window, and have a rotation of their own.
import { count, guarded } from '../../support/kinds.js';
import { isCount } from '../../support/values.js';
import { Config } from '../config.js';
import type { DecoderSpec } from '../networks/decoder.js';
import { GGUF_HEAD_NORMS, HEAD_NORMS, withDefaults, withNames } from './common.js';
import type { DecoderFamily, GgufHeader } from './family.js';
import { llamaGgufSpec, llamaSpec } from './llama.js';
import { configRotary } from './rotary-settings.js';
import { configWindows } from './windows.js';

const DEFAULTS = {
  vocab_size: 262208,
  hidden_size: 2304,
  intermediate_size: 9216,
  num_hidden_layers: 26,
  num_attention_heads: 8,
  num_key_value_heads: 4,
  head_dim: 256,
  max_position_embeddings: 131072,
  tie_word_embeddings: true,
  sliding_window: 4096,
  rope_theta: 1e6,
};
/** The last of every so many layers has no window. */
const PERIOD = 6;
const LOCAL_BASE = 10000;
/** GGUF does not store the scale of the scores. llama.cpp knows the one model with another by its depth. */
const LAYERS_OF_27B = 62;

function fromConfig(stored: Config): DecoderSpec {
  const config = withDefaults(stored, DEFAULTS);
  config.expect({ attn_logit_softcapping: null, use_bidirectional_attention: false });
  // transformers writes this key, and never reads it.
  if (!config.has('layer_types') && !config.has('sliding_window_pattern')) {
    config.expect({ _sliding_window_pattern: PERIOD }, 'give layer_types');
  }
  const rotations = config.section('rope_parameters');
  rotations.expect({ rope_type: null, rope_theta: null }, 'give it under full_attention or sliding_attention');
  const global = rotations.section('full_attention');
  const spec = llamaSpec(
    config,
    new Config(global.label, { ...global.values, ...config.section('rope_scaling').values }),
  );
  const base = config.number('rope_local_base_freq', LOCAL_BASE);
  const local = configRotary(rotations.section('sliding_attention'), { ...spec, base });
  const period = config.count('sliding_window_pattern', PERIOD);
  return {
    ...withNames(
      spec,
      { ...HEAD_NORMS, normAfter: 'post_attention_layernorm' },
      { normBefore: 'pre_feedforward_layernorm', normAfter: 'post_feedforward_layernorm' },
    ),
    norm: 'rmsFromOne',
    activation: config.activation('hidden_activation', 'gelu_pytorch_tanh'),
    scale: config.number('query_pre_attn_scalar', 256) ** -0.5,
    wordScale: Math.sqrt(spec.width),
    logitCap: config.number('final_logit_softcapping', undefined),
    windows: configWindows(config, spec, (layer) => (layer + 1) % period > 0, local),
  };
}

function ggufWindows({ metadata, key }: GgufHeader, layers: number): DecoderSpec['windows'] {
  const size = metadata.get(key('attention.sliding_window'), count, 0);
  if (size === 0) return undefined;
  metadata.expect({ [key('attention.causal')]: true }, 'a sliding window only looks back');
  const kind = guarded<number | unknown[]>(
    `a period, or a flag for each of ${layers} layers`,
    (value) => isCount(value) || (Array.isArray(value) && value.length === layers),
  );
  const pattern = metadata.get(key('attention.sliding_window_pattern'), kind, PERIOD);
  const rotary = { base: metadata.number(key('rope.freq_base_swa'), LOCAL_BASE), interleaved: false };
  const slides = (layer: number) => (Array.isArray(pattern) ? pattern[layer] : !pattern || (layer + 1) % pattern);
  return Array.from({ length: layers }, (_, layer) => (slides(layer) ? { size, rotary } : undefined));
}

/** Its norms are stored with the 1 added, so they are Llama's. */
function fromGguf(header: GgufHeader): DecoderSpec {
  const { metadata, key } = header;
  // The second is Ollama's spelling, in files that llama.cpp reads wrongly.
  metadata.expect({ [key('attn_logit_softcapping')]: null, [key('rope.global.freq_base')]: null });
  const spec = llamaGgufSpec(header, { interleaved: false });
  const capKey = key('final_logit_softcapping');
  return {
    ...withNames(spec, { ...GGUF_HEAD_NORMS, normAfter: 'post_attention_norm' }, { normAfter: 'post_ffw_norm' }),
    activation: 'geluTanh',
    scale: spec.layers === LAYERS_OF_27B ? Math.sqrt(spec.heads / spec.width) : undefined,
    wordScale: Math.sqrt(spec.width),
    logitCap: metadata.values[capKey] ? metadata.number(capKey) : undefined,
    windows: ggufWindows(header, spec.layers),
  };
}

export const gemma3: DecoderFamily = { architecture: 'gemma3', fromConfig, fromGguf };
