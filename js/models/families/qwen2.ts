// Qwen2 and Qwen2.5: Llama with biases on queries, keys and values, whose last layers may attend within a window.
import { count } from '../../support/kinds.js';
import type { Config } from '../config.js';
import type { DecoderSpec } from '../networks/decoder.js';
import { withDefaults } from './common.js';
import type { DecoderFamily } from './family.js';
import { llamaGgufSpec, llamaSpec } from './llama.js';
import { configWindows } from './windows.js';

const DEFAULTS = {
  vocab_size: 151936,
  hidden_size: 4096,
  intermediate_size: 22016,
  num_hidden_layers: 32,
  num_attention_heads: 32,
  num_key_value_heads: 32,
  max_position_embeddings: 32768,
  sliding_window: 4096,
};

function fromConfig(stored: Config): DecoderSpec {
  const config = withDefaults(stored, DEFAULTS);
  const spec = llamaSpec(config);
  // Most configs name a window, and leave it off.
  if (!config.flag('use_sliding_window', false) || !config.has('sliding_window')) {
    if (!configWindows(config, spec, () => false)?.some(Boolean)) return spec;
    throw config.unsupported('layer_types', 'a layer that slides needs use_sliding_window and sliding_window');
  }
  const firstSliding = config.get('max_window_layers', count, 28);
  return { ...spec, windows: configWindows(config, spec, (layer) => layer >= firstSliding) };
}

export const qwen2: DecoderFamily = {
  architecture: 'qwen2',
  fromConfig,
  // In GGUF this architecture has no windows.
  fromGguf: (header) => llamaGgufSpec(header, { interleaved: false }),
};
