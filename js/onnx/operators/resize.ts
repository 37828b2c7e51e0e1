// Resizing, axis by axis. What PyTorch's `interpolate` can say goes to its kernel.
import { type DType, F, FormatError, fuse, scope, ShapeError, Tensor } from '../../index.js';
import { keysOf, show } from '../../support/values.js';
import { wrapAxis } from './axes.js';
import { type Attributes, choice, flag, numbers, real } from './operator.js';
import { listOf } from './windows.js';

/** How one axis is resized. */
interface Stretch {
  axis: number;
  from: number;
  to: number;
  scale: number;
  /** The length whose corners line up with the input's. */
  aligned: number;
  /** The part that is kept, from 0 to 1. */
  start: number;
  end: number;
}

/** Where in the input an output pixel lies. `round` gives the precision of the steps, which decides ties. */
type Locate = (at: number, stretch: Stretch, round: (value: number) => number) => number;

const halfPixel: Locate = (at, { scale }, round) => round(round((at + 0.5) / round(scale)) - 0.5);

const COORDINATES = {
  half_pixel: halfPixel,
  half_pixel_symmetric: (at, stretch, round) =>
    round((stretch.from - stretch.to / stretch.scale) / 2 + halfPixel(at, stretch, round)),
  pytorch_half_pixel: (at, stretch, round) => (stretch.to > 1 ? halfPixel(at, stretch, round) : 0),
  align_corners: (at, { from, to, aligned }, round) => (to > 1 ? round((at * (from - 1)) / (aligned - 1)) : 0),
  asymmetric: (at, { scale }, round) => round(at / round(scale)),
  tf_half_pixel_for_nn: (at, { scale }, round) => round((at + 0.5) / round(scale)),
  tf_crop_and_resize: (at, { from, to, start, end }) =>
    Math.fround((start + (end - start) * (to > 1 ? at / (to - 1) : 0.5)) * (from - 1)),
} satisfies Record<string, Locate>;

const NEAREST = {
  round_prefer_floor: (at) => Math.ceil(at - 0.5),
  round_prefer_ceil: Math.round,
  floor: Math.floor,
  ceil: Math.ceil,
} satisfies Record<string, (at: number) => number>;

export const RESIZE_ATTRIBUTES = {
  antialias: flag(false),
  axes: numbers(),
  coordinate_transformation_mode: choice(...keysOf(COORDINATES)),
  cubic_coeff_a: real(-0.75),
  exclude_outside: flag(false),
  extrapolation_value: real(0),
  keep_aspect_ratio_policy: choice('stretch', 'not_larger', 'not_smaller'),
  mode: choice('nearest', 'linear', 'cubic'),
  nearest_mode: choice(...keysOf(NEAREST)),
};

/** The forms before opset 11 have no `nearest_mode`. */
export type ResizeAttributes = Omit<Attributes<typeof RESIZE_ATTRIBUTES>, 'nearest_mode'> & {
  nearest_mode?: keyof typeof NEAREST;
};

/** An empty list counts as none. */
export interface Target {
  roi?: readonly number[];
  scales?: readonly number[];
  sizes?: readonly number[];
}

