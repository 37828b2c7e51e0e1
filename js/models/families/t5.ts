// T5 and Flan-T5: an encoder and a decoder with RMS norms, whose positions are a bias on unscaled scores.
import { guarded } from '../../support/kinds.js';
import { isString } from '../../support/values.js';
import type { AttentionNames } from '../blocks/attention.js';
import { Config } from '../config.js';
import type { Seq2SeqSide, Seq2SeqSpec } from '../networks/seq2seq.js';
import type { Family } from './family.js';

const PROJECTION = guarded<string>(
  "an activation's name, with or without 'gated-' before it",
  (value) => isString(value) && /^(gated-)?\w+$/.test(value),
);

/** transformers saves what it derives from `feed_forward_proj`, and what it has saved wins. */
function feedForwardOf(config: Config) {
  const kind = config.get('feed_forward_proj', PROJECTION, 'relu');
  const named = new Config(config.label, {
    feed_forward_proj: kind === 'gated-gelu' ? 'gelu_new' : kind.replace('gated-', ''),
  });
  return {
    isGated: config.flag('is_gated_act', kind.startsWith('gated-')),
    activation: config.has('dense_act_fn')
      ? config.activation('dense_act_fn', 'relu')
      : named.activation('feed_forward_proj', 'relu'),
  };
}

const attentionNames = (layer: string, kind: string): AttentionNames => ({
  normBefore: `${layer}.layer_norm`,
  projections: ['q', 'k', 'v'].map((part) => `${layer}.${kind}.${part}`),
  merge: `${layer}.${kind}.o`,
});

function sideOf(config: Config, side: 'encoder' | 'decoder', layers: number): Seq2SeqSide {
  const causal = side === 'decoder';
  const { isGated, activation } = feedForwardOf(config);
  const heads = config.count('num_heads', 8);
  const chance = config.chance('dropout_rate', 0.1);
  const last = causal ? 'layer.2' : 'layer.1';
  const dense = `${last}.DenseReluDense`;
  return {
    width: config.count('d_model', 512),
    inner: config.count('d_ff', 2048),
    layers,
    heads,
    keyHeads: heads,
    headSize: config.count('d_kv', 64),
    causal,
    scale: 1,
    norm: 'rms',
    eps: config.number('layer_norm_epsilon', 1e-6),
    activation,
    dropouts: {
      embeddings: chance,
      attention: chance,
      afterAttention: chance,
      inner: chance,
      afterFeedForward: chance,
    },
    outputDropout: chance,
    names: {
      words: `${side}.embed_tokens`,
      relativeBias: `${side}.block.0.layer.0.SelfAttention.relative_attention_bias`,
      blocks: `${side}.block`,
      attention: attentionNames('layer.0', 'SelfAttention'),
      crossAttention: causal ? attentionNames('layer.1', 'EncDecAttention') : undefined,
      feedForward: {
        normBefore: `${last}.layer_norm`,
        ...(isGated ? { gate: `${dense}.wi_0`, up: `${dense}.wi_1` } : { up: `${dense}.wi` }),
        down: `${dense}.wo`,
      },
      finalNorm: `${side}.final_layer_norm`,
    },
  };
}

function fromConfig(config: Config): Seq2SeqSpec {
  const layers = config.count('num_layers', 6);
  // transformers 5 calls every head tied, and saves apart whether it scales.
  const isScaled = config.flag('scale_decoder_outputs', config.flag('tie_word_embeddings', true));
  const decoder = sideOf(config, 'decoder', config.count('num_decoder_layers', layers));
  return {
    vocabulary: config.count('vocab_size', 32128),
    encoder: sideOf(config, 'encoder', layers),
    decoder,
    relative: {
      buckets: config.count('relative_attention_num_buckets', 32),
      maxDistance: config.count('relative_attention_max_distance', 128),
    },
    outputScale: isScaled ? decoder.width ** -0.5 : undefined,
    names: { words: 'shared', head: 'lm_head' },
    layout: {
      // Old checkpoints have a table for cross attention, which nothing ever read.
      rename: (name) => (name.includes('EncDecAttention.relative_attention_bias') ? undefined : name),
      staysFloat: (name) => name.includes('relative_attention_bias'),
      likelyCopy: isScaled ? 'lm_head.weight' : undefined,
    },
  };
}

export const t5: Family<Seq2SeqSpec> = { fromConfig };
