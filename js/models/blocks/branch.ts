// What attention and the feed-forward layer have in common: each branches off the hidden state, and is added to it.
import { Tensor } from '../../index.js';
import type { Linear, Weights } from '../weights/weights.js';
import { buildNorm, type NormSpec } from './norm.js';

/** What a file calls each layer within a block, without `.weight` and `.bias`. A family names those that it has. */
export interface BranchNames {
  /** Of the branch's input. */
  normBefore?: string;
  /** Of its output. */
  normAfter?: string;
  /** The whole name of a vector that scales its output. */
  gain?: string;
  /** Of the sum. */
  normOfSum?: string;
}

/** Chances that hold only while a model trains. */
export interface Dropouts {
  /** On the embeddings. */
  embeddings?: number;
  /** On the weights of attention. */
  attention?: number;
  /** On the output of attention. */
  afterAttention?: number;
  /** Between the products of the feed-forward layer. */
  inner?: number;
  /** On its output. */
  afterFeedForward?: number;
  /** On all that a branch with a `gain` adds for one sequence. */
  branch?: number;
}

export interface BranchSpec extends NormSpec {
  width: number;
  dropouts?: Dropouts;
}

/** Adds a branch to `x`. `body` computes all of it but its last linear layer. */
export type Branch = (x: Tensor, body: (input: Tensor) => Tensor) => Tensor;

export function buildBranch(
  weights: Weights,
  spec: BranchSpec,
  prefix: string,
  names: BranchNames,
  { last, dropout }: { last: Linear; dropout?: number },
): Branch {
  const [before, after, ofSum] = [names.normBefore, names.normAfter, names.normOfSum].map((name) =>
    buildNorm(weights, spec, name && prefix + name, spec.width),
  );
  if (!names.normAfter && !names.gain) return (x, body) => ofSum(last(body(before(x)), { dropout, residual: x }));
  const gain = names.gain && weights.tensor(prefix + names.gain, [spec.width]);
  return (x, body) => {
    const output = after(last(body(before(x)), { dropout }));
    if (!gain) return ofSum(x.add(output));
    return ofSum(x.add(output.mul(weights.dropout(Tensor.ones([x.shape[0], 1, 1]), spec.dropouts?.branch).mul(gain))));
  };
}
