// Convolution, pooling and resizing, of [batch, channels, ...] or of one item without the batch axis.
import { Interpolation } from '../runtime/border.js';
import { flag, integer, integers, kind, oneOf, oneOrMore, real, refuse } from '../runtime/parameters.js';
import { define } from '../runtime/signature.js';
import type { Optional } from '../runtime/signature.js';
import { compute, input, operation, tensor } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';
import { bias, epilogue } from './weights.js';
import type { FusedOptions } from './weights.js';

/** One number for all spatial axes, or one for each. */
export type Sizes = number | readonly number[];

/** The options of `conv1d` and `conv2d`. */
export interface ConvOptions extends FusedOptions {
  /** The step between windows; 1 by default. */
  stride?: Sizes;
  /** Zeros on both sides; 0 by default. `'valid'` is 0, and `'same'` keeps the size. */
  padding?: Sizes | 'same' | 'valid';
  /** The step within a window; 1 by default. */
  dilation?: Sizes;
  /** Splits the channels into this many independent parts; 1 by default. */
  groups?: number;
}

/** The options of `convTranspose2d`. */
export interface ConvTransposeOptions extends Pick<ConvOptions, 'bias' | 'stride' | 'dilation' | 'groups'> {
  /** Cropped from both sides; 0 by default. */
  padding?: Sizes;
  /** Added to the end of each axis; 0 by default. */
  outputPadding?: Sizes;
}

/** The options that the pooling functions share. */
export interface PoolOptions {
  /** The step between windows; by default the window's size. */
  stride?: Sizes | null;
  /** Added on both sides; 0 by default. */
  padding?: Sizes;
  /** Keeps a last window that sticks out. */
  ceilMode?: boolean;
}

/** The options of `interpolate`. */
export interface InterpolateOptions {
  /** The size of the result. Give this or `scaleFactor`. */
  size?: Sizes;
  scaleFactor?: Sizes;
  /** `'nearest'` by default. `'linear'` is for one axis, and the other two for two. */
  mode?: 'nearest' | 'linear' | 'bilinear' | 'bicubic';
  /** Lines up the centres of the corner pixels, not their outer edges. */
  alignCorners?: boolean;
  /** Averages over all that a pixel covers when shrinking. */
  antialias?: boolean;
}

const weight = tensor('weight');
const stride = integers('stride', [1]);
const padding = integers('padding', [0]);
const dilation = integers('dilation', [1]);
const groups = integer('groups', 1);

/** C++ takes no list at all for 'same'. */
const convPadding = kind((value, op, name) => {
  if (typeof value !== 'string') return integers.parse(value, op, name);
  if (value === 'same') return undefined;
  return value === 'valid' ? [0] : refuse(value, op, name, "'same', 'valid' or sizes");
});

type Conv<Options> = (input: Tensor, weight: Tensor, ...rest: Optional<Tensor | null, Options>) => Tensor;

function convolution(op: string, axes: number): Conv<ConvOptions> {
  const options = [bias, stride, convPadding('padding', [0]), dilation, groups, ...epilogue] as const;
  return define(op, [input, weight], options, (...args) => compute(op, 'convolve', [axes, ...args]));
}

/** Convolves [batch, in, length] with `weight` [out, in / groups, size]; then adds and activates, in the same pass. */
export const conv1d: Conv<ConvOptions> = convolution('conv1d', 1);

/**
 * Convolves [batch, in, height, width] with `weight` [out, in / groups, rows, columns]. In the same pass it gives
 * activation(result + bias + residual).
 */
export const conv2d: Conv<ConvOptions> = convolution('conv2d', 2);

/** The transpose of `conv2d`, which enlarges an image. `weight` is [in, out / groups, rows, columns]. */
export const convTranspose2d: Conv<ConvTransposeOptions> = operation(
  'convTranspose2d',
  [input, weight],
  [bias, stride, padding, integers('outputPadding', [0]), dilation, groups],
);

type Pool<Extra> = (input: Tensor, kernelSize: Sizes, ...rest: Optional<Sizes | null, PoolOptions & Extra>) => Tensor;

const pooled = [input, integers('kernelSize')] as const;
const ceilMode = flag('ceilMode', false);

/** The greatest value in each window of the last two axes. */
export const maxPool2d: Pool<{ dilation?: Sizes }> = operation('maxPool2d', pooled, [
  integers('stride'),
  padding,
  dilation,
  ceilMode,
]);

/** The mean of each window of the last two axes. Padding counts as zeros, unless `countIncludePad` is false. */
export const avgPool2d: Pool<{ countIncludePad?: boolean; divisorOverride?: number | null }> = operation(
  'avgPool2d',
  pooled,
  [integers('stride'), padding, ceilMode, flag('countIncludePad', true), integer('divisorOverride')],
);

/** Averages the last two axes down to `outputSize`. */
export const adaptiveAvgPool2d: (input: Tensor, outputSize: Sizes) => Tensor = operation('adaptiveAvgPool2d', [
  input,
  integers('outputSize'),
]);

/** Resizes the axes after batch and channels, to a `size` or by a `scaleFactor`. */
export const interpolate: (input: Tensor, ...rest: Optional<Sizes, InterpolateOptions>) => Tensor = define(
  'interpolate',
  [input],
  [
    integers('size'),
    oneOrMore(real)('scaleFactor'),
    oneOf(Interpolation)('mode', Interpolation.nearest),
    flag('alignCorners'),
    flag('antialias', false),
  ],
  (x, size, factor, mode, alignCorners, antialias) =>
    compute('interpolate', 'interpolate', [x, size, factor, mode, alignCorners ?? false, antialias]),
);
