// Statistics that are made of reductions. Those that need the elements' order are in order-statistics.ts.
import { ArgumentError } from '../errors.js';
import { finite, flag, integer, integers } from '../runtime/parameters.js';
import type { Dims } from '../runtime/parameters.js';
import { scope } from '../runtime/scope.js';
import type { Optional } from '../runtime/signature.js';
import { dtype } from '../tensor/dtype.js';
import { ones, zeros } from '../tensor/factories.js';
import { indices } from '../tensor/indices.js';
import type { Indices } from '../tensor/indices.js';
import { input, tensor } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';
import {
  asIndices,
  composed,
  computable,
  count,
  isFloat,
  requireDType,
  requireNoNegative,
  requireRank,
  requireShape,
} from './compose.js';
import { applyRow, composite } from './elementwise.js';
import type { CastOption, ReduceOptions } from './reductions.js';
import { cat } from './shape.js';

type Reduction = (input: Tensor, ...rest: Optional<Dims, ReduceOptions & CastOption>) => Tensor;

const axesAndCast = [integers('dims'), flag('keepdim'), dtype('dtype')] as const;
const withoutNaN = (x: Tensor) => applyRow('nansum', 'replaceNaN', [x, 0]);

/** Like `sum`, but NaN counts as 0. */
export const nansum: Reduction = composed('nansum', [input], axesAndCast, (x, dims, keepdim, type) =>
  withoutNaN(x).sum({ dims, keepdim, dtype: type?.name }),
);

/** Like `mean`, but of those elements that are not NaN. */
export const nanmean: Reduction = composed('nanmean', [input], axesAndCast, (x, dims, keepdim, type) => {
  const cast = x.to(type?.name ?? x.dtype);
  const total = withoutNaN(computable(cast)).sum({ dims, keepdim });
  return total.div(x.eq(x).sum({ dims, keepdim })).to(cast.dtype);
});

/** How many elements over `dims`, or of all, are not zero, as int64. */
export const countNonzero: (input: Tensor, ...rest: Optional<Dims, { dims?: Dims; dim?: Dims }>) => Tensor = composed(
  'countNonzero',
  [input],
  [integers('dims')],
  (x, dims) => x.to('bool').sum(dims),
);

/** Whether the two have the same shape and the same values. NaN equals nothing. */
export const equal: (input: Tensor, other: Tensor) => boolean = composed(
  'equal',
  [input, tensor('other')],
  [],
  (x, other) => String(x.shape) === String(other.shape) && x.eq(other).all().item() === 1,
);

/** The sum of a matrix's diagonal. Integers give int64. */
export const trace: (input: Tensor) => Tensor = composed('trace', [input], [], (x) => {
  requireRank(x, 'input', 2);
  return x.diagonal().sum();
});

/** The differences of neighbours along `dim` (the last axis), `n` (1) times over. Of bools, the exclusive or. */
export const diff: (
  input: Tensor,
  ...rest: Optional<number, { n?: number; dim?: number; prepend?: Tensor | null; append?: Tensor | null }>
) => Tensor = composed(
  'diff',
  [input],
  [count('n', 1), integer('dim', -1), tensor('prepend'), tensor('append')],
  (x, n, dim, prepend, append) => {
    const parts = [prepend ?? [], x, append ?? []].flat();
    let result = parts.length > 1 || n === 0 ? cat(n > 0 ? parts : [x], dim) : x.narrow(dim, 0, x.shape.at(dim) ?? 0);
    for (let length = result.shape.at(dim)! - 1; n > 0 && length >= 0; n--, length--) {
      const given = result;
      result = scope(() =>
        given.narrow(dim, 1, length)[given.dtype === 'bool' ? 'ne' : 'sub'](given.narrow(dim, 0, length)),
      );
      given.delete();
    }
    return result;
  },
);

/** The options of `cov`. */
export interface CovarianceOptions {
  /** The sums are divided by the number of observations minus this; 1 by default. */
  correction?: number;
  /** How often each observation occurred. */
  fweights?: Indices | null;
  /** How much each observation counts. */
  aweights?: Tensor | null;
}

