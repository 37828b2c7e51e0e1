// PyTorch's schedulers. An epoch is one call of `step`, be that once a batch or once a pass over the data.
import { ArgumentError, scope, Tensor } from '../../index.js';
import type { Optional } from '../../index.js';
import type { Kind } from '../../runtime/parameters.js';
import {
  belowOne,
  callback,
  choice,
  flag,
  fraction,
  guarded,
  kind,
  listOf,
  nonNegative,
  numberKind,
  positive,
  positiveInteger,
  requireAlive,
  show,
  signature,
  wholeFrom,
} from '../arguments.js';
import type { Optimizer } from './optimizer.js';
import { LRScheduler, scheduled } from './scheduler.js';

type Scheduled = Optimizer<object>;

/** One value for all groups, or one for each. */
export type PerGroup<T> = T | readonly T[];

const perGroup = <T>(entry: Kind<T>, optimizer: unknown) =>
  kind((value, op, name): T[] => {
    const groups = scheduled.parse(optimizer, op, 'optimizer');
    if (!Array.isArray(value)) return groups.map(() => entry.parse(value, op, name));
    if (value.length === groups.length) return listOf(entry, 'an array').parse(value, op, name);
    throw new ArgumentError(`${op}: ${name} has ${value.length} values, but there are ${groups.length} groups`);
  });

/** Multiplies the rates by `gamma` (0.1) every `stepSize` epochs. */
export class StepLR extends LRScheduler {
  constructor(optimizer: Scheduled, stepSize: number, ...rest: Optional<number, { gamma?: number }>) {
    const parse = signature('StepLR', [scheduled, positiveInteger('stepSize')], [nonNegative('gamma', 0.1)]);
    const [, , gamma] = parse([optimizer, stepSize, ...rest]);
    super(optimizer, { rate: (epoch, lr) => (epoch > 0 && epoch % stepSize === 0 ? lr * gamma : lr) });
  }
}

/** Multiplies the rates by `gamma` every epoch. */
export class ExponentialLR extends LRScheduler {
  constructor(optimizer: Scheduled, gamma: number, ...surplus: []) {
    signature('ExponentialLR', [scheduled, nonNegative('gamma')], [])([optimizer, gamma, ...surplus]);
    super(optimizer, { rate: (epoch, lr) => (epoch > 0 ? lr * gamma : lr) });
  }
}

/** Lowers the rates to `etaMin` (0) along half a cosine, in `tMax` epochs. After that they rise again. */
export class CosineAnnealingLR extends LRScheduler {
  constructor(optimizer: Scheduled, tMax: number, ...rest: Optional<number, { etaMin?: number }>) {
    const parse = signature('CosineAnnealingLR', [scheduled, positiveInteger('tMax')], [nonNegative('etaMin', 0)]);
    const [, , least] = parse([optimizer, tMax, ...rest]);
    const height = (epoch: number) => (1 + Math.cos((Math.PI * epoch) / tMax)) / 2;
    super(optimizer, {
      rate(epoch, lr, base) {
        if (epoch === 0) return lr;
        if ((epoch - 1) % (2 * tMax) === tMax) return lr + (base - least) * height(epoch);
        return (height(epoch) / height(epoch - 1)) * (lr - least) + least;
      },
    });
  }
}

/** The options of `LinearLR`. */
export interface LinearLROptions {
  /** Above 0. Default: 1/3. */
  startFactor?: number;
  /** Default: 1. */
  endFactor?: number;
  /** The epoch at which it reaches `endFactor`. Default: 5. */
  totalIters?: number;
}

/** Scales the rates by a factor that changes linearly, as for a warm-up. */
export class LinearLR extends LRScheduler {
  constructor(optimizer: Scheduled, ...rest: Optional<number, LinearLROptions>) {
    const share = numberKind('above 0 and at most 1', (value) => value > 0 && value <= 1);
    const options = [share('startFactor', 1 / 3), fraction('endFactor', 1), wholeFrom(0)('totalIters', 5)] as const;
    const [, start, end, total] = signature('LinearLR', [scheduled], options)([optimizer, ...rest]);
    const factor = (epoch: number) => (start * (total - epoch) + end * epoch) / total;
    super(optimizer, {
      rate: (epoch, lr) => (epoch === 0 ? lr * start : epoch > total ? lr : (lr * factor(epoch)) / factor(epoch - 1)),
    });
  }
}

