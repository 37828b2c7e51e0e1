// The norms that treat each channel alone, and may keep running statistics.
import { F, noGrad, scope, ShapeError, Tensor } from '../../index.js';
import type { Optional } from '../../index.js';
import { dtypeOption, flag, fraction, kind, nonNegative, positiveInteger, show, signature } from '../arguments.js';
import type { FloatDType } from '../arguments.js';
import { addFilled, building, Layer } from '../layer.js';
import { float, label } from '../printing.js';
import { overwrite } from '../state.js';

/** The options of `BatchNorm1d`, `BatchNorm2d` and `InstanceNorm2d`. */
export interface BatchNorm2dOptions {
  /** Added to the variance. Default: 1e-5. */
  eps?: number;
  /** A new batch's share in the running statistics; in a batch norm, `null` weighs all batches alike. Default: 0.1. */
  momentum?: number | null;
  /** Whether it has a weight and a bias. Default: true, but false in `InstanceNorm2d`. */
  affine?: boolean;
  /** Whether it keeps running statistics for evaluation mode. Default: true, but false in `InstanceNorm2d`. */
  trackRunningStats?: boolean;
  /** Default: `'float32'`. */
  dtype?: FloatDType;
}

/** The shapes that a norm takes, where C is the channels. */
type Shapes = readonly string[];

/** Normalizes by the input's statistics in training mode, and by their running averages in evaluation mode. */
export abstract class ChannelNorm extends Layer {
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
  readonly #op: string;
  readonly #shapes: Shapes;
  readonly #overBatch: boolean;
  readonly #channels: number;
  readonly #eps: number;
  readonly #momentum: number | null;

  /** @internal */
  constructor(type: Record<string, unknown>, shapes: Shapes, overBatch: boolean, args: unknown[]) {
    const [op] = Object.keys(type);
    const share = kind((value, op, name) => (value === null ? null : fraction.parse(value, op, name)));
    const [channels, eps, momentum, affine, tracks, dtype] = signature(
      op,
      [positiveInteger('numFeatures')],
      [
        nonNegative('eps', 1e-5),
        share('momentum', 0.1),
        flag('affine', overBatch),
        flag('trackRunningStats', overBatch),
        dtypeOption,
      ],
    )(args);
    super();
    this.#op = op;
    this.#shapes = shapes;
    this.#overBatch = overBatch;
    this.#channels = channels;
    this.#eps = eps;
    this.#momentum = momentum;
    this.weight = affine ? addFilled(this, 'weight', [channels], 1, dtype) : null;
    this.bias = affine ? addFilled(this, 'bias', [channels], 0, dtype) : null;
    const track = (name: string, make: () => Tensor) =>
      tracks ? building(this, () => this.addBuffer(name, make())) : null;
    this.runningMean = track('running_mean', () => Tensor.zeros([channels], dtype));
    this.runningVar = track('running_var', () => Tensor.ones([channels], dtype));
    this.numBatchesTracked = track('num_batches_tracked', () => Tensor.zeros([], 'int64'));
    label(this, type, { eps: float(eps), momentum: float(momentum), affine, track_running_stats: tracks }, [channels]);
  }

  protected compute(input: Tensor): Tensor {
    const axes = this.#shapes.map((shape) => shape.split(', ')).find(({ length }) => length === input.ndim);
    if (!axes || input.shape[axes.indexOf('C')] !== this.#channels) {
      const expected = this.#shapes.map((shape) => `[${shape.replace('C', String(this.#channels))}]`).join(' or ');
      throw new ShapeError(`${this.#op}: input must have shape ${expected}, not ${show(input.shape)}`);
    }
    return scope(() => (axes[0] === 'C' ? this.#normalize(input.unsqueeze(0)).squeeze(0) : this.#normalize(input)));
  }

  #normalize(input: Tensor): Tensor {
    const options = { weight: this.weight, bias: this.bias, eps: this.#eps };
    const { runningMean, runningVar } = this;
    if (!this.training && runningMean && runningVar) return F.batchNorm(input, runningMean, runningVar, options);

    const axes = [...input.shape.keys()].filter((axis) => axis > 1 || (axis === 0 && this.#overBatch));
    const samples = axes.reduce((product, axis) => product * input.shape[axis], 1);
    if (samples < 2) {
      const needs = `${this.#overBatch ? 'batch' : 'instance'} statistics need two values a channel`;
      throw new ShapeError(`${this.#op}: ${needs}, but input is ${show(input.shape)}`);
    }
    if (!this.#overBatch) {
      const output = F.groupNorm(input, this.#channels, options);
      if (runningMean) noGrad(() => this.#track(input.mean(axes).mean(0), input.var(axes).mean(0)));
      return output;
    }
    const mean = input.mean(axes);
    const variance = input.var(axes, { correction: 0 });
    const output = F.batchNorm(input, mean, variance, options);
    noGrad(() => this.#track(mean, variance.mul(samples / (samples - 1))));
    return output;
  }

  #track(mean: Tensor, unbiasedVariance: Tensor): void {
    const { runningMean, runningVar, numBatchesTracked } = this;
    if (!runningMean || !runningVar || !numBatchesTracked) return;
    // PyTorch's instance norm counts no batches, and without a momentum leaves the statistics as they are.
    const batches = numBatchesTracked.item() + Number(this.#overBatch);
    const share = this.#momentum ?? (this.#overBatch ? 1 / batches : 0);
    const blend = (running: Tensor, batch: Tensor) => running.mul(1 - share).add(batch.mul(share));
    overwrite(this.#op, [
      [runningMean, blend(runningMean, mean)],
      [runningVar, blend(runningVar, unbiasedVariance)],
      [numBatchesTracked, Tensor.scalar(batches, 'int64')],
    ]);
  }
}

/** Normalizes each channel of [batch, channels] or [batch, channels, length] over the batch. */
export class BatchNorm1d extends ChannelNorm {
  constructor(numFeatures: number, ...rest: Optional<number, BatchNorm2dOptions>) {
    super({ BatchNorm1d }, ['batch, C', 'batch, C, length'], true, [numFeatures, ...rest]);
  }
}

/** Normalizes each channel of [batch, channels, height, width] over the batch. */
export class BatchNorm2d extends ChannelNorm {
  constructor(numFeatures: number, ...rest: Optional<number, BatchNorm2dOptions>) {
    super({ BatchNorm2d }, ['batch, C, height, width'], true, [numFeatures, ...rest]);
  }
}

/** Normalizes each channel of each image of [batch, channels, height, width], or of one image. */
export class InstanceNorm2d extends ChannelNorm {
  constructor(numFeatures: number, ...rest: Optional<number, BatchNorm2dOptions>) {
    super({ InstanceNorm2d }, ['batch, C, height, width', 'C, height, width'], false, [numFeatures, ...rest]);
  }
}
