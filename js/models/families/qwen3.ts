// Qwen3: Qwen2 with a norm on each head's queries and keys.
import { GGUF_HEAD_NORMS, HEAD_NORMS, withDefaults, withNames } from './common.js';
import type { DecoderFamily } from './family.js';
import { qwen2 } from './qwen2.js';

export const qwen3: DecoderFamily = {
  architecture: 'qwen3',
  fromConfig: (config) => withNames(qwen2.fromConfig(withDefaults(config, { head_dim: 128 })), HEAD_NORMS),
  fromGguf: (header) => withNames(qwen2.fromGguf(header), GGUF_HEAD_NORMS),
};
