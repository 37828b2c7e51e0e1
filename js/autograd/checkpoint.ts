import { invoke } from '../runtime/invoke.js';
import { callback } from '../runtime/parameters.js';
import { scope } from '../runtime/scope.js';
import { compute, computeAll } from '../tensor/operation.js';
import { noteDraws, repeatDraws } from '../tensor/random.js';
import type { Draws } from '../tensor/random.js';
import type { Tensor } from '../tensor/tensor.js';
import { complete, withRule } from '../tensor/traversal.js';
import type { NodeRule } from '../tensor/traversal.js';
import { resultOf, splitArguments } from './callbacks.js';
import { withRecording } from './grad.js';

const OP = 'checkpoint';

function ruleOf<Inputs extends unknown[]>(
  fn: (...inputs: Inputs) => Tensor,
  count: number,
  rebuild: (tensors: Tensor[]) => Inputs,
  draws: Draws,
): NodeRule {
  return (pass) =>
    scope(() => {
      const { op, traversal } = pass;
      const inputs = rebuild(computeAll(op, 'pausedValues', [traversal, count]));
      const again = () => scope(() => resultOf(OP, 'fn', fn(...inputs)));
      const output = withRecording(op, true, () => repeatDraws(draws, again));
      const replay = invoke(op, 'beginReplay', [traversal, output]);
      complete({ ...pass, traversal: replay }, () => void invoke(op, 'endReplay', [traversal, replay]));
    });
}

/**
 * `fn(...inputs)` with the same gradients and less memory: the graph keeps only the inputs, and `fn` runs again in the
 * backward pass, on the same random numbers. Tensors that it captures get their gradients too, and must live until
 * then. `fn` runs in a scope, its arguments are borrowed, and it returns one tensor.
 */
export function checkpoint<Inputs extends unknown[]>(fn: (...inputs: Inputs) => Tensor, ...inputs: Inputs): Tensor {
  callback.parse(fn, OP, 'fn');
  const [tensors, rebuild] = splitArguments(OP, inputs);
  return scope(() => {
    const horizon = invoke(OP, 'nodeCount', []);
    const draws: Draws = new Map();
    const output = noteDraws(draws, () => scope(() => resultOf(OP, 'fn', fn(...inputs))));
    const rule = ruleOf(fn, tensors.length, rebuild, draws);
    return withRule(rule, (key) => compute(OP, 'recordCheckpoint', [output, tensors, horizon, key]));
  });
}
