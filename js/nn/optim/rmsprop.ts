import { noGrad, scope } from '../../index.js';
import type { Optional, Tensor } from '../../index.js';
import { computeType, flag, nonNegative } from '../arguments.js';
import { overwrite } from '../state.js';
import { Recipe } from './algorithm.js';
import type { Algorithm, Member } from './algorithm.js';
import { averaged, averagedSquare, overRoot, plusScaled } from './formulas.js';
import type { Trained } from './groups.js';
import { Optimizer } from './optimizer.js';

/** The options of `RMSprop`, as in PyTorch. */
export type RMSpropOptions = {
  /** The learning rate. Default: 0.01. */
  lr?: number;
  /** How slowly the mean square of the gradient changes. Default: 0.99. */
  alpha?: number;
  /** Added to the root mean square. Default: 1e-8. */
  eps?: number;
  /** Adds this multiple of a parameter to its gradient. Default: 0. */
  weightDecay?: number;
  /** The share of its velocity that a parameter keeps. Default: 0. */
  momentum?: number;
  /** Divides by the gradient's standard deviation, not by its root mean square. Default: false. */
  centered?: boolean;
  /** Climbs the gradient. Default: false. */
  maximize?: boolean;
};

type Settings = Required<RMSpropOptions>;

/** Each tensor that a step changes, with its new values. */
function changesOf({ parameter, state, settings }: Member<Settings>): [Tensor, Tensor][] {
  const { lr, alpha, eps, weightDecay, momentum, centered, maximize } = settings;
  let gradient = parameter.grad()?.to(computeType(parameter));
  if (!gradient) return [];
  const changes: [Tensor, Tensor][] = [];
  const next = (name: string, compute: (old: Tensor) => Tensor) => {
    const old = state[name] as Tensor;
    changes.push([old, compute(old)]);
    return changes.at(-1)![1];
  };
  const values = parameter.to(gradient.dtype);
  if (maximize) gradient = gradient.neg();
  const slope = weightDecay === 0 ? gradient : plusScaled(gradient, values, weightDecay);
  next('step', (steps) => steps.add(1));
  let square = next('square_avg', (old) => averagedSquare(old, slope, alpha, 1 - alpha));
  if (centered) square = square.sub(next('grad_avg', (old) => averaged(old, slope, alpha, 1 - alpha)).square());
  const scaled = overRoot(slope, square, eps);
  const change = momentum === 0 ? scaled : next('momentum_buffer', (old) => plusScaled(scaled, old, momentum));
  return [...changes, [parameter, plusScaled(values, change, -lr)]];
}

const rmsprop = (): Algorithm<Settings> => ({
  name: 'RMSprop',
  options: [
    nonNegative('lr', 0.01),
    nonNegative('alpha', 0.99),
    nonNegative('eps', 1e-8),
    nonNegative('weightDecay', 0),
    nonNegative('momentum', 0),
    flag('centered', false),
    flag('maximize', false),
  ],
  moments: ({ momentum, centered }) => ({ square_avg: true, momentum_buffer: momentum !== 0, grad_avg: centered }),
  step: (members) =>
    noGrad(() =>
      overwrite(
        'step',
        members.flatMap((member) => scope(() => changesOf(member))),
      ),
    ),
});

/** Divides each gradient by a running root mean square of it. */
export class RMSprop extends Optimizer<Settings> {
  constructor(parameters: Trained<RMSpropOptions>, ...options: Optional<number, RMSpropOptions>) {
    super(parameters, new Recipe(rmsprop(), [parameters, ...options]));
  }
}
