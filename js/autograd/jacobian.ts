import { DTypeError, GradError } from '../errors.js';
import { callback } from '../runtime/parameters.js';
import { scope } from '../runtime/scope.js';
import { signature } from '../runtime/signature.js';
import { show } from '../runtime/values.js';
import { tensor } from '../tensor/operation.js';
import { Tensor } from '../tensor/tensor.js';
import { differentiate } from '../tensor/traversal.js';
import { resultOf } from './callbacks.js';
import { withRecording } from './grad.js';

function requireFloat(op: string, name: string, { dtype }: Tensor): void {
  if (!dtype.includes('float')) throw new DTypeError(`${op}: ${name} must be a float tensor, not ${dtype}`);
}

/** The Jacobian of what `outputOf` makes of a leaf with the values of `x`: a backward pass for each row. */
function rowsOf(op: string, x: Tensor, outputOf: (leaf: Tensor) => Tensor): Tensor {
  const { dtype, shape, size } = x;
  requireFloat(op, 'x', x);
  return scope(() => {
    const leaf = x.detach();
    leaf.requiresGrad = true;
    const output = withRecording(op, true, () => outputOf(leaf));
    requireFloat(op, 'the result of fn', output);
    const result = Tensor.zeros([...output.shape, ...shape], { dtype });
    if (!output.requiresGrad) return result;
    const rows = result.reshape([output.size, size]);
    const unit = Tensor.zeros([output.size], { dtype: output.dtype });
    const seed = unit.reshape(output.shape);
    for (let row = 0; row < output.size; row++) {
      scope(() => {
        unit.set([row], 1);
        rows.set([row], differentiate(op, output, seed, [leaf], false, true)[0].reshape([size]));
        unit.set([row], 0);
      });
    }
    return result;
  });
}

const parseJacobian = signature('jacobian', [callback('fn'), tensor('x')], []);
const parseHessian = signature('hessian', [callback('fn'), tensor('x')], []);

/**
 * The derivative of each element of `fn(x)` by each of `x`, in the shape `[...fn(x).shape, ...x.shape]`, outside any
 * graph. `fn` runs once, in a scope, and its argument is borrowed.
 */
export function jacobian(fn: (x: Tensor) => Tensor, x: Tensor, ...surplus: []): Tensor {
  const op = 'jacobian';
  parseJacobian([fn, x, ...surplus]);
  return rowsOf(op, x, (leaf) => resultOf(op, 'fn', fn(leaf)));
}

/**
 * The second derivatives of the one-element `fn(x)`, in the shape `[...x.shape, ...x.shape]`, outside any graph. `fn`
 * runs once, in a scope, and its argument is borrowed.
 */
export function hessian(fn: (x: Tensor) => Tensor, x: Tensor, ...surplus: []): Tensor {
  const op = 'hessian';
  parseHessian([fn, x, ...surplus]);
  return rowsOf(op, x, (leaf) => {
    const value = resultOf(op, 'fn', fn(leaf));
    requireFloat(op, 'the result of fn', value);
    if (value.size !== 1) throw new GradError(`${op}: fn must return one element, not shape ${show(value.shape)}`);
    return value.requiresGrad ? differentiate(op, value, undefined, [leaf], true)[0] : leaf.detach();
  });
}
