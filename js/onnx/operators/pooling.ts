// Pools. A box's maximum or sum can be taken axis by axis, so the kernels for two axes serve any number.
import { F, ShapeError, Tensor } from '../../index.js';
import { countOf, show } from '../../support/values.js';
import { lastAxes } from './axes.js';
import { widened } from './dtypes.js';
import { choice, flag, operator, type Operators, real, required } from './operator.js';
import {
  type Axis,
  gatherWindows,
  overhangOf,
  padAxes,
  padForWindows,
  planWindows,
  spanOf,
  spatialSizes,
  statedAxes,
  WINDOW_ATTRIBUTES,
  type WindowAttributes,
} from './windows.js';

const POOL_ATTRIBUTES = {
  ...WINDOW_ATTRIBUTES,
  kernel_shape: required(WINDOW_ATTRIBUTES.kernel_shape),
  ceil_mode: flag(false),
};

const windowsOf = (x: Tensor, given: WindowAttributes & { kernel_shape: readonly number[]; ceil_mode: boolean }) =>
  planWindows(spatialSizes(x), given.kernel_shape, given, given.ceil_mode);

const untouched = (size: number): Axis => ({
  size,
  kernel: 1,
  stride: 1,
  dilation: 1,
  before: 0,
  after: 0,
  count: size,
});

/** Applies `pool`, which takes images and their two axes, to all `axes` of `x`. */
function byPlanes(x: Tensor, axes: Axis[], pool: (images: Tensor, plane: Axis[]) => Tensor): Tensor {
  const shape = [...x.shape.slice(0, 2), ...axes.map(({ count }) => count)];
  if (x.size === 0) return Tensor.zeros(shape, x.dtype);
  if (axes.length === 2) return pool(x, axes);
  const inPlane = (y: Tensor, plane: Axis[]) => pool(y.reshape([-1, 1, plane[0].size, plane[1].size]), plane);
  let y = inPlane(x, [untouched(1), ...axes].slice(-2));
  for (let place = axes.length - 3; place >= 0; place--) {
    y = inPlane(y, [axes[place], untouched(countOf(shape.slice(place + 3)))]);
  }
  return y.reshape(shape);
}

/** The options with which the kernels, which pad both ends alike, lay out these windows; if there are any. */
function evenlyPadded(plane: Axis[]) {
  const gives = (ceilMode: boolean) =>
    plane.every((axis) => {
      const { size, before, stride, kernel } = axis;
      const last = (ceilMode ? Math.ceil : Math.floor)((size + 2 * before - spanOf(axis)) / stride);
      const count = ceilMode && last * stride >= size + before ? last : last + 1;
      return count === axis.count && before >= 0 && 2 * before <= kernel;
    });
  const ceilMode = [false, true].find(gives);
  return ceilMode === undefined ? undefined : { padding: plane.map(({ before }) => before), ceilMode };
}

const kernelOf = (plane: Axis[]) => plane.map(({ kernel }) => kernel);
const strideOf = (plane: Axis[]) => plane.map(({ stride }) => stride);
const LOWEST: Record<string, number> = { int8: -128, uint8: 0 };

function maxOfPlanes(images: Tensor, plane: Axis[]): Tensor {
  const even = evenlyPadded(plane);
  const padded = even ? images : padForWindows(images, plane, LOWEST[images.dtype] ?? -Infinity);
  return F.maxPool2d(padded, kernelOf(plane), {
    stride: strideOf(plane),
    dilation: plane.map(({ dilation }) => dilation),
    ...even,
  });
}

function sumOfPlanes(images: Tensor, plane: Axis[]): Tensor {
  if (plane.some(({ dilation }) => dilation > 1)) return gatherWindows(images, plane).sum([-2, -1]);
  const even = evenlyPadded(plane);
  const options = { stride: strideOf(plane), divisorOverride: 1, ...even };
  return F.avgPool2d(even ? images : padForWindows(images, plane), kernelOf(plane), options);
}

/** How many taps of each window count. What a window reaches past the padding never does. */
function divisorsOf(axis: Axis, countsPadding: boolean): Int32Array {
  const [first, end] = countsPadding ? [-axis.before, axis.size + axis.after] : [0, axis.size];
  return Int32Array.from({ length: axis.count }, (_, window) => {
    const start = window * axis.stride - axis.before;
    const tapsBelow = (limit: number) => Math.min(axis.kernel, Math.max(0, Math.ceil((limit - start) / axis.dilation)));
    return Math.max(1, tapsBelow(end) - tapsBelow(first));
  });
}

