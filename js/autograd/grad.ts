import { query } from '../runtime/invoke.js';
import { callback, flag } from '../runtime/parameters.js';
import { requireSynchronous } from '../runtime/scope.js';
import { requireNoSurplus, signature } from '../runtime/signature.js';
import type { Optional } from '../runtime/signature.js';
import type { GraphOptions } from '../tensor/methods.js';
import { tensor, tensors } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';
import { differentiate } from '../tensor/traversal.js';

/** The options of {@link grad}. */
export interface GradOptions extends GraphOptions {
  /** The gradient of the output itself, in its shape. Without it, the output must have one element. */
  gradOutput?: Tensor;
}

const parseGrad = signature(
  'grad',
  [tensor('loss'), tensors('inputs')],
  [tensor('gradOutput'), flag('createGraph', false), flag('retainGraph')],
);

/**
 * The gradient of `loss` for each of `inputs`, which may be intermediate results too. An input that the loss does not
 * depend on gets zeros. It frees the loss's graph unless told otherwise, and leaves every `t.grad()` as it is.
 *
 * @throws {@link GradError} if the graph is already freed, or a tensor that it saved has been written to.
 */
export function grad(loss: Tensor, inputs: readonly Tensor[], ...options: Optional<Tensor, GradOptions>): Tensor[] {
  const [output, wanted, seed, createGraph, retainGraph] = parseGrad([loss, inputs, ...options]);
  return differentiate('grad', output, seed, wanted, createGraph, retainGraph);
}

/** @internal Runs `fn` with recording on or off. */
export function withRecording<T>(op: string, enabled: boolean, fn: () => T): T {
  const wasEnabled = query(op, 'exchangeGradEnabled', [enabled]) !== 0;
  try {
    return fn();
  } finally {
    query(op, 'exchangeGradEnabled', [wasEnabled]);
  }
}

/**
 * Runs `fn` without recording ops, and returns its result. Inside it, tensors that require a gradient may be written.
 *
 * @throws {@link ArgumentError} if `fn` returns a promise.
 */
export function noGrad<T>(fn: () => T, ...surplus: []): T {
  callback.parse(fn, 'noGrad', 'fn');
  requireNoSurplus('noGrad', 'fn', surplus);
  return withRecording('noGrad', false, () => requireSynchronous('noGrad', fn()));
}
