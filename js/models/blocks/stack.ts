// The blocks of a transformer, between its embeddings and its head. Every family's are a case of these.
import { scope, type Tensor } from '../../index.js';
import type { Weights } from '../weights/weights.js';
import {
  type AttentionNames,
  type AttentionSpec,
  buildCrossAttention,
  buildSelfAttention,
  type Memory,
} from './attention.js';
import { buildFeedForward, type FeedForwardNames, type FeedForwardSpec } from './feed-forward.js';
import type { KeyValueCache } from './key-value-cache.js';
import { throughLayers } from './layers.js';
import { buildNorm } from './norm.js';
import { buildRotation, type RotarySpec, type Rotation } from './rotary.js';

export interface StackNames {
  /** What stands before a block's number. */
  blocks: string;
  attention: AttentionNames;
  /** Only in a decoder that reads an encoder's output. */
  crossAttention?: AttentionNames;
  feedForward: FeedForwardNames;
  finalNorm?: string;
}

export interface StackSpec extends AttentionSpec, FeedForwardSpec {
  layers: number;
  rotary?: RotarySpec;
  /** For each layer that attends within a window: its size, and its own rotation if it has one. */
  windows?: ({ size: number; rotary?: RotarySpec } | undefined)[];
  names: StackNames;
}

/** What one call gives all its layers. A mask is as `F.scaledDotProductAttention` takes it. */
export interface Pass {
  mask?: Tensor;
  cache?: KeyValueCache;
  /** What `remember` gave. */
  memories?: readonly Memory[];
  memoryMask?: Tensor;
  /** Gives only the last position's hidden state. */
  lastOnly?: boolean;
  /** Likewise the first's. */
  firstOnly?: boolean;
  /** Runs this block alone, so that the caller may pause before the next. The final norm comes with the last. */
  block?: number;
}

export interface Stack {
  /** Takes over `embedded`, of [batch, tokens, width], and gives the hidden states. Call it in a scope. */
  run(embedded: Tensor, pass?: Pass): Tensor;
  /** Each layer's keys and values of an encoder's output. */
  remember(encoded: Tensor): Memory[];
}

export function buildStack(weights: Weights, spec: StackSpec): Stack {
  const { names } = spec;
  const rotations = new Map<RotarySpec | undefined, Rotation>();
  const blocks = Array.from({ length: spec.layers }, (_, index) => {
    const prefix = `${names.blocks}.${index}.`;
    const window = spec.windows?.[index];
    const rotary = window?.rotary ?? spec.rotary;
    if (rotary && !rotations.has(rotary)) rotations.set(rotary, buildRotation(weights, rotary, spec.headSize));
    const settings = { index, rotate: rotations.get(rotary), window: window?.size };
    return {
      attend: buildSelfAttention(weights, spec, prefix, names.attention, settings),
      cross: names.crossAttention && buildCrossAttention(weights, spec, prefix, names.crossAttention),
      feedForward: buildFeedForward(weights, spec, prefix, names.feedForward),
    };
  });
  const finalNorm = buildNorm(weights, spec, names.finalNorm, spec.width);
  return {
    run(embedded, { mask, cache, memories, memoryMask, lastOnly, firstOnly, block } = {}) {
      const chosen = block === undefined ? blocks : [blocks[block]];
      const hidden = throughLayers(embedded, chosen, (x, { attend, cross, feedForward }, at) => {
        const index = block ?? at;
        const attended = scope(() => {
          const own = attend(x, mask, cache);
          return cross ? cross.apply(own, memories![index], memoryMask) : own;
        });
        const isShortened = (lastOnly || firstOnly) && index === blocks.length - 1;
        return feedForward(isShortened ? attended.narrow(1, lastOnly ? x.shape[1] - 1 : 0, 1) : attended);
      });
      return chosen.at(-1) === blocks.at(-1) ? finalNorm(hidden) : hidden;
    },
    remember: (encoded) => blocks.map(({ cross }) => scope(() => cross!.remember(encoded))),
  };
}
