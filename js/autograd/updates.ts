// What layers and optimizers do to parameters in place. Each of these does all that it says, or throws and does nothing.
import { invoke } from '../runtime/invoke.js';
import type { Tensor } from '../tensor/tensor.js';

/** @internal Whether a recorded op made it, so that it cannot be a leaf. */
export const isRecorded = (op: string, tensor: Tensor): boolean => invoke(op, 'isRecorded', [tensor]) !== 0;

/** @internal `target.assign(source)` for each pair, from the values that the sources held before. */
export function assignAll(op: string, targets: readonly Tensor[], sources: readonly Tensor[]): void {
  invoke(op, 'assignAll', [targets, sources]);
}

/** @internal Multiplies a leaf's gradient, if it has one. */
export function scaleGradient(op: string, leaf: Tensor, factor: number): void {
  invoke(op, 'scaleGradient', [leaf, factor]);
}

/** @internal Throws if a step of this leaf would. No step allocates, so after this none can fail. */
export function checkStep(leaf: Tensor): void {
  invoke('step', 'checkStep', [leaf]);
}

interface StepSettings {
  lr: number;
  weightDecay: number;
  maximize: boolean;
}

/** @internal `state` is the count of steps, and then the velocity if there is momentum. */
export function sgdStep(
  leaf: Tensor,
  [steps, velocity]: readonly Tensor[],
  settings: StepSettings & { momentum: number; dampening: number; nesterov: boolean },
): void {
  const { lr, weightDecay, momentum, dampening, nesterov, maximize } = settings;
  invoke('step', 'sgdStep', [leaf, steps, velocity, lr, weightDecay, momentum, dampening, nesterov, maximize]);
}

/** @internal `state` is the count of steps, the two moments, and for AMSGrad the largest mean square. */
export function adamStep(
  leaf: Tensor,
  [steps, mean, square, largest]: readonly Tensor[],
  { lr, weightDecay, betas, eps, maximize }: StepSettings & { betas: readonly number[]; eps: number },
  decoupled: boolean,
): void {
  invoke('step', 'adamStep', [
    leaf,
    steps,
    mean,
    square,
    largest,
    lr,
    weightDecay,
    betas[0],
    betas[1],
    eps,
    decoupled,
    maximize,
  ]);
}
