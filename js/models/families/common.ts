// What several families read alike.
import type { AttentionNames } from '../blocks/attention.js';
import type { BranchNames } from '../blocks/branch.js';
import { Config } from '../config.js';
import type { DecoderNames, DecoderSpec } from '../networks/decoder.js';
import type { WeightLayout } from '../weights/layout.js';
import type { GgufHeader } from './family.js';

/** What `sizeKey` says, in a family that has such a setting; or else each head's share of the width. */
export function headSizeOf(config: Config, widthKey: string, headsKey: string, sizeKey?: string): number {
  if (sizeKey && config.has(sizeKey)) return config.count(sizeKey);
  const size = config.count(widthKey) / config.count(headsKey);
  if (!Number.isInteger(size)) throw config.unsupported(headsKey, `it must divide ${widthKey}`);
  return size;
}

/** Fills in the keys that a config lacks. As in transformers, a null stays null. */
export const withDefaults = ({ label, values }: Config, defaults: Record<string, unknown>): Config =>
  new Config(label, { ...defaults, ...values });

/** A decoder with more layers in each block, or with other names for them. */
export function withNames(
  spec: DecoderSpec,
  attention: Partial<AttentionNames>,
  feedForward?: BranchNames,
): DecoderSpec {
  const { names } = spec;
  return {
    ...spec,
    names: {
      ...names,
      attention: { ...names.attention, ...attention },
      feedForward: { ...names.feedForward, ...feedForward },
    },
  };
}

export const HEAD_NORMS: Partial<AttentionNames> = { headNorms: ['self_attn.q_norm', 'self_attn.k_norm'] };
export const GGUF_HEAD_NORMS: Partial<AttentionNames> = { headNorms: ['attn_q_norm', 'attn_k_norm'] };

/** Takes `prefix` off each name, and leaves out the `buffers`, which are no weights. */
export const renamer =
  (prefix: RegExp, buffers: RegExp): WeightLayout['rename'] =>
  (name) =>
    buffers.test(name) ? undefined : name.replace(prefix, '');

/** The sizes, which have the same keys in every architecture. */
export function ggufSizes({ metadata, key, shapes }: GgufHeader) {
  metadata.expect({ [key('expert_count')]: 0 });
  const heads = metadata.count(key('attention.head_count'));
  return {
    vocabulary: shapes.get('token_embd.weight')?.[0] ?? 0,
    context: metadata.count(key('context_length')),
    width: metadata.count(key('embedding_length')),
    inner: metadata.count(key('feed_forward_length')),
    layers: metadata.count(key('block_count')),
    heads,
    keyHeads: metadata.count(key('attention.head_count_kv'), heads),
    headSize: headSizeOf(metadata, key('embedding_length'), key('attention.head_count'), key('attention.key_length')),
    causal: metadata.flag(key('attention.causal'), true),
    tied: !shapes.has('output.weight'),
  };
}

export const GGUF_NAMES: DecoderNames = {
  words: 'token_embd',
  head: 'output',
  blocks: 'blk',
  attention: { normBefore: 'attn_norm', projections: ['attn_q', 'attn_k', 'attn_v'], merge: 'attn_output' },
  feedForward: { normBefore: 'ffn_norm', gate: 'ffn_gate', up: 'ffn_up', down: 'ffn_down' },
  finalNorm: 'output_norm',
};

export const GGUF_LAYOUT: WeightLayout = {
  rename: (name) => name,
  staysFloat: (name) => name === 'position_embd.weight',
};
