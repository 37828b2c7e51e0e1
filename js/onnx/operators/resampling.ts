// Operators that read an image at other places than its pixels.
import { F, ShapeError, Tensor } from '../../index.js';
import { countOf, show } from '../../support/values.js';
import { widened } from './dtypes.js';
import { choice, flag, numbers, operator, type Operators, required } from './operator.js';
import { interpolable, resize, RESIZE_ATTRIBUTES } from './resize.js';

const mode = choice('nearest', 'linear', 'bilinear');

/** Upsample, and Resize before opset 11. */
function rescale(x: Tensor, scales: readonly number[], given: string): Tensor {
  const attributes = {
    antialias: false,
    axes: undefined,
    coordinate_transformation_mode: 'asymmetric',
    cubic_coeff_a: 0,
    exclude_outside: false,
    extrapolation_value: 0,
    keep_aspect_ratio_policy: 'stretch',
    mode: given === 'nearest' ? 'nearest' : 'linear',
  } as const;
  return resize(x, { scales }, attributes, 10);
}

const byScales = (since: number) =>
  operator({
    since,
    inputs: ['tensor', 'numbers'],
    attributes: { mode },
    run: ([x, scales], { mode }) => rescale(x, scales, mode),
  });

const GRID_MODES = {
  linear: 'bilinear',
  bilinear: 'bilinear',
  nearest: 'nearest',
  cubic: 'bicubic',
  bicubic: 'bicubic',
} as const;

/** The centres of `size` pixels, from -1 to 1. */
const centres = (size: number, alignsCorners: boolean) =>
  Float64Array.from(
    { length: size },
    (_, at) => (alignsCorners ? (2 * at) / (size - 1 || 1) : (2 * at + 1) / size) - 1,
  );

export const RESAMPLING: Operators = {
  Upsample: [
    operator({
      since: 7,
      inputs: ['tensor'],
      attributes: { mode, scales: required(numbers()) },
      run: ([x], { mode, scales }) => rescale(x, scales, mode),
    }),
    byScales(9),
  ],
  Resize: [
    byScales(10),
    operator({
      since: 11,
      inputs: ['tensor', 'numbers?', 'numbers?', 'numbers?'],
      attributes: RESIZE_ATTRIBUTES,
      run: ([x, roi, scales, sizes], attributes, { opset }) => resize(x, { roi, scales, sizes }, attributes, opset),
    }),
  ],
  GridSample: operator({
    since: 16,
    inputs: ['tensor', 'tensor'],
    attributes: {
      align_corners: flag(false),
      mode: choice('linear', 'bilinear', 'nearest', 'cubic', 'bicubic'),
      padding_mode: choice('zeros', 'border', 'reflection'),
    },
    run([x, grid], { align_corners, mode, padding_mode }) {
      const options = { mode: GRID_MODES[mode], paddingMode: padding_mode, alignCorners: align_corners };
      const image = interpolable(x);
      const points = grid.to(image.dtype);
      if (x.ndim !== 3) return F.gridSample(image, points, options).to(x.dtype);
      return F.gridSample(image.unsqueeze(2), points.unsqueeze(1).pad([0, 1]), options)
        .squeeze(2)
        .to(x.dtype);
    },
  }),
  AffineGrid: operator({
    since: 20,
    inputs: ['tensor', 'numbers'],
    attributes: { align_corners: flag(false) },
    run([theta, shape], { align_corners }) {
      const [batch, , ...sizes] = shape;
      const rank = sizes.length;
      if (String(theta.shape) !== String([batch, rank, rank + 1])) {
        throw new ShapeError(`theta ${show(theta.shape)} does not fit a size of ${show(shape)}`);
      }
      const matrices = widened(theta);
      const { dtype } = matrices;
      const ones = Tensor.ones(sizes, dtype);
      const coordinates = sizes.map((size, axis) =>
        Tensor.from(centres(size, align_corners), {
          dtype,
          shape: sizes.map((_, other) => (other === axis ? size : 1)),
        }).expand(sizes),
      );
      const points = F.stack([...coordinates.reverse(), ones], -1).reshape(countOf(sizes), rank + 1);
      return points
        .matmul(matrices.transpose(1, 2))
        .reshape([batch, ...sizes, rank])
        .to(theta.dtype);
    },
  }),
};
