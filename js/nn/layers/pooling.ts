// Layers that shrink or enlarge a sequence or an image.
import { ArgumentError, F } from '../../index.js';
import type { InterpolateOptions, Optional, PoolOptions, Sizes, Tensor } from '../../index.js';
import { choice, flag, integer, kind, listOf, positive, positiveInteger, signature, sizesFrom } from '../arguments.js';
import type { Kind } from '../../runtime/parameters.js';
import { Layer } from '../layer.js';
import { float, label, quoted } from '../printing.js';

/** The options of `MaxPool1d` and `MaxPool2d`. */
export interface MaxPool2dOptions {
  /** Default: the kernel's size. */
  stride?: Sizes;
  /** Default: 0. */
  padding?: Sizes;
  /** Default: 1. */
  dilation?: Sizes;
  /** Whether a last window may hang over the edge. Default: false. */
  ceilMode?: boolean;
}

/** One number stays one, which is how PyTorch prints it. */
const asGiven = (least: number, axes: number) =>
  kind<Sizes>((value, op, name) => {
    const sizes = sizesFrom(least, axes).parse(value, op, name);
    return typeof value === 'number' ? value : sizes;
  });

function parseMaxPool(op: string, axes: number, args: unknown[]) {
  const size = asGiven(1, axes);
  const [kernel, stride = kernel, padding = 0, dilation = 1, ceilMode = false] = signature(
    op,
    [size('kernelSize')],
    [size('stride'), asGiven(0, axes)('padding'), size('dilation'), flag('ceilMode')],
  )(args);
  const printed = { kernel_size: kernel, stride, padding, dilation, ceil_mode: ceilMode };
  return [[kernel, { stride, padding, dilation, ceilMode }], printed] as const;
}

/** The greatest value in each window of a sequence. */
export class MaxPool1d extends Layer {
  readonly #window: readonly [Sizes, MaxPool2dOptions];

  constructor(kernelSize: Sizes, ...rest: Optional<Sizes, MaxPool2dOptions>) {
    const [window, printed] = parseMaxPool('MaxPool1d', 1, [kernelSize, ...rest]);
    super();
    this.#window = window;
    label(this, { MaxPool1d }, printed);
  }

  protected compute(input: Tensor): Tensor {
    return F.maxPool1d(input, ...this.#window);
  }
}

/** The greatest value in each window of an image. */
export class MaxPool2d extends Layer {
  readonly #window: readonly [Sizes, MaxPool2dOptions];

  constructor(kernelSize: Sizes, ...rest: Optional<Sizes, MaxPool2dOptions>) {
    const [window, printed] = parseMaxPool('MaxPool2d', 2, [kernelSize, ...rest]);
    super();
    this.#window = window;
    label(this, { MaxPool2d }, printed);
  }

  protected compute(input: Tensor): Tensor {
    return F.maxPool2d(input, ...this.#window);
  }
}

/** The options of `AvgPool2d`. */
export interface AvgPool2dOptions extends PoolOptions {
  /** Whether padding counts as zeros. Default: true. */
  countIncludePad?: boolean;
  /** Divides each sum, in place of the window's size. */
  divisorOverride?: number | null;
}

/** The mean of each window of an image. */
export class AvgPool2d extends Layer {
  readonly #window: readonly [Sizes, AvgPool2dOptions];

  constructor(kernelSize: Sizes, ...rest: Optional<Sizes, AvgPool2dOptions>) {
    const size = asGiven(1, 2);
    const [kernel, stride = kernel, padding, ceilMode, countIncludePad, divisorOverride] = signature(
      'AvgPool2d',
      [size('kernelSize')],
      [
        size('stride'),
        asGiven(0, 2)('padding', 0),
        flag('ceilMode'),
        flag('countIncludePad'),
        integer('divisorOverride'),
      ],
    )([kernelSize, ...rest]);
    super();
    this.#window = [kernel, { stride, padding, ceilMode, countIncludePad, divisorOverride }];
    label(this, { AvgPool2d }, { kernel_size: kernel, stride, padding });
  }

  protected compute(input: Tensor): Tensor {
    return F.avgPool2d(input, ...this.#window);
  }
}

/** Averages an image of any size down to `outputSize`. */
export class AdaptiveAvgPool2d extends Layer {
  readonly #size: Sizes;

  constructor(outputSize: Sizes, ...surplus: []) {
    const [size] = signature('AdaptiveAvgPool2d', [asGiven(1, 2)('outputSize')], [])([outputSize, ...surplus]);
    super();
    this.#size = size;
    label(this, { AdaptiveAvgPool2d }, { output_size: size });
  }

  protected compute(input: Tensor): Tensor {
    return F.adaptiveAvgPool2d(input, this.#size);
  }
}

/** The options of `Upsample`. */
export type UpsampleOptions = Omit<InterpolateOptions, 'antialias'>;

const oneOrEach = (entry: Kind<number>) =>
  kind<Sizes>((value, op, name) =>
    (typeof value === 'number' ? entry : listOf(entry, 'a number, or one for each axis')).parse(value, op, name),
  );

/** Applies `F.interpolate`, to a `size` or by a `scaleFactor`. */
export class Upsample extends Layer {
  readonly #options: UpsampleOptions;

  constructor(...options: Optional<Sizes, UpsampleOptions>) {
    const [size, scaleFactor, mode, alignCorners] = signature(
      'Upsample',
      [],
      [
        oneOrEach(positiveInteger)('size'),
        oneOrEach(positive)('scaleFactor'),
        choice('nearest', 'linear', 'bilinear', 'bicubic')('mode', 'nearest'),
        flag('alignCorners'),
      ],
    )(options);
    if ((size === undefined) === (scaleFactor === undefined)) {
      throw new ArgumentError('Upsample: give either size or scaleFactor');
    }
    super();
    this.#options = { size, scaleFactor, mode, alignCorners };
    const factor = typeof scaleFactor === 'number' ? float(scaleFactor) : scaleFactor?.map(float);
    label(this, { Upsample }, { size, scale_factor: factor, mode: quoted(mode) });
  }

  protected compute(input: Tensor): Tensor {
    return F.interpolate(input, this.#options);
  }
}
