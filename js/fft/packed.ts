import { internals, Tensor } from '../index.js';
import { countOf } from '../support/values.js';
import { doublesIn, kernelsFor } from './kernels.js';

/**
 * `x.contiguous()` for a kernel, so without a gradient. A complex tensor with two axes swapped is common here, and has a
 * kernel of its own, because the core's copy would walk it in runs of two.
 */
export function packed(op: string, x: Tensor): Tensor {
  const isContiguous = (tensor: Tensor) => internals.extensions.describe(op, tensor).isContiguous;
  if (isContiguous(x)) return x;
  const last = x.shape.at(-1) === 2 ? x.ndim - 2 : 0;
  for (let axis = last - 1; axis >= 0; axis--) {
    const source = x.transpose(axis, last);
    if (!isContiguous(source)) continue;
    const { shape } = source;
    const [outer, middle] = [shape.slice(0, axis), shape.slice(axis + 1, last)].map(countOf);
    const target = Tensor.zeros(x.shape, x.dtype);
    kernelsFor(op).swapAxes(doublesIn(x), source, target, outer, shape[axis], middle, shape[last]);
    return target;
  }
  return x.contiguous();
}
