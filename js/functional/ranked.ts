import type { Giving, Takes } from '../runtime/invoke.js';
import { computeAll } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';

/** Chosen values and their int64 positions. The caller owns both tensors. */
export interface Ranked {
  values: Tensor;
  indices: Tensor;
}

/** The axis of `max` or `min`, bare or by name. */
export type RankedAxis = [dim: number, options?: { keepdim?: boolean }] | [options: { dim: number; keepdim?: boolean }];

/** @internal */
export function computeRanked<Name extends Giving<'Tensors'>>(op: string, binding: Name, args: Takes<Name>): Ranked {
  const [values, indices] = computeAll(op, binding, args);
  return { values, indices };
}
