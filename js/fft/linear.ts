import { customGrad } from '../index.js';
import type { Tensor } from '../index.js';
import { packed } from './packed.js';

type LinearMap = (x: Tensor) => Tensor;

/**
 * `kernel(x)`, for a kernel that is linear in `x`. The gradient of such a map is its transpose; if `transposed` is
 * built with this function too, derivatives of every order follow.
 */
export function linear(op: string, x: Tensor, kernel: LinearMap, transposed: LinearMap): Tensor {
  const forward = (input: Tensor) => kernel(packed(op, input));
  return x.requiresGrad ? customGrad(forward, (gradient) => transposed(gradient))(x) : forward(x);
}
