// Views and copies that are made of those in shape.ts.
import { ArgumentError } from '../errors.js';
import { integer, integers } from '../runtime/parameters.js';
import type { Dims } from '../runtime/parameters.js';
import type { Optional } from '../runtime/signature.js';
import { show } from '../runtime/values.js';
import { arange, zeros } from '../tensor/factories.js';
import { input, operation } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';
import { axisOf, composed, requireRank } from './compose.js';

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
