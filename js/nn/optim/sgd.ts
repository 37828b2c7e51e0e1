import { ArgumentError, internals } from '../../index.js';
import type { Optional } from '../../index.js';
import { flag, nonNegative } from '../arguments.js';
import { Recipe, withMoments } from './algorithm.js';
import type { Algorithm } from './algorithm.js';
import type { Trained } from './groups.js';
import { Optimizer } from './optimizer.js';

/** The options of `SGD`, as in PyTorch. */
export type SGDOptions = {
  /** The learning rate. Default: 1e-3. */
  lr?: number;
  /** The share of its velocity that a parameter keeps. Default: 0. */
  momentum?: number;
  /** The share of a gradient that is left out of the velocity. Default: 0. */
  dampening?: number;
  /** Adds this multiple of a parameter to its gradient. Default: 0. */
  weightDecay?: number;
  /** Nesterov's momentum. Default: false. */
  nesterov?: boolean;
  /** Climbs the gradient. Default: false. */
  maximize?: boolean;
};

const sgd = (): Algorithm<Required<SGDOptions>> => ({
  name: 'SGD',
  options: [
    nonNegative('lr', 1e-3),
    nonNegative('momentum', 0),
    nonNegative('dampening', 0),
    nonNegative('weightDecay', 0),
    flag('nesterov', false),
    flag('maximize', false),
  ],
  check({ nesterov, momentum, dampening }) {
    if (nesterov && (momentum === 0 || dampening !== 0)) {
      throw new ArgumentError(`SGD: nesterov needs momentum and no dampening, not ${momentum} and ${dampening}`);
    }
  },
  moments: ({ momentum }) => ({ momentum_buffer: momentum !== 0 }),
  // The count only tells the kernel which gradient is the velocity's first, and so is not dampened.
  restarts: true,
  step(members) {
    for (const [{ parameter, settings }, state] of withMoments(this, members)) {
      internals.updates.sgdStep(parameter, state, settings);
    }
  },
});

/** Stochastic gradient descent, with momentum if asked. */
export class SGD extends Optimizer<Required<SGDOptions>> {
  constructor(parameters: Trained<SGDOptions>, ...options: Optional<number, SGDOptions>) {
    super(parameters, new Recipe(sgd(), [parameters, ...options]));
  }
}
