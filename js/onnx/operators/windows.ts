// Where the windows of a convolution or a pool lie, on the axes after batch and channels.
import { FormatError, ShapeError, type Tensor } from '../../index.js';
import { show } from '../../support/values.js';
import { type Attributes, choice, numbers, type Setting } from './operator.js';

const listFrom = (least: number): Setting<readonly number[] | undefined> => ({
  expected: `whole numbers from ${least} up`,
  accepts: (value) => Array.isArray(value) && value.every((each) => Number.isInteger(each) && each >= least),
});

export const WINDOW_ATTRIBUTES = {
  auto_pad: choice('NOTSET', 'SAME_UPPER', 'SAME_LOWER', 'VALID', ''),
  dilations: listFrom(1),
  kernel_shape: listFrom(1),
  pads: numbers(),
  strides: listFrom(1),
};

export type WindowAttributes = Partial<Attributes<typeof WINDOW_ATTRIBUTES>>;

/** `count` windows along an axis of `size`, which is padded `before` and `after`. */
export interface Axis {
  size: number;
  kernel: number;
  stride: number;
  dilation: number;
  before: number;
  after: number;
  count: number;
}

export const spanOf = ({ kernel, dilation }: Axis): number => (kernel - 1) * dilation + 1;

/** How far the last window reaches past the end. It is negative if it stops short. */
export const overhangOf = (axis: Axis): number =>
  (axis.count - 1) * axis.stride + spanOf(axis) - axis.before - axis.size;

export function listOf(name: string, list: readonly number[] | undefined, length: number, fill = 0): readonly number[] {
  if (!list?.length) return Array<number>(length).fill(fill);
  if (list.length !== length) throw new ShapeError(`${name} must have ${length} entries, not ${show(list)}`);
  return list;
}

export function spatialSizes({ shape }: { shape: readonly number[] }): readonly number[] {
  if (shape.length < 3) throw new ShapeError(`${show(shape)} has no axis after batch and channels`);
  return shape.slice(2);
}

/** The axes as the attributes state them, with neither automatic padding nor a count. */
export function statedAxes(sizes: readonly number[], kernel: readonly number[], given: WindowAttributes): Axis[] {
  const rank = sizes.length;
  if (kernel.length !== rank) throw new ShapeError(`a kernel of ${show(kernel)} does not fit sizes ${show(sizes)}`);
  if (given.kernel_shape?.some((size, axis) => size !== kernel[axis])) {
    throw new FormatError(`kernel_shape is ${show(given.kernel_shape)}, but the weight's is ${show(kernel)}`);
  }
  const strides = listOf('strides', given.strides, rank, 1);
  const dilations = listOf('dilations', given.dilations, rank, 1);
  const pads = listOf('pads', given.auto_pad === 'VALID' ? undefined : given.pads, 2 * rank);
  return sizes.map((size, axis) => ({
    size,
    kernel: kernel[axis],
    stride: strides[axis],
    dilation: dilations[axis],
    before: pads[axis],
    after: pads[rank + axis],
    count: 0,
  }));
}

/** The part of `total` that goes before an axis. */
export const shareBefore = (total: number, { auto_pad }: WindowAttributes): number =>
  (auto_pad === 'SAME_UPPER' ? Math.floor : Math.ceil)(total / 2);

export function planWindows(
  sizes: readonly number[],
  kernel: readonly number[],
  given: WindowAttributes,
  roundsUp = false,
): Axis[] {
  const axes = statedAxes(sizes, kernel, given);
  for (const axis of axes) {
    const { size, stride } = axis;
    if (given.auto_pad?.startsWith('SAME')) {
      const total = Math.max(0, (Math.ceil(size / stride) - 1) * stride + spanOf(axis) - size);
      axis.before = shareBefore(total, given);
      axis.after = total - axis.before;
    }
    const steps = (size + axis.before + axis.after - spanOf(axis)) / stride;
    axis.count = (roundsUp ? Math.ceil(steps) : Math.floor(steps)) + 1;
    // Rounding up adds no window that starts past the end.
    if (roundsUp && (axis.count - 1) * stride >= size + axis.before) axis.count--;
    if (axis.count < 1) throw new ShapeError(`a kernel of ${show(kernel)} does not fit sizes ${show(sizes)}`);
  }
  return axes;
}

/** Pads the last axes, each by a pair of amounts. Where none is positive, it gives a view. */
export function padAxes(x: Tensor, pairs: readonly (readonly number[])[], value = 0): Tensor {
  if (pairs.flat().some((amount) => amount > 0)) return x.pad([...pairs].reverse().flat(), { value });
  return pairs.reduce((view, [before, after], place) => {
    const axis = x.ndim - pairs.length + place;
    return before || after ? view.narrow(axis, 0 - before, x.shape[axis] + before + after) : view;
  }, x);
}

/** `x` with just the padding that its windows read. */
export const padForWindows = (x: Tensor, axes: readonly Axis[], value = 0): Tensor =>
  padAxes(
    x,
    axes.map((axis) => [axis.before, overhangOf(axis)]),
    value,
  );

/** The windows of the last axes of `x`, as a view [..., ...counts, ...kernel] of it or of its padded copy. */
export function gatherWindows(x: Tensor, axes: readonly Axis[], padding = 0): Tensor {
  return axes.reduce(
    (view, axis, place) =>
      view.unfold(x.ndim - axes.length + place, spanOf(axis), axis.stride).index('...', `::${axis.dilation}`),
    padForWindows(x, axes, padding),
  );
}

/** Where each tap of each window reads, as [kernel, count]. It may be in the padding. */
export const tapPlaces = ({ kernel, count, stride, dilation, before }: Axis): Int32Array =>
  Int32Array.from(
    { length: kernel * count },
    (_, at) => (at % count) * stride + Math.floor(at / count) * dilation - before,
  );
