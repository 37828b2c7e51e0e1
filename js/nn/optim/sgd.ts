import { ArgumentError, internals } from '../../index.js';
import type { Optional, Tensor } from '../../index.js';
import { flag, nonNegative, signature } from '../arguments.js';
import { Optimizer, trained } from './optimizer.js';
import type { Algorithm } from './optimizer.js';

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

const parse = signature(
  'SGD',
  [trained],
  [
    nonNegative('lr', 1e-3),
    nonNegative('momentum', 0),
    nonNegative('dampening', 0),
    nonNegative('weightDecay', 0),
    flag('nesterov', false),
    flag('maximize', false),
  ],
);

const sgd: Algorithm<Required<SGDOptions>> = {
  parse(args) {
    const [parameters, lr, momentum, dampening, weightDecay, nesterov, maximize] = parse(args);
    if (nesterov && (momentum === 0 || dampening !== 0)) {
      throw new ArgumentError(`SGD: nesterov needs momentum and no dampening, not ${momentum} and ${dampening}`);
    }
    return [parameters, { lr, momentum, dampening, weightDecay, nesterov, maximize }];
  },
  moments: ({ momentum }) => (momentum === 0 ? [] : ['momentum_buffer']),
  update: internals.updates.sgdStep,
};

/** Stochastic gradient descent, with momentum if asked. */
export class SGD extends Optimizer {
  constructor(parameters: readonly Tensor[], ...options: Optional<number, SGDOptions>) {
    super(sgd, [parameters, ...options]);
  }
}