/** The axes that change. */
function stretchesOf(x: Tensor, { roi, scales, sizes }: Target, given: ResizeAttributes, opset: number): Stretch[] {
  if (!scales?.length === !sizes?.length) throw new FormatError('it needs either scales or sizes');
  const axes = given.axes?.map((axis) => wrapAxis(axis, x.ndim)) ?? x.shape.map((_, axis) => axis);
  if (new Set(axes).size < axes.length) throw new ShapeError(`axes ${show(given.axes)} repeat`);
  const asked = sizes?.length ? listOf('sizes', sizes, axes.length) : undefined;
  const factors = asked?.map((size, place) => size / x.shape[axes[place]]) ?? listOf('scales', scales, axes.length);
  const crops = given.coordinate_transformation_mode === 'tf_crop_and_resize' && roi?.length;
  const box = crops ? listOf('roi', roi, 2 * axes.length) : undefined;
  const policy = asked ? given.keep_aspect_ratio_policy : 'stretch';
  const common = policy === 'stretch' ? undefined : (policy === 'not_larger' ? Math.min : Math.max)(...factors);
  const stretches = axes.map((axis, place) => {
    const [from, scale] = [x.shape[axis], common ?? factors[place]];
    const to =
      common === undefined ? (asked?.[place] ?? Math.floor(Math.fround(from * scale))) : Math.round(from * scale);
    if (!(to >= 0 && to < 2 ** 31) || (from === 0 && to > 0)) {
      throw new ShapeError(`${show(x.shape)} cannot be resized ${asked ? `to ${show(asked)}` : `by ${show(scales)}`}`);
    }
    // From opset 19 the standard has a length that a scale gives stay fractional.
    const aligned = asked || opset < 19 ? to : Math.fround(from * scale);
    return { axis, from, to, scale, aligned, start: box?.[place] ?? 0, end: box?.[axes.length + place] ?? 1 };
  });
  return stretches.filter(({ from, to, scale, start, end }) => from !== to || scale !== 1 || start !== 0 || end !== 1);
}

/** The result of `F.interpolate`, if that means the same. */
function byKernel(x: Tensor, stretches: Stretch[], given: ResizeAttributes): Tensor | undefined {
  const { coordinate_transformation_mode: coordinates, antialias, exclude_outside, mode } = given;
  const alignCorners = coordinates === 'align_corners';
  const isCentred = ({ to }: Stretch) =>
    coordinates === 'half_pixel' || (coordinates === 'pytorch_half_pixel' && to > 1);
  const hasFilter =
    mode === 'linear'
      ? !antialias || exclude_outside
      : exclude_outside === antialias && given.cubic_coeff_a === (antialias ? -0.5 : -0.75);
  const fits = (stretch: Stretch) =>
    stretch.axis >= x.ndim - 2 &&
    stretch.from !== stretch.to &&
    (alignCorners ? !antialias && stretch.aligned === stretch.to : isCentred(stretch));
  if (!hasFilter || x.ndim < 2 || !stretches.every(fits)) return undefined;
  const plane = [x.ndim - 2, x.ndim - 1].map(
    (axis) => stretches.find((each) => each.axis === axis) ?? { from: x.shape[axis], to: x.shape[axis], scale: 1 },
  );
  const size = plane.map(({ to }) => to);
  const isBySize = alignCorners || plane.every(({ from, to, scale }) => to / from === scale);
  if (!isBySize && plane.some(({ from, to, scale }) => Math.floor(from * scale) !== to)) return undefined;
  return F.interpolate(x.reshape([-1, 1, ...x.shape.slice(-2)]), {
    ...(isBySize ? { size } : { scaleFactor: plane.map(({ scale }) => scale) }),
    mode: mode === 'linear' ? 'bilinear' : 'bicubic',
    alignCorners,
    antialias,
  }).reshape([...x.shape.slice(0, -2), ...size]);
}

function filterAt(distance: number, { mode, cubic_coeff_a: a }: ResizeAttributes): number {
  const d = Math.abs(distance);
  if (mode === 'linear') return Math.max(0, 1 - d);
  if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? (((d - 5) * d + 8) * d - 4) * a : 0;
}

const clamped = (pixel: number, { from }: Stretch) => Math.min(Math.max(pixel, 0), from - 1);
const alongAxis = (x: Tensor, { axis, to }: Stretch) => [to, ...x.shape.slice(axis + 1).map(() => 1)];
const addScaled = fuse((sum, values, weights) => sum.add(values.mul(weights)));

