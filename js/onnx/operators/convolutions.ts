// Convolutions. The kernels take two axes, so one is a flat image and a third is folded into the channels.
import { F, type FusedOptions, scope, ShapeError, Tensor } from '../../index.js';
import { countOf, show } from '../../support/values.js';
import { widened } from './dtypes.js';
import { type Attributes, int, numbers, operator, type Operators } from './operator.js';
import {
  type Axis,
  gatherWindows,
  listOf,
  overhangOf,
  padAxes,
  planWindows,
  shareBefore,
  spanOf,
  spatialSizes,
  statedAxes,
  tapPlaces,
  WINDOW_ATTRIBUTES,
} from './windows.js';

export const CONV_ATTRIBUTES = { ...WINDOW_ATTRIBUTES, group: int(1) };
export type ConvAttributes = Attributes<typeof CONV_ATTRIBUTES>;
type Fused = Pick<FusedOptions, 'activation' | 'residual'>;

const stepsOf = (axes: readonly Axis[]) => ({
  stride: axes.map(({ stride }) => stride),
  dilation: axes.map(({ dilation }) => dilation),
});

/** One value for each channel, shaped to broadcast to `x`. */
const perChannel = (values: Tensor, x: Tensor): Tensor =>
  values.reshape(x.shape.slice(1).map((size, axis) => (axis === 0 ? size : 1)));

function convolveAxes(
  x: Tensor,
  w: Tensor,
  bias: Tensor | undefined,
  axes: Axis[],
  groups: number,
  fused: Fused,
): Tensor {
  if (axes.length <= 2) {
    // The kernel pads both ends alike, which serves whenever that gives as many windows.
    const padding = axes.map((axis) => {
      const spare = axis.before - overhangOf(axis);
      return Math.max(0, spare >= 0 && spare < axis.stride ? axis.before : Math.min(axis.before, axis.after));
    });
    const rest = axes.map((axis, place) => {
      const spare = padding[place] - overhangOf(axis);
      return [axis.before - padding[place], spare >= 0 && spare < axis.stride ? 0 : -spare];
    });
    const options = { ...stepsOf(axes), padding, groups, ...fused };
    return (axes.length === 1 ? F.conv1d : F.conv2d)(padAxes(x, rest), w, bias, options);
  }
  const [depth, ...others] = axes;
  const [batch, channels, , ...sizes] = x.shape;
  const slices = gatherWindows(x.movedim(2, -1), [depth]).movedim(-2, 1).movedim(-1, 3);
  const images = slices.reshape([batch * depth.count, channels * depth.kernel, ...sizes]);
  const shape = [batch, w.shape[0], ...axes.map(({ count }) => count)];
  const residual = fused.residual?.expand(shape).transpose(1, 2).flatten(0, 1);
  const y = convolveAxes(images, w.flatten(1, 2), bias, others, groups, { ...fused, residual });
  return y
    .reshape([batch, depth.count, ...y.shape.slice(1)])
    .transpose(1, 2)
    .contiguous();
}

/** ONNX's Conv; then, in the same pass, it adds `residual` and activates. */
export const convolve = (
  x: Tensor,
  w: Tensor,
  bias: Tensor | undefined,
  attributes: ConvAttributes,
  fused: Fused = {},
): Tensor =>
  convolveAxes(x, w, bias, planWindows(spatialSizes(x), w.shape.slice(2), attributes), attributes.group, fused);

/** Adds up overlapping windows: axes `at` and the next, [kernel, count], become one of the axis's size. */
function overlapAdd(windows: Tensor, at: number, axis: Axis): Tensor {
  const rows = windows.flatten(at, at + 1);
  const overhang = overhangOf(axis);
  const shape = rows.shape.map((size, place) => (place === at ? axis.before + axis.size + overhang : size));
  const sums = Tensor.zeros(shape, rows.dtype).indexAdd(at, Tensor.from(tapPlaces({ ...axis, before: 0 })), rows);
  const trailing = shape.slice(at + 1).map(() => [0, 0]);
  return padAxes(sums, [[-axis.before, -overhang], ...trailing]);
}

