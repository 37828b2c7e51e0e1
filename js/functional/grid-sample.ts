import { ShapeError } from '../errors.js';
import { flag, oneOf } from '../runtime/parameters.js';
import { scope } from '../runtime/scope.js';
import type { Optional } from '../runtime/signature.js';
import { show } from '../runtime/values.js';
import { product } from '../tensor/arrays.js';
import { arange } from '../tensor/factories.js';
import { input, tensor } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';
import { composed, computable, requireRank, requireSameDType, requireShape } from './compose.js';

type Mode = 'bilinear' | 'nearest' | 'bicubic';

/** The options of `gridSample`. */
export interface GridSampleOptions {
  /** `'bilinear'` by default, which for volumes is trilinear. */
  mode?: Mode;
  /** What lies outside the input; `'zeros'` by default. */
  paddingMode?: 'zeros' | 'border' | 'reflection';
  /** Puts -1 and 1 at the centres of the corner pixels, not at their outer edges. */
  alignCorners?: boolean;
}

/** Brings coordinates onto an axis whose last pixel is `last`, and whose mirrors stand `margin` beyond its ends. */
type Padding = (at: Tensor, last: number, margin: number) => Tensor;

/** Unlike `clamp`, it takes NaN to 0, and has no slope at the ends. */
const border: Padding = (at, last) => at.where(at.lt(last), last).where(at.gt(0), 0);

const PADDINGS: Record<string, Padding> = {
  zeros: (at) => at,
  border,
  reflection(at, last, margin) {
    const period = 2 * last + 4 * margin;
    const phase = at.add(margin).abs().fmod(period);
    return border(phase.minimum(phase.neg().add(period)).sub(margin), last, margin);
  },
};

/** The whole coordinates that a point reads along one axis, and their weights. */
type Taps = (at: Tensor, pad: (at: Tensor) => Tensor) => [pixel: Tensor, weight: Tensor][];

const MODES: Record<Mode, Taps> = {
  // The weight is 1, and gives the grid its gradient of 0.
  nearest: (at, pad) => [[pad(at).round(), at.sign().mul(0).add(1)]],
  bilinear(at, pad) {
    const padded = pad(at);
    const left = padded.floor();
    return [
      [left, left.add(1).sub(padded)],
      [left.add(1), padded.sub(left)],
    ];
  },
  // Keys's kernel, with a slope of -0.75 at a distance of 1.
  bicubic: (at, pad) =>
    [-1, 0, 1, 2].map((step) => {
      const pixel = at.detach().floor().add(step);
      const distance = step > 0 ? pixel.sub(at) : at.sub(pixel);
      const [first, ...rest] = step === 0 || step === 1 ? [1.25, -2.25, 0, 1] : [-0.75, 3.75, -6, 3];
      return [pad(pixel), rest.reduce((sum: Tensor | number, term) => distance.mul(sum).add(term), first) as Tensor];
    }),
};

/**
 * Reads [batch, channels, height, width] at the points of `grid` [batch, rows, columns, 2], whose x and y run from -1
 * to 1 across the image. Volumes have one more axis in both, and a z.
 */
export const gridSample: (input: Tensor, grid: Tensor, ...rest: Optional<Mode, GridSampleOptions>) => Tensor = composed(
  'gridSample',
  [input, tensor('grid')],
  [oneOf(MODES)('mode', MODES.bilinear), oneOf(PADDINGS)('paddingMode', PADDINGS.zeros), flag('alignCorners')],
  (x, grid, tapsOf, padding, alignCorners) => {
    requireRank(x, 'input', 4, tapsOf === MODES.bicubic ? 4 : 5);
    requireRank(grid, 'grid', x.ndim);
    requireSameDType(x, grid, 'grid');
    const [batch, channels, ...sizes] = x.shape;
    const outputs = grid.shape.slice(1, -1);
    requireShape(grid, 'grid', [batch, ...outputs, sizes.length]);
    if (sizes.includes(0)) throw new ShapeError(`the images of input ${show(x.shape)} are empty`);

    // A channel is one row over the whole batch. Each axis ends in a zero, which all that lies outside reads.
    const framed = computable(x)
      .transpose(0, 1)
      .pad(sizes.flatMap(() => [0, 1]));
    const rows = framed.flatten(1);
    const margin = alignCorners ? 0 : 0.5;
    const points = computable(grid).reshape(batch, product(outputs), sizes.length).unbind(2).reverse();
    const taps = sizes.map((size, axis) => {
      const last = size - 1;
      const at = points[axis]
        .add(1)
        .mul(last / 2 + margin)
        .sub(margin);
      return tapsOf(at, (free) => padding(free, last, margin)).map(([pixel, weight]) => {
        const place = pixel.where(pixel.ge(0).logicalAnd(pixel.le(last)), size).to('int32');
        return [place.mul(product(framed.shape.slice(axis + 3))), weight.flatten()];
      });
    });

    const read = (axis: number, start: Tensor): Tensor =>
      axis === sizes.length
        ? rows.indexSelect(1, start.flatten())
        : scope(() =>
            taps[axis]
              .map(([offset, weight]) => read(axis + 1, start.add(offset)).mul(weight))
              .reduce((sum, term) => sum.add(term)),
          );
    const images = arange(batch, 'int32').mul(product(framed.shape.slice(2)));
    return read(0, images.unsqueeze(1))
      .reshape([channels, batch, ...outputs])
      .transpose(0, 1)
      .contiguous()
      .to(x.dtype);
  },
);