/** Sets each rate to its first value times `lrLambda(epoch)`. */
export class LambdaLR extends LRScheduler {
  constructor(optimizer: Scheduled, lrLambda: PerGroup<(epoch: number) => number>, ...surplus: []) {
    const parse = signature('LambdaLR', [scheduled, perGroup(callback, optimizer)('lrLambda')], []);
    const [, lambdas] = parse([optimizer, lrLambda, ...surplus]);
    super(optimizer, {
      rate: (epoch, _lr, base, group) =>
        base * scope(() => nonNegative.parse(lambdas[group](epoch), 'LambdaLR', `lrLambda(${epoch})`)),
    });
  }
}

/** Follows each of `schedulers` in turn, changing at the epochs of `milestones`. Step this one, not those. */
export class SequentialLR extends LRScheduler {
  constructor(optimizer: Scheduled, schedulers: readonly LRScheduler[], milestones: readonly number[], ...surplus: []) {
    const op = 'SequentialLR';
    const member = guarded<LRScheduler>(
      'a scheduler of the same optimizer, and no ReduceLROnPlateau',
      (value) =>
        value instanceof LRScheduler &&
        LRScheduler.optimizerOf(value) === optimizer &&
        !(value instanceof ReduceLROnPlateau),
    );
    const [, members, starts] = signature(
      op,
      [scheduled, listOf(member, 'an array')('schedulers'), listOf(wholeFrom(0), 'an array')('milestones')],
      [],
    )([optimizer, schedulers, milestones, ...surplus]);
    if (starts.length !== members.length - 1 || starts.some((start, index) => start < starts[index - 1])) {
      throw new ArgumentError(
        `${op}: milestones must rise, and be one fewer than the ${members.length} schedulers, not ${show(starts)}`,
      );
    }
    super(optimizer, { rate: (_epoch, lr) => lr, turns: members.map((turn, index) => [starts[index - 1] ?? 0, turn]) });
  }
}

/** The options of `OneCycleLR`. It needs `totalSteps`, or else `epochs` and `stepsPerEpoch`. */
export interface OneCycleLROptions {
  /** The length of the cycle. */
  totalSteps?: number;
  /** Passes over the data. */
  epochs?: number;
  /** Batches in a pass. */
  stepsPerEpoch?: number;
  /** The share of the cycle in which the rate rises. Default: 0.3. */
  pctStart?: number;
  /** Default: `'cos'`. */
  annealStrategy?: 'cos' | 'linear';
  /** Moves `momentum`, or Adam's first beta, against the rate. Default: true. */
  cycleMomentum?: boolean;
  /** Default: 0.85. */
  baseMomentum?: PerGroup<number>;
  /** Default: 0.95. */
  maxMomentum?: PerGroup<number>;
  /** The first rate is `maxLr` over this. Default: 25. */
  divFactor?: number;
  /** The last rate is the first over this. Default: 1e4. */
  finalDivFactor?: number;
  /** Falls to the first rate as fast as it rose, and only then to the last. Default: false. */
  threePhase?: boolean;
}

/** Raises the rates to `maxLr`, and then lowers them far below their start. Step it after each batch. */
export class OneCycleLR extends LRScheduler {
  constructor(optimizer: Scheduled, maxLr: PerGroup<number>, ...rest: Optional<number, OneCycleLROptions>) {
    const op = 'OneCycleLR';
    const momenta = perGroup(belowOne, optimizer);
    const [
      groups,
      peaks,
      steps,
      epochs,
      batches,
      rising,
      strategy,
      cycles,
      lows,
      highs,
      over,
      finallyOver,
      threePhase,
    ] = signature(
      op,
      [scheduled, perGroup(nonNegative, optimizer)('maxLr')],
      [
        positiveInteger('totalSteps'),
        positiveInteger('epochs'),
        positiveInteger('stepsPerEpoch'),
        fraction('pctStart', 0.3),
        choice('cos', 'linear')('annealStrategy', 'cos'),
        flag('cycleMomentum', true),
        momenta('baseMomentum'),
        momenta('maxMomentum'),
        positive('divFactor', 25),
        positive('finalDivFactor', 1e4),
        flag('threePhase', false),
      ],
    )([optimizer, maxLr, ...rest]);
    const total = steps ?? (epochs && batches && epochs * batches);
    if (!total) throw new ArgumentError(`${op}: give totalSteps, or epochs and stepsPerEpoch`);
    if (cycles && !('momentum' in groups[0] || 'betas' in groups[0])) {
      throw new ArgumentError(`${op}: the optimizer has neither momentum nor betas; pass { cycleMomentum: false }`);
    }
    const turns = [0, rising * total - 1, ...(threePhase ? [2 * rising * total - 2] : []), total - 1];
    const valueAt = (epoch: number, first: number, peak: number, last: number) => {
      if (epoch > total) throw new ArgumentError(`step: the cycle of ${total} steps has ended`);
      const values = threePhase ? [first, peak, first, last] : [first, peak, last];
      let phase = 1;
      while (phase < turns.length - 1 && epoch > turns[phase]) phase++;
      const span = turns[phase] - turns[phase - 1];
      const done = span === 0 ? 1 : (epoch - turns[phase - 1]) / span;
      const left = strategy === 'cos' ? (1 + Math.cos(Math.PI * done)) / 2 : 1 - done;
      // The step after the last one lies beyond the end, where a line may have passed zero.
      return Math.max(0, values[phase] + (values[phase - 1] - values[phase]) * left);
    };
    super(optimizer, {
      rate: (epoch, _lr, _base, group) =>
        valueAt(epoch, peaks[group] / over, peaks[group], peaks[group] / over / finallyOver),
      also(epoch) {
        for (const [index, group] of cycles ? groups.entries() : []) {
          const high = highs?.[index] ?? 0.95;
          const momentum = valueAt(epoch, high, lows?.[index] ?? 0.85, high);
          if (!Array.isArray(group.betas)) group.momentum = momentum;
          else group.betas = [momentum < 1 ? momentum : high, ...(group.betas as number[]).slice(1)];
        }
      },
    });
  }
}

