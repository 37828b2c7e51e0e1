import { F, noGrad, scope, ShapeError, Tensor } from '../../index.js';
import type { Optional } from '../../index.js';
import { count, dtypeOption, flag, fraction, kind, listOf, nonNegative, show, signature } from '../arguments.js';
import type { FloatDType } from '../arguments.js';
import { addFilled, building, Layer } from '../layer.js';
import { overwrite } from '../state.js';

const trailingShape = kind((value, op, name) => {
  const sizes = typeof value === 'number' ? [value] : value;
  return listOf(count, 'a size or an array of sizes').parse(sizes, op, name);
})('normalizedShape');

/** The options of `RMSNorm`. */
export interface RMSNormOptions {
  /** Added under the root. Default: the dtype's machine epsilon in `RMSNorm`, 1e-5 in `LayerNorm`. */
  eps?: number;
  /** Whether it has parameters. Default: true. */
  elementwiseAffine?: boolean;
  /** Default: `'float32'`. */
  dtype?: FloatDType;
}

/** The options of `LayerNorm`. */
export interface LayerNormOptions extends RMSNormOptions {
  /** Whether it has a bias beside its weight. Default: true. */
  bias?: boolean;
}

const affine = flag('elementwiseAffine', true);
const parseLayerNorm = signature(
  'LayerNorm',
  [trailingShape],
  [nonNegative('eps', 1e-5), affine, flag('bias', true), dtypeOption],
);
const parseRmsNorm = signature('RMSNorm', [trailingShape], [nonNegative('eps'), affine, dtypeOption]);

/** Gives the last axes a mean of 0 and a variance of 1, and then scales and shifts them. */
export class LayerNorm extends Layer {
  /** Ones at first; borrowed. */
  readonly weight: Tensor | null;
  /** Zeros at first; borrowed. */
  readonly bias: Tensor | null;
  readonly #shape: number[];
  readonly #eps: number;

  constructor(normalizedShape: number | readonly number[], ...rest: Optional<number, LayerNormOptions>) {
    const [shape, eps, isAffine, hasBias, dtype] = parseLayerNorm([normalizedShape, ...rest]);
    super();
    this.#shape = shape;
    this.#eps = eps;
    this.weight = isAffine ? addFilled(this, 'weight', shape, 1, dtype) : null;
    this.bias = isAffine && hasBias ? addFilled(this, 'bias', shape, 0, dtype) : null;
  }

  protected compute(input: Tensor): Tensor {
    return F.layerNorm(input, this.#shape, { weight: this.weight, bias: this.bias, eps: this.#eps });
  }
}

/** Divides the last axes by their root mean square, and then scales them. */
export class RMSNorm extends Layer {
  /** Ones at first; borrowed. */
  readonly weight: Tensor | null;
  readonly #shape: number[];
  readonly #eps: number | undefined;

  constructor(normalizedShape: number | readonly number[], ...rest: Optional<number, RMSNormOptions>) {
    const [shape, eps, isAffine, dtype] = parseRmsNorm([normalizedShape, ...rest]);
    super();
    this.#shape = shape;
    this.#eps = eps;
    this.weight = isAffine ? addFilled(this, 'weight', shape, 1, dtype) : null;
  }

