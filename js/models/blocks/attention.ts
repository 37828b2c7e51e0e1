import { F, Tensor } from '../../index.js';
import type { Weights } from '../weights/weights.js';
import { type BranchNames, type BranchSpec, buildBranch } from './branch.js';
import type { KeyValueCache } from './key-value-cache.js';
import { buildNorm } from './norm.js';
import type { Rotation } from './rotary.js';

export interface AttentionNames extends BranchNames {
  /** Queries, keys and values, in one layer or in three. */
  projections: string[];
  /** Of each head's queries, and of its keys. */
  headNorms?: [queries: string, keys: string];
  merge: string;
}

export interface AttentionSpec extends BranchSpec {
  heads: number;
  keyHeads: number;
  headSize: number;
  /** If false, each token also attends to the later ones of its call. */
  causal: boolean;
  /** Of the scores. By default 1 / sqrt(headSize). */
  scale?: number;
}

/** What may differ from one layer of a stack to the next. */
export interface LayerSettings {
  index: number;
  rotate?: Rotation;
  /** A token attends to this many at most, itself included. It needs `causal`, and no mask. */
  window?: number;
}

/** The keys and values of another sequence, each [batch, keyHeads, tokens, headSize]. */
export type Memory = [keys: Tensor, values: Tensor];

/** [batch, tokens, width] to a view of [batch, heads, tokens, headSize]. */
const splitHeads = (x: Tensor, headSize: number): Tensor =>
  x.reshape([x.shape[0], x.shape[1], -1, headSize]).transpose(1, 2);

/** What both kinds share: the branch, and attention itself, with its heads merged. */
function buildCore(weights: Weights, spec: AttentionSpec, prefix: string, names: AttentionNames) {
  const { width, heads, headSize, scale, dropouts } = spec;
  const last = weights.linear(prefix + names.merge, width, heads * headSize);
  return {
    branch: buildBranch(weights, spec, prefix, names, { last, dropout: dropouts?.afterAttention }),
    attend(queries: Tensor, [keys, values]: Tensor[], causal: boolean, mask?: Tensor): Tensor {
      const dropoutP = weights.dropoutChance(dropouts?.attention);
      const attended = F.scaledDotProductAttention(queries, keys, values, { causal, mask, scale, dropoutP });
      return attended.transpose(1, 2).flatten(2);
    },
  };
}

/** The keys and values that some query has in its window, and the mask that hides them from the others. */
function inWindow(keysAndValues: Tensor[], queries: number, window: number): [Tensor[], Tensor?] {
  const all = keysAndValues[0].shape[2];
  const seen = Math.min(all, queries + window - 1);
  const narrowed = keysAndValues.map((tensor) => tensor.narrow(2, all - seen, seen));
  return seen > window
    ? [narrowed, Tensor.ones([queries, seen], 'bool').triu(seen - queries - window + 1)]
    : [narrowed];
}

export function buildSelfAttention(
  weights: Weights,
  spec: AttentionSpec,
  prefix: string,
  names: AttentionNames,
  { index, rotate, window }: LayerSettings,
) {
  const { width, heads, keyHeads, headSize, causal } = spec;
  const headCounts = names.projections.length === 1 ? [heads + 2 * keyHeads] : [heads, keyHeads, keyHeads];
  const outputs = headCounts.map((count) => count * headSize);
  const project = weights.joined(
    names.projections.map((name) => prefix + name),
    outputs,
    width,
  );
  const headNorms = names.headNorms?.map((name) => buildNorm(weights, spec, prefix + name, headSize));
  const { branch, attend } = buildCore(weights, spec, prefix, names);

  function placed(queriesAndKeys: Tensor, offset: number): Tensor[] {
    const apart = (both: Tensor) => both.split([heads, keyHeads], 1);
    const turn = (x: Tensor) => (rotate ? rotate(x, offset) : x);
    // Queries and keys lie side by side, so without norms of their own one call rotates both.
    return headNorms ? apart(queriesAndKeys).map((x, at) => turn(headNorms[at](x))) : apart(turn(queriesAndKeys));
  }

  return (x: Tensor, mask?: Tensor, cache?: KeyValueCache): Tensor =>
    branch(x, (input) => {
      const [queriesAndKeys, values] = splitHeads(project(input), headSize).split([heads + keyHeads, keyHeads], 1);
      const [queries, keys] = placed(queriesAndKeys, cache?.length ?? 0);
      const soFar = cache ? cache.append(index, [keys, values]) : [keys, values];
      const [seen, hiding] = window ? inWindow(soFar, x.shape[1], window) : [soFar, mask];
      return attend(queries, seen, causal, hiding);
    });
}

/** Attention to an encoder's output. `remember` reads that once, for any number of calls. */
export function buildCrossAttention(weights: Weights, spec: AttentionSpec, prefix: string, names: AttentionNames) {
  const { width, heads, keyHeads, headSize } = spec;
  const [query, key, value] = [heads, keyHeads, keyHeads].map((count, at) =>
    weights.linear(prefix + names.projections[at], count * headSize, width),
  );
  const { branch, attend } = buildCore(weights, spec, prefix, names);
  return {
    // Every token reads them whole, so each head's are laid in one run.
    remember: (encoded: Tensor) =>
      [key, value].map((layer) => splitHeads(layer(encoded), headSize).contiguous()) as Memory,
    apply: (x: Tensor, memory: Memory, mask?: Tensor): Tensor =>
      branch(x, (input) => attend(splitHeads(query(input), headSize), memory, false, mask)),
  };
}