function filtered(x: Tensor, stretch: Stretch, centres: number[], given: ResizeAttributes): Tensor {
  const narrowing = given.antialias ? Math.min(stretch.scale, 1) : 1;
  const reach = Math.ceil((given.mode === 'linear' ? 1 : 2) / narrowing);
  const taps = Array.from({ length: 2 * reach }, (_, tap) => {
    const pixels = centres.map((centre) => Math.floor(centre) + tap + 1 - reach);
    const weights = pixels.map((pixel, at) =>
      given.exclude_outside && pixel !== clamped(pixel, stretch)
        ? 0
        : filterAt((pixel - centres[at]) * narrowing, given),
    );
    return { pixels: Int32Array.from(pixels, (pixel) => clamped(pixel, stretch)), weights };
  });
  const totals = centres.map((_, at) => taps.reduce((total, { weights }) => total + weights[at], 0) || 1);
  return taps.reduce<Tensor | undefined>(
    (sum, { pixels, weights }) =>
      scope(() => {
        const values = x.indexSelect(stretch.axis, Tensor.from(pixels));
        const shares = Float64Array.from(weights, (weight, at) => weight / totals[at]);
        const factors = Tensor.from(shares, { dtype: x.dtype, shape: alongAxis(x, stretch) });
        const next = sum ? addScaled(sum, values, factors) : values.mul(factors);
        sum?.delete();
        return next;
      }),
    undefined,
  )!;
}

function byAxes(x: Tensor, stretches: Stretch[], given: ResizeAttributes): Tensor {
  const { coordinate_transformation_mode: coordinates, mode } = given;
  const locate: Locate = COORDINATES[coordinates];
  const centresOf = (stretch: Stretch) =>
    Array.from({ length: stretch.to }, (_, at) => locate(at, stretch, mode === 'nearest' ? Math.fround : Number));
  // A later axis costs more for each element, so its turn is while the tensor is smallest.
  const turnOf = ({ axis, from, to }: Stretch) => (to < from ? axis - 2 * x.ndim : -axis);
  let y = x;
  for (const stretch of [...stretches].sort((a, b) => turnOf(a) - turnOf(b))) {
    // Before opset 11, what shrinks was rounded up.
    const nearest = NEAREST[given.nearest_mode ?? (stretch.scale < 1 ? 'ceil' : 'floor')];
    const centres = centresOf(stretch);
    y =
      mode === 'nearest'
        ? y.indexSelect(stretch.axis, Tensor.from(Int32Array.from(centres, (at) => clamped(nearest(at), stretch))))
        : filtered(y, stretch, centres, given);
  }
  for (const stretch of coordinates === 'tf_crop_and_resize' ? stretches : []) {
    const outside = centresOf(stretch).map((at) => at !== clamped(at, stretch));
    if (outside.includes(true))
      y = y.maskedFill(Tensor.from(outside).reshape(alongAxis(y, stretch)), given.extrapolation_value);
  }
  return y;
}

const RANGES: Partial<Record<DType, [number, number]>> = { uint8: [0, 255], int8: [-128, 127], int16: [-32768, 32767] };

/** `x` in the dtype in which it is interpolated. */
export const interpolable = (x: Tensor): Tensor =>
  x.to(['float64', 'int32', 'int64'].includes(x.dtype) ? 'float64' : 'float32');

export function resize(x: Tensor, target: Target, given: ResizeAttributes, opset: number): Tensor {
  const stretches = stretchesOf(x, target, given, opset);
  const shape = x.shape.map((size, axis) => stretches.find((each) => each.axis === axis)?.to ?? size);
  if (shape.includes(0)) return Tensor.zeros(shape, x.dtype);
  if (stretches.length === 0) return x;
  // A view of the result's shape has it checked before any table of that length is made.
  Tensor.scalar(0).expand(shape);
  if (given.mode === 'nearest') return byAxes(x, stretches, given);
  const wide = interpolable(x);
  const y = byKernel(wide, stretches, given) ?? byAxes(wide, stretches, given);
  if (x.dtype.includes('float')) return y.to(x.dtype);
  const range = RANGES[x.dtype];
  return (range ? y.clamp(...range) : y).round().to(x.dtype);
}