/** As a matrix, and in float32 for halves and integers. */
function covariance(x: Tensor, correction: number, frequencies?: Tensor, importances?: Tensor): Tensor {
  requireRank(x, 'input', 0, 2);
  requireDType(x, 'input', x.dtype !== 'bool', 'numbers');
  const rows = (x.ndim < 2 ? x.reshape(1, x.size) : x).to(x.dtype === 'float64' ? x.dtype : 'float32');
  let weights = ones([rows.shape[1]], rows.dtype);
  for (const [name, given] of Object.entries({ fweights: frequencies, aweights: importances })) {
    if (!given) continue;
    requireShape(given.ndim === 0 ? given.flatten() : given, name, weights.shape);
    requireNoNegative(given, name);
    weights = weights.mul(given.to(rows.dtype));
  }
  const total = weights.sum();
  if (weights.size > 0 && total.item() === 0) throw new ArgumentError('the weights add up to 0');
  const centered = rows.sub(rows.mul(weights).sum(1, { keepdim: true }).div(total));
  const lost = importances ? weights.mul(importances.to(rows.dtype)).sum().div(total).mul(correction) : correction;
  const weighted = frequencies || importances ? centered.mul(weights) : centered;
  return centered.matmul(weighted.mT).div(total.sub(lost).relu());
}

const asResultOf = (x: Tensor, matrix: Tensor) => (isFloat(x) ? matrix.to(x.dtype) : matrix).squeeze();

/** The covariance matrix of [variables, observations]; of one variable, its variance. */
export const cov: (input: Tensor, ...rest: Optional<number, CovarianceOptions>) => Tensor = composed(
  'cov',
  [input],
  [integer('correction', 1), indices('fweights'), tensor('aweights')],
  (x, correction, fweights, aweights) =>
    asResultOf(
      x,
      covariance(
        x,
        correction,
        fweights && asIndices(fweights, 'fweights'),
        aweights && computable(aweights, 'aweights'),
      ),
    ),
);

/** Pearson's correlation coefficients of [variables, observations]. */
export const corrcoef: (input: Tensor) => Tensor = composed('corrcoef', [input], [], (x) => {
  const matrix = covariance(x, 1);
  const deviations = matrix.diagonal().sqrt();
  return asResultOf(x, matrix.div(deviations.unsqueeze(1)).div(deviations).clamp(-1, 1));
});

/** One more than the last bin for what lies in none. */
const binOf = composite('histc', (x, low, high, width, bins, last) =>
  x
    .sub(low)
    .mul(bins)
    .div(width)
    .minimum(last)
    .where(x.ge(low).logicalAnd(x.le(high)), bins),
);

/** How many elements fall into each of `bins` (100) equal parts from `min` to `max`; by default, of their range. */
export const histc: (
  input: Tensor,
  ...rest: Optional<number, { bins?: number; min?: number; max?: number }>
) => Tensor = composed(
  'histc',
  [input],
  [count('bins', 100), finite('min', 0), finite('max', 0)],
  (x, bins, low, high) => {
    // float32 cannot number more bins.
    const values = (bins < 2 ** 24 ? computable(x) : computable(x).to('float64')).detach().flatten();
    if (low === high && x.size > 0) [low, high] = [values.amin().item(), values.amax().item()];
    if (low === high) [low, high] = [low - 1, high + 1];
    if (values.dtype === 'float32') [low, high] = [low, high].map(Math.fround);
    if (bins === 0 || !(low <= high && high - low < Infinity)) {
      throw new ArgumentError(`cannot cut the range from ${low} to ${high} into ${bins} bins`);
    }
    const places = binOf(values, low, high, high - low || 1, bins, bins - 1).to('int32');
    return zeros([bins + 1], 'int32')
      .scatterAdd(0, places, 1)
      .narrow(0, 0, bins)
      .to(x.dtype);
  },
);

/** How often each integer from 0 up occurs, as int64, in at least `minlength` bins; or the sums of their `weights`. */
export const bincount: (
  input: Indices,
  ...rest: Optional<Tensor | null, { weights?: Tensor | null; minlength?: number }>
) => Tensor = composed(
  'bincount',
  [indices('input')],
  [tensor('weights'), count('minlength', 0)],
  (x, weights, least) => {
    const places = asIndices(x, 'input');
    requireRank(places, 'input', 1);
    if (places.size === 0) return zeros([least], 'int64');
    requireNoNegative(places, 'input');
    if (weights) requireShape(weights, 'weights', places.shape);
    const shares = weights?.dtype === 'float32' ? weights : weights?.to('float64');
    const bins = Math.max(least, places.amax().item() + 1);
    return zeros([bins], shares?.dtype ?? 'int64').scatterAdd(0, places, shares ?? 1);
  },
);