  protected compute(input: Tensor): Tensor {
    return F.rmsNorm(input, this.#shape, { weight: this.weight, eps: this.#eps });
  }
}

/** The options of `BatchNorm2d`. */
export interface BatchNorm2dOptions {
  /** Added to the variance. Default: 1e-5. */
  eps?: number;
  /** A new batch's share in the running statistics; `null` weighs all batches alike. Default: 0.1. */
  momentum?: number | null;
  /** Whether it has a weight and a bias. Default: true. */
  affine?: boolean;
  /** Whether it keeps running statistics. Without them it uses the batch's in both modes. Default: true. */
  trackRunningStats?: boolean;
  /** Default: `'float32'`. */
  dtype?: FloatDType;
}

const momentum = kind((value, op, name) => (value === null ? null : fraction.parse(value, op, name)));
const parseBatchNorm = signature(
  'BatchNorm2d',
  [count('numFeatures')],
  [
    nonNegative('eps', 1e-5),
    momentum('momentum', 0.1),
    flag('affine', true),
    flag('trackRunningStats', true),
    dtypeOption,
  ],
);

const OTHER_AXES = [0, 2, 3];

/**
 * Normalizes each channel of [batch, channels, height, width]: by the batch's statistics in training mode, and by
 * their running averages in evaluation mode.
 */
export class BatchNorm2d extends Layer {
  /** Ones at first; borrowed. */
  readonly weight: Tensor | null;
  /** Zeros at first; borrowed. */
  readonly bias: Tensor | null;
  /** `running_mean` in the state dict; borrowed. */
  readonly runningMean: Tensor | null;
  /** `running_var` in the state dict; borrowed. */
  readonly runningVar: Tensor | null;
  /** `num_batches_tracked` in the state dict; borrowed. */
  readonly numBatchesTracked: Tensor | null;
  readonly #channels: number;
  readonly #eps: number;
  readonly #momentum: number | null;

  constructor(numFeatures: number, ...rest: Optional<number, BatchNorm2dOptions>) {
    const [channels, eps, momentum, isAffine, tracks, dtype] = parseBatchNorm([numFeatures, ...rest]);
    super();
    this.#channels = channels;
    this.#eps = eps;
    this.#momentum = momentum;
    this.weight = isAffine ? addFilled(this, 'weight', [channels], 1, dtype) : null;
    this.bias = isAffine ? addFilled(this, 'bias', [channels], 0, dtype) : null;
    const track = (name: string, make: () => Tensor) =>
      tracks ? building(this, () => this.addBuffer(name, make())) : null;
    this.runningMean = track('running_mean', () => Tensor.zeros([channels], dtype));
    this.runningVar = track('running_var', () => Tensor.ones([channels], dtype));
    this.numBatchesTracked = track('num_batches_tracked', () => Tensor.zeros([], 'int64'));
  }

  protected compute(input: Tensor): Tensor {
    if (input.ndim !== 4 || input.shape[1] !== this.#channels) {
      const expected = `[batch, ${this.#channels}, height, width]`;
      throw new ShapeError(`BatchNorm2d: input must have shape ${expected}, not ${show(input.shape)}`);
    }
    const normalize = (mean: Tensor, variance: Tensor) =>
      F.batchNorm(input, mean, variance, { weight: this.weight, bias: this.bias, eps: this.#eps });
    if (!this.training && this.runningMean && this.runningVar) return normalize(this.runningMean, this.runningVar);

    const samples = input.size / this.#channels;
    if (samples < 2) {
      throw new ShapeError(
        `BatchNorm2d: batch statistics need two values a channel, but input is ${show(input.shape)}`,
      );
    }
    return scope(() => {
      const mean = input.mean(OTHER_AXES);
      const variance = input.var(OTHER_AXES, { correction: 0 });
      const output = normalize(mean, variance);
      noGrad(() => this.#track(mean, variance.mul(samples / (samples - 1))));
      return output;
    });
  }

  #track(mean: Tensor, unbiasedVariance: Tensor): void {
    const { runningMean, runningVar, numBatchesTracked } = this;
    if (!runningMean || !runningVar || !numBatchesTracked) return;
    const batches = numBatchesTracked.item() + 1;
    const share = this.#momentum ?? 1 / batches;
    const blend = (running: Tensor, batch: Tensor) => running.mul(1 - share).add(batch.mul(share));
    overwrite('BatchNorm2d', [
      [runningMean, blend(runningMean, mean)],
      [runningVar, blend(runningVar, unbiasedVariance)],
      [numBatchesTracked, Tensor.scalar(batches, 'int64')],
    ]);
  }
}
