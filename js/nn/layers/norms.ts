import { ArgumentError, F } from '../../index.js';
import type { Optional, Tensor } from '../../index.js';
import { dtypeOption, flag, kind, listOf, nonNegative, positiveInteger, signature } from '../arguments.js';
import type { FloatDType } from '../arguments.js';
import { addFilled, Layer } from '../layer.js';
import { float, label } from '../printing.js';

const trailingShape = kind((value, op, name) => {
  const sizes = typeof value === 'number' ? [value] : value;
  return listOf(positiveInteger, 'a size or an array of sizes').parse(sizes, op, name);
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

/** Gives the last axes a mean of 0 and a variance of 1, and then scales and shifts them. */
export class LayerNorm extends Layer {
  /** Ones at first; borrowed. */
  readonly weight: Tensor | null;
  /** Zeros at first; borrowed. */
  readonly bias: Tensor | null;
  readonly #shape: number[];
  readonly #eps: number;

  constructor(normalizedShape: number | readonly number[], ...rest: Optional<number, LayerNormOptions>) {
    const [shape, eps, isAffine, hasBias, dtype] = signature(
      'LayerNorm',
      [trailingShape],
      [nonNegative('eps', 1e-5), affine, flag('bias', true), dtypeOption],
    )([normalizedShape, ...rest]);
    super();
    this.#shape = shape;
    this.#eps = eps;
    this.weight = isAffine ? addFilled(this, 'weight', shape, 1, dtype) : null;
    this.bias = isAffine && hasBias ? addFilled(this, 'bias', shape, 0, dtype) : null;
    label(this, { LayerNorm }, { eps: float(eps), elementwise_affine: isAffine }, [shape]);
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
    const [shape, eps, isAffine, dtype] = signature(
      'RMSNorm',
      [trailingShape],
      [nonNegative('eps'), affine, dtypeOption],
    )([normalizedShape, ...rest]);
    super();
    this.#shape = shape;
    this.#eps = eps;
    this.weight = isAffine ? addFilled(this, 'weight', shape, 1, dtype) : null;
    label(this, { RMSNorm }, { eps: float(eps), elementwise_affine: isAffine }, [shape]);
  }

  protected compute(input: Tensor): Tensor {
    return F.rmsNorm(input, this.#shape, { weight: this.weight, eps: this.#eps });
  }
}

/** The options of `GroupNorm`. */
export interface GroupNormOptions {
  /** Added to the variance. Default: 1e-5. */
  eps?: number;
  /** Whether it has a weight and a bias. Default: true. */
  affine?: boolean;
  /** Default: `'float32'`. */
  dtype?: FloatDType;
}

/** Gives each group of channels of [batch, channels, ...] a mean of 0 and a variance of 1; then scales and shifts. */
export class GroupNorm extends Layer {
  /** Ones at first; borrowed. */
  readonly weight: Tensor | null;
  /** Zeros at first; borrowed. */
  readonly bias: Tensor | null;
  readonly #groups: number;
  readonly #eps: number;

  constructor(numGroups: number, numChannels: number, ...rest: Optional<number, GroupNormOptions>) {
    const [groups, channels, eps, isAffine, dtype] = signature(
      'GroupNorm',
      [positiveInteger('numGroups'), positiveInteger('numChannels')],
      [nonNegative('eps', 1e-5), flag('affine', true), dtypeOption],
    )([numGroups, numChannels, ...rest]);
    if (channels % groups !== 0)
      throw new ArgumentError(`GroupNorm: ${groups} groups do not divide ${channels} channels`);
    super();
    this.#groups = groups;
    this.#eps = eps;
    this.weight = isAffine ? addFilled(this, 'weight', [channels], 1, dtype) : null;
    this.bias = isAffine ? addFilled(this, 'bias', [channels], 0, dtype) : null;
    label(this, { GroupNorm }, { eps: float(eps), affine: isAffine }, [groups, channels]);
  }

  protected compute(input: Tensor): Tensor {
    return F.groupNorm(input, this.#groups, { weight: this.weight, bias: this.bias, eps: this.#eps });
  }
}
