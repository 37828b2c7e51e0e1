// Drives a backward pass. The core pauses at each node whose rule is a function, so no callback runs on its stack.
import { core } from '../runtime/core.js';
import { closures, sweepClosures } from '../runtime/handle.js';
import { invoke } from '../runtime/invoke.js';
import type { Code } from '../runtime/wire.js';
import { computeAll } from './operation.js';
import type { Tensor } from './tensor.js';

/** @internal A backward pass in progress, begun by the public function `op`. */
export interface Pass {
  op: string;
  traversal: Code<'Traversal'>;
  createGraph: boolean;
}

/** @internal Gives the inputs of the node at which `pass` has paused their gradients. */
export type NodeRule = (pass: Pass) => void;

let lastKey = 0;

/** @internal Holds `rule` for as long as the node lives that `record` makes for its key. */
export function withRule(rule: NodeRule, record: (key: number) => Tensor): Tensor {
  const key = ++lastKey;
  closures.set(key, rule);
  try {
    return record(key);
  } catch (error) {
    sweepClosures();
    closures.delete(key);
    throw error;
  } finally {
    sweepClosures();
  }
}

/** @internal Runs `pass` to its end, returns what `finish` does, and lets the traversal go in any case. */
export function complete<T>(pass: Pass, finish: () => T): T {
  const { op, traversal } = pass;
  try {
    for (let key; (key = invoke(op, 'advanceTraversal', [traversal])) !== 0;) (closures.get(key) as NodeRule)(pass);
    return finish();
  } finally {
    core.release(traversal);
    sweepClosures();
  }
}

/** @internal Returns the gradients for `inputs`; without those, adds them to the leaves. */
export function differentiate(
  op: string,
  output: Tensor,
  seed: Tensor | undefined,
  inputs: readonly Tensor[] | undefined,
  createGraph: boolean,
  retainGraph = createGraph,
): Tensor[] {
  const traversal = invoke(op, 'beginTraversal', [output, seed, inputs, !inputs, createGraph]);
  return complete({ op, traversal, createGraph }, () => {
    const gradients = inputs ? computeAll(op, 'gradientsOf', [traversal, inputs]) : [];
    if (!inputs) invoke(op, 'addToLeaves', [traversal]);
    if (!retainGraph) invoke(op, 'freeGraph', [traversal]);
    return gradients;
  });
}
