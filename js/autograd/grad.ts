import { query } from '../runtime/invoke.js';
import { callback } from '../runtime/parameters.js';
import { requireSynchronous } from '../runtime/scope.js';
import { requireNoSurplus, signature } from '../runtime/signature.js';
import { computeAll, tensor, tensors } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';

const parseGrad = signature('grad', [tensor('loss'), tensors('inputs')], []);

/**
 * The gradient of a one-element `loss` for each of `inputs`, which may be intermediate results too. An input that the
 * loss does not depend on gets zeros. It frees the loss's graph, and leaves every `t.grad()` as it is.
 *
 * @throws {@link GradError} if the graph is already freed, or a tensor that it saved has been written to.
 */
export function grad(loss: Tensor, inputs: readonly Tensor[], ...surplus: []): Tensor[] {
  return computeAll('grad', 'gradients', parseGrad([loss, inputs, ...surplus]));
}

/**
 * Runs `fn` without recording ops, and returns its result. Inside it, tensors that require a gradient may be written.
 *
 * @throws {@link ArgumentError} if `fn` returns a promise.
 */
export function noGrad<T>(fn: () => T, ...surplus: []): T {
  callback.parse(fn, 'noGrad', 'fn');
  requireNoSurplus('noGrad', 'fn', surplus);
  const wasEnabled = query('noGrad', 'exchangeGradEnabled', [false]) !== 0;
  try {
    return requireSynchronous('noGrad', fn());
  } finally {
    query('noGrad', 'exchangeGradEnabled', [wasEnabled]);
  }
}
