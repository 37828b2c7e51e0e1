// Whisper: two convolutions and an encoder over log-mel features, and a decoder that attends to its output.
import type { StackNames, StackSpec } from '../blocks/stack.js';
import type { Config } from '../config.js';
import type { WhisperSpec } from '../networks/whisper.js';
import { headSizeOf } from './common.js';
import type { Family } from './family.js';

const attention = (name: string) => ({
  normBefore: `${name}_layer_norm`,
  projections: ['q', 'k', 'v'].map((part) => `${name}.${part}_proj`),
  merge: `${name}.out_proj`,
});

function stackOf(config: Config, side: 'encoder' | 'decoder'): StackSpec {
  const heads = config.count(`${side}_attention_heads`);
  const dropout = config.chance('dropout', 0);
  const names: StackNames = {
    blocks: `${side}.layers`,
    attention: attention('self_attn'),
    crossAttention: side === 'decoder' ? attention('encoder_attn') : undefined,
    feedForward: { normBefore: 'final_layer_norm', up: 'fc1', down: 'fc2' },
    finalNorm: `${side}.layer_norm`,
  };
  return {
    width: config.count('d_model'),
    inner: config.count(`${side}_ffn_dim`),
    layers: config.count(`${side}_layers`),
    heads,
    keyHeads: heads,
    headSize: headSizeOf(config, 'd_model', `${side}_attention_heads`),
    causal: side === 'decoder',
    norm: 'layer',
    eps: 1e-5,
    activation: config.activation('activation_function', 'gelu'),
    dropouts: {
      embeddings: dropout,
      attention: config.chance('attention_dropout', 0),
      afterAttention: dropout,
      inner: config.chance('activation_dropout', 0),
      afterFeedForward: dropout,
    },
    names,
  };
}

// transformers reads scale_embedding, but scales nothing by it.
const fromConfig = (config: Config): WhisperSpec => ({
  mels: config.count('num_mel_bins', 80),
  positions: config.count('max_source_positions', 1500),
  vocabulary: config.count('vocab_size'),
  context: config.count('max_target_positions', 448),
  tied: config.flag('tie_word_embeddings', true),
  encoder: stackOf(config, 'encoder'),
  decoder: stackOf(config, 'decoder'),
  layout: {
    rename: (name) => name.replace(/^model\./, ''),
    staysFloat: (name) => /\.(conv\d|embed_positions)\./.test(name),
    likelyCopy: config.flag('tie_word_embeddings', true) ? 'proj_out.weight' : undefined,
  },
});

export const whisper: Family<WhisperSpec> = { fromConfig };
