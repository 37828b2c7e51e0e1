// What the functions that take a callback on tensors share.
import { requireSynchronous } from '../runtime/scope.js';
import { alive, parseTensor } from '../tensor/operation.js';
import { isTensor } from '../tensor/tensor.js';
import type { Tensor } from '../tensor/tensor.js';

/** @internal The tensor that the callback `name` has returned. */
export function resultOf(op: string, name: string, result: unknown): Tensor {
  return parseTensor(requireSynchronous(op, result), op, `the result of ${name}`);
}

const PLACE_OF_TENSOR = Symbol();

/** @internal Splits arguments into their tensors, and a function that puts others in their places. It holds none. */
export function splitArguments<Args extends unknown[]>(
  op: string,
  args: Args,
): [tensors: Tensor[], rebuild: (tensors: readonly Tensor[]) => Args] {
  const tensors = args.flatMap((arg, place) => (isTensor(arg) ? [alive(arg, op, `inputs[${place}]`)] : []));
  const rest = args.map((arg) => (isTensor(arg) ? PLACE_OF_TENSOR : arg));
  const rebuild = (others: readonly Tensor[]) => {
    let next = 0;
    return rest.map((arg) => (arg === PLACE_OF_TENSOR ? others[next++] : arg)) as Args;
  };
  return [tensors, rebuild];
}
