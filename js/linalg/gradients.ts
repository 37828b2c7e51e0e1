// What the gradients share. Each is written in ops that have gradients themselves, so it can be differentiated again.
import { customGrad, F, GradError } from '../index.js';
import type { Tensor } from '../index.js';
import { countOf } from '../support/values.js';
import { identity } from './matrices.js';

type Backward = (gradient: Tensor, inputs: Tensor[], output: Tensor, needed: boolean[]) => (Tensor | null)[] | Tensor;

/** `forward(...inputs)`, with a gradient if one of them needs it. The callbacks must hold no other tensor. */
export function differentiable(inputs: Tensor[], forward: (...inputs: Tensor[]) => Tensor, backward: Backward): Tensor {
  const run = inputs.some((input) => input.requiresGrad) ? customGrad(forward, backward) : forward;
  return run(...inputs);
}

/** The same for the several factors of a matrix. A node has one output, so they pass through it end to end. */
export function differentiableFactors(
  a: Tensor,
  forward: (a: Tensor) => Tensor[],
  backward: (gradients: Tensor[], factors: Tensor[]) => Tensor,
): Tensor[] {
  if (!a.requiresGrad) return forward(a);
  let shapes: (readonly number[])[];
  const apart = (joined: Tensor) => joined.split(shapes.map(countOf)).map((part, place) => part.reshape(shapes[place]));
  function together(input: Tensor): Tensor {
    const factors = forward(input);
    shapes = factors.map(({ shape }) => shape);
    return F.cat(factors.map((factor) => factor.flatten()));
  }
  const joined = customGrad(together, (gradient, _, output) => backward(apart(gradient), apart(output)))(a);
  // Copies, so that a write to one factor does not count as a write to the others.
  return apart(joined).map((factor) => factor.clone());
}

/** A backward function for results that have no gradient. */
export const noGradient = (op: string, reason: string) => (): never => {
  throw new GradError(`${op}: there is no gradient ${reason}`);
};

/** The gradient of `input`, from that of its broadcast. */
export function summedTo(gradient: Tensor, input: Tensor): Tensor {
  const sizeOf = (axis: number) => input.shape.at(axis - gradient.ndim) ?? 1;
  const dims = gradient.shape.flatMap((size, axis) => (size === sizeOf(axis) ? [] : axis));
  return (dims.length > 0 ? gradient.sum(dims) : gradient).reshape(input.shape);
}

/** x / y, but 0 / 0 is 0: a factor that the loss does not use adds nothing, even where it has no gradient. */
export const quotient = (x: Tensor, y: Tensor): Tensor => x.div(F.where(x.eq(0).logicalAnd(y.eq(0)), 1, y));

/** Entry (i, j) is `values[j] + sign * values[i]`, and the diagonal is 1. */
export function pairwise(values: Tensor, sign: 1 | -1): Tensor {
  const pairs = values.unsqueeze(-2).add(values.unsqueeze(-1).mul(sign));
  return pairs.maskedFill(identity(values.shape.at(-1)!).to('bool'), 1);
}

/** Half of x - xᵀ. */
export const skewPart = (x: Tensor): Tensor => x.sub(x.mT).mul(0.5);