function meanOfPlanes(images: Tensor, plane: Axis[], countIncludePad: boolean): Tensor {
  const even = evenlyPadded(plane);
  const countsAlike = (axis: Axis) =>
    axis.before === axis.after || overhangOf(axis) <= Math.min(axis.before, axis.after);
  if (even && plane.every((axis) => axis.dilation === 1 && (!countIncludePad || countsAlike(axis)))) {
    return F.avgPool2d(images, kernelOf(plane), { stride: strideOf(plane), countIncludePad, ...even });
  }
  const [rows, columns] = plane.map((axis) => Tensor.from(divisorsOf(axis, countIncludePad)));
  return sumOfPlanes(images, plane).div(rows.unsqueeze(1).mul(columns));
}

/** The place in the flattened `x` of the first element of each window that equals its maximum. */
function placesOfMaxima(x: Tensor, maxima: Tensor, axes: Axis[], isColumnMajor: boolean): Tensor {
  const taps = lastAxes(axes.length);
  const places = Tensor.arange(x.size, { dtype: 'int32' });
  const windows = gatherWindows(x, axes);
  const isMaximum = windows.eq(maxima.reshape([...maxima.shape, ...taps.map(() => 1)])).logicalOr(windows.isNaN());
  const found = gatherWindows(places.reshape(x.shape), axes, x.size).where(isMaximum, x.size).amin(taps);
  if (!isColumnMajor) return found.to('int64');
  const byColumns = places
    .reshape([...x.shape.slice(0, 2), ...x.shape.slice(2).reverse()])
    .permute([0, 1, ...taps.reverse()]);
  return byColumns.flatten().indexSelect(0, found.flatten()).reshape(found.shape).to('int64');
}

const spatialAxes = (x: Tensor) => ({ dims: lastAxes(spatialSizes(x).length), keepdim: true });
const { pads, strides } = WINDOW_ATTRIBUTES;

export const POOLING: Operators = {
  MaxPool: operator({
    since: 1,
    inputs: ['tensor'],
    attributes: { ...POOL_ATTRIBUTES, storage_order: choice(0, 1) },
    run([x], attributes, { outputs }) {
      const axes = windowsOf(x, attributes);
      const maxima = byPlanes(x, axes, maxOfPlanes);
      return outputs[1] ? [maxima, placesOfMaxima(x, maxima, axes, attributes.storage_order === 1)] : maxima;
    },
  }),
  AveragePool: operator({
    since: 1,
    inputs: ['tensor'],
    attributes: { ...POOL_ATTRIBUTES, count_include_pad: flag(false) },
    run: ([x], attributes) =>
      byPlanes(widened(x), windowsOf(x, attributes), (images, plane) =>
        meanOfPlanes(images, plane, attributes.count_include_pad),
      ).to(x.dtype),
  }),
  LpPool: operator({
    since: 1,
    inputs: ['tensor'],
    attributes: { ...POOL_ATTRIBUTES, p: real(2) },
    run: ([x], attributes) =>
      byPlanes(widened(x).abs().pow(attributes.p), windowsOf(x, attributes), sumOfPlanes)
        .pow(1 / attributes.p)
        .to(x.dtype),
  }),
  GlobalMaxPool: operator({ since: 1, inputs: ['tensor'], run: ([x]) => x.amax(spatialAxes(x)) }),
  GlobalAveragePool: operator({ since: 1, inputs: ['tensor'], run: ([x]) => x.mean(spatialAxes(x)) }),
  GlobalLpPool: operator({
    since: 1,
    inputs: ['tensor'],
    attributes: { p: real(2) },
    run: ([x], { p }) => x.norm({ p, ...spatialAxes(x) }),
  }),
  MaxUnpool: operator({
    since: 9,
    inputs: ['tensor', 'tensor', 'numbers?'],
    attributes: { kernel_shape: POOL_ATTRIBUTES.kernel_shape, pads, strides },
    run([x, places, asked], attributes) {
      const sizes = statedAxes(spatialSizes(x), attributes.kernel_shape, attributes).map(
        ({ size, stride, kernel, before, after }) => (size - 1) * stride + kernel - before - after,
      );
      const least = [...x.shape.slice(0, 2), ...sizes];
      const shape = asked ?? least;
      if (shape.length !== x.ndim || String(places.shape) !== String(x.shape)) {
        throw new ShapeError(
          `${show(x.shape)} does not fit indices ${show(places.shape)} and an output of ${show(shape)}`,
        );
      }
      // As in the standard's tests, the indices count within the least shape, whose ends are then padded.
      const y = Tensor.zeros([countOf(least)], x.dtype)
        .scatter(0, places.flatten(), x.flatten())
        .reshape(least);
      return padAxes(
        y,
        least.map((size, axis) => [0, shape[axis] - size]),
      );
    },
  }),
};
