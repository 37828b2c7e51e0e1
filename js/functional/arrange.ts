// Views and copies that are made of those in shape.ts.
import { ArgumentError, ShapeError } from '../errors.js';
import { integer, integers, kind, oneOf } from '../runtime/parameters.js';
import type { Dims } from '../runtime/parameters.js';
import type { Optional } from '../runtime/signature.js';
import { show } from '../runtime/values.js';
import { product } from '../tensor/arrays.js';
import { arange, full, zeros } from '../tensor/factories.js';
import { indices } from '../tensor/indices.js';
import type { Indices } from '../tensor/indices.js';
import { input, operation, tensors } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';
import {
  asIndices,
  axisOf,
  composed,
  count,
  requireDType,
  requireNoNegative,
  requireRank,
  requireShape,
} from './compose.js';

/** A view of each slice along `dim` (0), without that axis. */
export const unbind: (input: Tensor, ...rest: Optional<number, { dim?: number }>) => Tensor[] = composed(
  'unbind',
  [input],
  [integer('dim', 0)],
  (x, dim) => {
    const slices = x.split(1, dim);
    return x.shape.at(dim) === 0 ? [] : slices.map((slice) => slice.squeeze(dim));
  },
);

/** A view in which the axes `source` stand at the places `destination`. The others keep their order. */
export const movedim: (input: Tensor, source: Dims, destination: Dims) => Tensor = composed(
  'movedim',
  [input, integers('source'), integers('destination')],
  [],
  (x, ...lists) => {
    const [from, to] = lists.map((dims) => dims.map((dim) => axisOf(x, dim)));
    if (from.length !== to.length || new Set(from).size + new Set(to).size < 2 * to.length) {
      throw new ArgumentError(`source ${show(lists[0])} and destination ${show(lists[1])} must pair distinct axes`);
    }
    const axes = [...x.shape.keys()];
    const others = axes.filter((axis) => !from.includes(axis));
    return x.permute(axes.map((place) => from[to.indexOf(place)] ?? others.shift()));
  },
);

/**
 * A view of the windows of `size` along `dim`, `step` apart: they take the place of that axis, and a new last one runs
 * along each. Windows that overlap cannot be written to.
 */
export const unfold: (input: Tensor, dim: number, size: number, step: number) => Tensor = operation('unfold', [
  input,
  integer('dim'),
  integer('size'),
  integer('step'),
]);

/** A matrix with the given vector on its `diagonal` (0, the main one); or of a matrix, a copy of that diagonal. */
export const diag: (input: Tensor, ...rest: Optional<number, { diagonal?: number }>) => Tensor = composed(
  'diag',
  [input],
  [integer('diagonal', 0)],
  (x, offset) => {
    requireRank(x, 'input', 1, 2);
    if (x.ndim === 2) return x.diagonal(offset).clone();
    const side = x.size + Math.abs(offset);
    const blank = zeros([], x.dtype).expand(side, side).flatten();
    const first = offset < 0 ? -offset * side : offset;
    return blank.scatter(0, arange(first, first + x.size * (side + 1), side + 1, 'int64'), x).reshape(side, side);
  },
);

type Indexing = 'ij' | 'xy';

/** For each vector, a view that repeats it along the axes of the others. `indexing: 'xy'` swaps the first two axes. */
export const meshgrid: (tensors: readonly Tensor[], ...rest: Optional<Indexing, { indexing?: Indexing }>) => Tensor[] =
  composed('meshgrid', [tensors('tensors')], [oneOf({ ij: false, xy: true })('indexing')], (vectors, swaps) => {
    if (vectors.length === 0) throw new ArgumentError('tensors is empty');
    const sizes = vectors.map(({ size }) => size);
    return vectors.map((vector, axis) => {
      requireRank(vector, `tensors[${axis}]`, 0, 1);
      requireDType(vector, `tensors[${axis}]`, vector.dtype === vectors[0].dtype, vectors[0].dtype);
      const grid = vector.reshape(sizes.map((size, place) => (place === axis ? size : 1))).expand(sizes);
      return swaps && sizes.length > 1 ? grid.transpose(0, 1) : grid;
    });
  });

const repetitions = kind((value, op, name) => (typeof value === 'number' ? count : indices).parse(value, op, name));

/** Repeats each slice along `dim`, or each element, in its place: all equally often, or each by its own count. */
export const repeatInterleave: (
  input: Tensor,
  repeats: number | Indices,
  ...rest: Optional<number, { dim?: number; outputSize?: number }>
) => Tensor = composed(
  'repeatInterleave',
  [input, repetitions('repeats')],
  [integer('dim'), count('outputSize')],
  (given, repeats, dim, outputSize) => {
    const x = dim === undefined ? given.flatten() : given;
    requireRank(x, 'input', 1, Infinity);
    const axis = axisOf(x, dim ?? 0);
    const size = x.shape[axis];
    const counts = typeof repeats === 'number' ? full([], repeats, 'int64') : asIndices(repeats, 'repeats');
    requireRank(counts, 'repeats', 0, 1);
    requireNoNegative(counts, 'repeats');
    if (counts.size !== 1) requireShape(counts, 'repeats', [size]);
    // In float64, where no sum of counts wraps around.
    const ends = counts.to('float64').expand(size).cumsum(0);
    const total = size && ends.get(-1);
    if (total >= 2 ** 31 || total !== (outputSize ?? total)) {
      throw new ShapeError(`the repeats add up to ${total}, ${total < 2 ** 31 ? `not to ${outputSize}` : 'too many'}`);
    }
    // The source moves on by one wherever a run ends.
    const steps = zeros([total + 1], 'int32').scatterAdd(0, ends.to('int32'), 1);
    return x.indexSelect(axis, steps.narrow(0, 0, total).cumsum(0));
  },
);

/** Turns [..., channels * r², height, width] into [..., channels, height * r, width * r], r being `upscaleFactor`. */
export const pixelShuffle: (input: Tensor, upscaleFactor: number) => Tensor = composed(
  'pixelShuffle',
  [input, count('upscaleFactor')],
  [],
  (x, factor) => {
    requireRank(x, 'input', 3, Infinity);
    if (factor === 0) throw new ArgumentError('upscaleFactor must be at least 1');
    const [depth, height, width] = x.shape.slice(-3);
    if (depth % factor ** 2) throw new ShapeError(`the channels of ${show(x.shape)} do not divide by ${factor ** 2}`);
    const leading = [...x.shape.slice(0, -3), depth / factor ** 2];
    const blocks = x.reshape(product(leading), factor, factor, height, width).permute(0, 3, 1, 4, 2);
    return blocks.clone().reshape([...leading, height * factor, width * factor]);
  },
);