/** The options of `ReduceLROnPlateau`. */
export interface ReduceLROnPlateauOptions {
  /** Whether a lower or a higher metric is better. Default: `'min'`. */
  mode?: 'min' | 'max';
  /** Below 1. Default: 0.1. */
  factor?: number;
  /** How many epochs without improvement it lets pass. Default: 10. */
  patience?: number;
  /** The least change that is an improvement. Default: 1e-4. */
  threshold?: number;
  /** Whether `threshold` is a share of the best metric. Default: `'rel'`. */
  thresholdMode?: 'rel' | 'abs';
  /** How many epochs it waits after a reduction. Default: 0. */
  cooldown?: number;
  /** Default: 0. */
  minLr?: PerGroup<number>;
  /** A smaller reduction is left out. Default: 1e-8. */
  eps?: number;
}

/** Multiplies the rates by `factor` when a metric has stopped improving. */
export class ReduceLROnPlateau extends LRScheduler {
  readonly #observe: (metric: number) => void;

  constructor(optimizer: Scheduled, ...rest: Optional<'min' | 'max', ReduceLROnPlateauOptions>) {
    const [, mode, factor, patience, threshold, thresholdMode, cooldown, floors, eps] = signature(
      'ReduceLROnPlateau',
      [scheduled],
      [
        choice('min', 'max')('mode', 'min'),
        belowOne('factor', 0.1),
        wholeFrom(0)('patience', 10),
        nonNegative('threshold', 1e-4),
        choice('rel', 'abs')('thresholdMode', 'rel'),
        wholeFrom(0)('cooldown', 0),
        perGroup(nonNegative, optimizer)('minLr'),
        nonNegative('eps', 1e-8),
      ],
    )([optimizer, ...rest]);
    const better = mode === 'min' ? -1 : 1;
    const own = { best: -better * Infinity, num_bad_epochs: 0, cooldown_counter: 0 };
    let isDue = false;
    super(optimizer, {
      own,
      rate(_epoch, lr, _base, group) {
        const lower = Math.max(lr * factor, floors?.[group] ?? 0);
        return isDue && lr - lower > eps ? lower : lr;
      },
    });
    this.#observe = (metric) => {
      const bar = thresholdMode === 'rel' ? own.best * (1 + better * threshold) : own.best + better * threshold;
      if (better * metric > better * bar) [own.best, own.num_bad_epochs] = [metric, 0];
      else own.num_bad_epochs++;
      if (own.cooldown_counter > 0) [own.cooldown_counter, own.num_bad_epochs] = [own.cooldown_counter - 1, 0];
      isDue = own.num_bad_epochs > patience;
      if (isDue) [own.cooldown_counter, own.num_bad_epochs] = [cooldown, 0];
    };
  }

  /** Takes this epoch's metric, such as the loss on data that is held out. */
  override step(metric: number | Tensor, ...surplus: []): void {
    const value = kind((given, op, name) =>
      given instanceof Tensor ? given.item() : numberKind('a number or a Tensor', () => true).parse(given, op, name),
    );
    const [parsed] = signature('step', [value('metric')], [])([metric, ...surplus]);
    requireAlive('step', this, 'the scheduler');
    this.#observe(parsed);
    super.step();
  }
}