/** `axes` describe the convolution that this undoes: `size` is the result's, and `count` the input's. */
function convolveTransposed(x: Tensor, w: Tensor, bias: Tensor | undefined, axes: Axis[], groups: number): Tensor {
  let y: Tensor;
  if (axes.length <= 2) {
    const transposed = axes.length === 1 ? F.convTranspose1d : F.convTranspose2d;
    const options = { ...stepsOf(axes), groups };
    const padding = axes.map(({ before }) => before);
    const outputPadding = axes.map((axis) => axis.before - overhangOf(axis));
    if (outputPadding.every((extra, place) => extra >= 0 && extra < axes[place].stride && padding[place] >= 0)) {
      return transposed(x, w, bias, { ...options, padding, outputPadding });
    }
    y = padAxes(
      transposed(widened(x), widened(w), options),
      axes.map((axis) => [-axis.before, -overhangOf(axis)]),
    );
  } else {
    const [depth, ...others] = axes;
    const images = widened(x).transpose(1, 2).flatten(0, 1);
    const planes = convolveTransposed(images, widened(w).flatten(1, 2), undefined, others, groups);
    const shape = [x.shape[0], depth.count, w.shape[1] * groups, depth.kernel, ...planes.shape.slice(2)];
    y = overlapAdd(planes.reshape(shape).movedim(1, 3), 2, depth);
  }
  return (bias ? y.add(perChannel(bias, y)) : y).to(x.dtype);
}

const TRANSPOSE_ATTRIBUTES = { ...CONV_ATTRIBUTES, output_padding: numbers(), output_shape: numbers() };

function transposedAxes(x: Tensor, w: Tensor, given: Attributes<typeof TRANSPOSE_ATTRIBUTES>): Axis[] {
  const axes = statedAxes(spatialSizes(x), w.shape.slice(2), given);
  const extra = listOf('output_padding', given.output_padding, axes.length);
  // Some files put batch and channels in it too.
  const stated = given.output_shape?.slice(given.output_shape.length === x.ndim ? 2 : 0);
  const sizes = stated?.length ? listOf('output_shape', stated, axes.length) : undefined;
  return axes.map((axis, place) => {
    const full = (axis.size - 1) * axis.stride + spanOf(axis) + extra[place];
    const asked = sizes?.[place] ?? (given.auto_pad.startsWith('SAME') ? axis.size * axis.stride : undefined);
    const before = asked === undefined ? axis.before : shareBefore(Math.max(0, full - asked), given);
    const size = asked ?? full - before - axis.after;
    if (size < 1) throw new ShapeError(`${show(x.shape)} leaves no output`);
    return { ...axis, before, size, count: axis.size };
  });
}

function columnsToImage(columns: Tensor, axes: Axis[]): Tensor {
  const [kernel, counts] = [axes.map((axis) => axis.kernel), axes.map((axis) => axis.count)];
  const [batch, rows, windows] = columns.shape;
  if (columns.ndim !== 3 || rows % countOf(kernel) !== 0 || windows !== countOf(counts)) {
    throw new ShapeError(`${show(columns.shape)} does not hold ${show(counts)} blocks of ${show(kernel)}`);
  }
  // Each turn takes the first axis of what is left of the blocks, and puts one axis of the image behind those done.
  let [y, done] = [widened(columns), (batch * rows) / countOf(kernel)];
  axes.forEach((axis, place) => {
    const [taps, blocks] = [kernel, counts].map((sizes) => countOf(sizes.slice(place + 1)));
    y = overlapAdd(y.reshape([done, axis.kernel, taps, axis.count, blocks]).transpose(2, 3), 1, axis);
    done *= axis.size;
  });
  return y.reshape([batch, rows / countOf(kernel), ...axes.map(({ size }) => size)]).to(columns.dtype);
}

