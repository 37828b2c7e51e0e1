import { internals } from '../../index.js';
import type { Optional } from '../../index.js';
import { belowOne, flag, kind, listOf, nonNegative, refuse } from '../arguments.js';
import { Recipe, withMoments } from './algorithm.js';
import type { Algorithm } from './algorithm.js';
import type { Trained } from './groups.js';
import { Optimizer } from './optimizer.js';

/** The options of `Adam` and `AdamW`, as in PyTorch. */
export type AdamOptions = {
  /** The learning rate. Default: 1e-3. */
  lr?: number;
  /** How slowly the mean and the mean square of the gradient change. Default: [0.9, 0.999]. */
  betas?: readonly number[];
  /** Added to the root mean square. Default: 1e-8. */
  eps?: number;
  /** Default: 0 in `Adam`, 0.01 in `AdamW`. */
  weightDecay?: number;
  /** Divides by the largest mean square so far. Default: false. */
  amsgrad?: boolean;
  /** Climbs the gradient. Default: false. */
  maximize?: boolean;
};

const betas = kind((value, op, name) => {
  const pair = listOf(belowOne, 'two numbers').parse(value, op, name);
  return pair.length === 2 ? pair : refuse(value, op, name, 'two numbers');
});

function adam(name: string, decoupled: boolean): Algorithm<Required<AdamOptions>> {
  return {
    name,
    options: [
      nonNegative('lr', 1e-3),
      betas('betas', [0.9, 0.999]),
      nonNegative('eps', 1e-8),
      nonNegative('weightDecay', decoupled ? 0.01 : 0),
      flag('amsgrad', false),
      flag('maximize', false),
    ],
    moments: ({ amsgrad }) => ({ exp_avg: true, exp_avg_sq: true, max_exp_avg_sq: amsgrad }),
    step(members) {
      for (const [{ parameter, settings }, state] of withMoments(this, members)) {
        internals.updates.adamStep(parameter, state, settings, decoupled);
      }
    },
  };
}

/** Adam. Its weight decay is added to the gradient. */
export class Adam extends Optimizer<Required<AdamOptions>> {
  constructor(parameters: Trained<AdamOptions>, ...options: Optional<number, AdamOptions>) {
    super(parameters, new Recipe(adam('Adam', false), [parameters, ...options]));
  }
}

/** Adam whose weight decay shrinks the parameters directly. */
export class AdamW extends Optimizer<Required<AdamOptions>> {
  constructor(parameters: Trained<AdamOptions>, ...options: Optional<number, AdamOptions>) {
    super(parameters, new Recipe(adam('AdamW', true), [parameters, ...options]));
  }
}
