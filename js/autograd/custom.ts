import { DTypeError, GradError, ShapeError } from '../errors.js';
import { invoke } from '../runtime/invoke.js';
import { callback, refuse } from '../runtime/parameters.js';
import { requireSynchronous, scope } from '../runtime/scope.js';
import { signature } from '../runtime/signature.js';
import { show } from '../runtime/values.js';
import { compute, computeAll, parseTensor } from '../tensor/operation.js';
import { isTensor } from '../tensor/tensor.js';
import type { Tensor } from '../tensor/tensor.js';
import { withRule } from '../tensor/traversal.js';
import type { NodeRule, Pass } from '../tensor/traversal.js';
import { resultOf, splitArguments } from './callbacks.js';
import { withRecording } from './grad.js';

type Backward<Inputs> = (
  gradOutput: Tensor,
  inputs: Inputs,
  output: Tensor,
  needed: boolean[],
) => readonly (Tensor | null)[] | Tensor | null;

const OP = 'customGrad';
const parseCustomGrad = signature(OP, [callback('forward'), callback('backward')], []);

function checkedGradient(value: unknown, input: unknown, place: number): Tensor {
  const name = `the gradient of inputs[${place}]`;
  if (!isTensor(input)) refuse(value, OP, name, 'null, as that is no tensor');
  const gradient = parseTensor(value, OP, name, 'a Tensor or null');
  if (String(gradient.shape) !== String(input.shape)) {
    throw new ShapeError(`${OP}: ${name} has shape ${show(gradient.shape)}, but ${show(input.shape)} is needed`);
  }
  if (gradient.dtype !== input.dtype) {
    throw new DTypeError(`${OP}: ${name} is ${gradient.dtype}, but ${input.dtype} is needed`);
  }
  return gradient;
}

function ruleOf<Inputs extends unknown[]>(
  backward: Backward<Inputs>,
  count: number,
  rebuild: (tensors: Tensor[]) => Inputs,
): NodeRule {
  const run = ({ op, traversal, createGraph }: Pass) => {
    const values = computeAll(op, 'pausedValues', [traversal, count]);
    const inputs = rebuild(values);
    let next = 0;
    const edges = inputs.map((input) => (isTensor(input) ? next++ : -1));
    const needed = edges.map((edge) => edge >= 0 && invoke(op, 'needsGradient', [traversal, edge]) !== 0);
    const result = requireSynchronous(OP, backward(values[count + 1], rebuild(values), values[count], [...needed]));
    const gradients: readonly unknown[] = Array.isArray(result) ? result : [result];
    if (result === undefined || gradients.length !== inputs.length) {
      refuse(
        result,
        OP,
        'the result of backward',
        `an array of length ${inputs.length}: a gradient or null an input`,
        GradError,
      );
    }
    for (const [place, value] of gradients.entries()) {
      if (value === null) continue;
      const gradient = checkedGradient(value, inputs[place], place);
      if (!needed[place]) continue;
      // Here gradOutput always has a graph, so whatever recorded ops make of it has one too.
      if (createGraph && !gradient.requiresGrad) {
        throw new GradError(`${OP}: createGraph needs the gradient of inputs[${place}] in recorded ops, or null for 0`);
      }
      invoke(op, 'giveGradient', [traversal, edges[place], gradient]);
    }
  };
  return (pass) => scope(() => withRecording(pass.op, true, () => run(pass)));
}

/**
 * A function that computes `forward`, and whose gradients are those that `backward` returns: one tensor or null for
 * each input, in its shape and dtype. `needed` says which of them will be used. Both run in a scope, and their
 * arguments are borrowed. Inputs that are no tensors are passed on as they are. The result needs no `delete`.
 *
 * For `createGraph`, `backward` must compute from its arguments with ops that have gradients themselves.
 */
export function customGrad<Inputs extends unknown[] = Tensor[]>(
  forward: (...inputs: Inputs) => Tensor,
  backward: (
    gradOutput: Tensor,
    inputs: Inputs,
    output: Tensor,
    needed: boolean[],
  ) => readonly (Tensor | null)[] | Tensor | null,
  ...surplus: []
): (...inputs: Inputs) => Tensor {
  parseCustomGrad([forward, backward, ...surplus]);
  return (...inputs) =>
    scope(() => {
      const [tensors, rebuild] = splitArguments(OP, inputs);
      const detached = tensors.map((tensor) => compute(OP, 'detach', [tensor]));
      const output = resultOf(OP, 'forward', forward(...rebuild(detached)));
      const rule = ruleOf(backward, tensors.length, rebuild);
      return withRule(rule, (key) => compute(OP, 'recordCustom', [output, tensors, key]));
    });
}
