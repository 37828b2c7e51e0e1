import { type Activation, F, type Tensor } from '../../index.js';
import type { Weights } from '../weights/weights.js';
import { type BranchNames, type BranchSpec, buildBranch } from './branch.js';

export interface FeedForwardNames extends BranchNames {
  /** If it is the same as `up`, the first half of that layer's outputs is the gate, whose activation is SiLU. */
  gate?: string;
  up: string;
  down: string;
}

export interface FeedForwardSpec extends BranchSpec {
  inner: number;
  activation: Activation;
}

function buildExpansion(weights: Weights, spec: FeedForwardSpec, prefix: string, names: FeedForwardNames) {
  const { width, inner, activation } = spec;
  const isOneLayer = names.gate === names.up;
  const up = weights.linear(prefix + names.up, isOneLayer ? 2 * inner : inner, width);
  if (!names.gate) return (x: Tensor) => up(x, { activation });
  if (isOneLayer) {
    return (x: Tensor) => {
      const [gates, values] = up(x).chunk(2, -1);
      return F.silu(gates).mul(values);
    };
  }
  // Kept apart from `up`: on its own it takes its activation in the same pass.
  const gate = weights.linear(prefix + names.gate, inner, width);
  return (x: Tensor) => gate(x, { activation }).mul(up(x));
}

export function buildFeedForward(weights: Weights, spec: FeedForwardSpec, prefix: string, names: FeedForwardNames) {
  const expand = buildExpansion(weights, spec, prefix, names);
  const last = weights.linear(prefix + names.down, spec.width, spec.inner);
  const branch = buildBranch(weights, spec, prefix, names, { last, dropout: spec.dropouts?.afterFeedForward });
  return (x: Tensor): Tensor => branch(x, (input) => weights.dropout(expand(input), spec.dropouts?.inner));
}