/** What each tap of each window reads at its shifted place, as [batch, offset groups, their channels, taps · windows]. */
function sampleShifted(x: Tensor, offsets: Tensor, axes: Axis[], groups: number): Tensor {
  const [batch, channels, ...sizes] = x.shape;
  const [kernel, counts] = [axes.map((axis) => axis.kernel), axes.map((axis) => axis.count)];
  const [taps, windows] = [countOf(kernel), countOf(counts)];
  const expected = [batch, groups * taps * axes.length, ...counts];
  if (String(offsets.shape) !== String(expected)) {
    throw new ShapeError(`offset must have shape ${show(expected)}, not ${show(offsets.shape)}`);
  }
  const shifts = offsets.reshape([batch, groups, taps, axes.length, windows]).unbind(3);
  // A frame of zeros around the image is what all places outside it read.
  const framed = padAxes(
    x,
    sizes.map(() => [1, 1]),
  );
  const pixels = framed.reshape([batch, groups, channels / groups, countOf(framed.shape.slice(2))]);
  const corners = axes.map((axis, place) => {
    const alone = (all: number[]) => all.map((size, other) => (other === place ? size : 1));
    const regular = Tensor.from(tapPlaces(axis), { shape: [...alone(kernel), ...alone(counts)] });
    const at = shifts[place]
      .add(regular.expand([...kernel, ...counts]).reshape(taps, windows))
      .flatten(2)
      .unsqueeze(2);
    const left = at.floor();
    const stride = countOf(framed.shape.slice(place + 3));
    return [left.add(1).sub(at), at.sub(left)].map((weight, side) => ({
      weight,
      start: left
        .add(side + 1)
        .nanToNum()
        .clamp(0, axis.size + 1)
        .to('int32')
        .mul(stride),
    }));
  });
  return corners
    .reduce((all, sides) =>
      all.flatMap((a) => sides.map((b) => ({ weight: a.weight.mul(b.weight), start: a.start.add(b.start) }))),
    )
    .reduce<Tensor>(
      (sum, { weight, start }) =>
        scope(() => {
          const next = sum.add(pixels.gather(3, start.expand(-1, -1, channels / groups, -1)).mul(weight));
          sum.delete();
          return next;
        }),
      Tensor.zeros([], x.dtype),
    );
}

const { dilations, kernel_shape, pads, strides } = WINDOW_ATTRIBUTES;

export const CONVOLUTIONS: Operators = {
  Conv: operator({
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor?'],
    attributes: CONV_ATTRIBUTES,
    run: ([x, w, bias], attributes) => convolve(x, w, bias, attributes),
  }),
  ConvTranspose: operator({
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor?'],
    attributes: TRANSPOSE_ATTRIBUTES,
    run: ([x, w, bias], attributes) =>
      convolveTransposed(x, w, bias, transposedAxes(x, w, attributes), attributes.group),
  }),
  Col2Im: operator({
    since: 18,
    inputs: ['tensor', 'numbers', 'numbers'],
    attributes: { dilations, pads, strides },
    run: ([columns, sizes, block], attributes) => columnsToImage(columns, planWindows(sizes, block, attributes)),
  }),
  DeformConv: operator({
    since: 19,
    inputs: ['tensor', 'tensor', 'tensor', 'tensor?', 'tensor?'],
    attributes: { dilations, kernel_shape, pads, strides, group: int(1), offset_group: int(1) },
    run([x, w, offsets, bias, mask], attributes) {
      const axes = planWindows(spatialSizes(x), w.shape.slice(2), attributes);
      const [batch, channels] = x.shape;
      const counts = axes.map(({ count }) => count);
      const read = sampleShifted(widened(x), widened(offsets), axes, attributes.offset_group);
      const masked = mask ? read.mul(mask.reshape([...read.shape.slice(0, 2), 1, read.shape[3]])) : read;
      const columns = masked.reshape([batch, channels * countOf(w.shape.slice(2)), countOf(counts)]);
      const y = F.conv1d(columns, widened(w).flatten(1).unsqueeze(2), bias && widened(bias), {
        groups: attributes.group,
      });
      return y.reshape([batch, w.shape[0], ...counts]).to(x.dtype);
    },
  }),
};
