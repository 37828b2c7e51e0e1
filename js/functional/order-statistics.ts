// Functions of the order of elements.
import { ArgumentError, ShapeError } from '../errors.js';
import { flag, fraction, integer, kind, listOf, oneOf } from '../runtime/parameters.js';
import { scope } from '../runtime/scope.js';
import type { Optional } from '../runtime/signature.js';
import { isList, show } from '../runtime/values.js';
import { product } from '../tensor/arrays.js';
import { arange, from, ones } from '../tensor/factories.js';
import { indices } from '../tensor/indices.js';
import type { Indices } from '../tensor/indices.js';
import { compute, input, operand, tensor } from '../tensor/operation.js';
import type { Operand } from '../tensor/operation.js';
import { isTensor } from '../tensor/tensor.js';
import type { Tensor } from '../tensor/tensor.js';
import {
  asIndices,
  axisOf,
  composed,
  computable,
  requireRank,
  requireSameDType,
  requireShape,
  ties,
  withGradientOf,
} from './compose.js';
import type { Ranked, RankedAxis } from './ranked.js';

const along = [integer('dim'), flag('keepdim', false)] as const;

/** The rows to choose from, along a last axis, and the shape that one choice from each makes. */
function rowsOf(x: Tensor, dim: number | undefined, keepdim: boolean): [Tensor, number[]] {
  const axis = dim === undefined ? dim : axisOf(x, dim);
  const rows = axis === undefined || x.ndim === 0 ? x.flatten() : x.movedim(axis, -1);
  if (rows.shape.at(-1) === 0) throw new ShapeError(`input ${show(x.shape)} has nothing to choose from`);
  return [rows, x.shape.flatMap((size, place) => ((axis ?? place) !== place ? size : keepdim ? 1 : []))];
}

const selectRanks = (rows: Tensor, ranks: number[]) => compute('select', 'selectRanks', [rows, ranks]);

interface Median {
  /** The median of all elements: of two in the middle, the lower. NaN wins. */
  (input: Tensor): Tensor;
  /** The median `{ values, indices }` along `dim`: of two in the middle, the lower. NaN wins. */
  (input: Tensor, ...rest: RankedAxis): Ranked;
}

/** The median of all elements, or its `{ values, indices }` along `dim`. Of two in the middle, it is the lower. */
export const median: Median = composed('median', [input], along, (x, dim, keepdim) => {
  if (dim === undefined && x.size === 0) return x.sum().div(0).to(x.dtype);
  const [rows, shape] = rowsOf(x, dim, keepdim);
  const places = selectRanks(rows, [(rows.shape.at(-1)! - 1) >> 1]);
  const values = rows.gather(-1, places).reshape(shape);
  if (dim !== undefined) return { values, indices: places.reshape(shape) };
  return values.requiresGrad ? withGradientOf(values, x.maskedSelect(ties(x, values)).mean().reshape(shape)) : values;
}) as Median;

type Interpolation = 'linear' | 'lower' | 'higher' | 'midpoint' | 'nearest';

/** The options of `quantile`. */
export interface QuantileOptions {
  /** The axis to reduce; by default all elements count as one row. */
  dim?: number;
  /** Keeps the reduced axes, with size 1. */
  keepdim?: boolean;
  /** What to give between two elements; `'linear'` by default. */
  interpolation?: Interpolation;
}

const ROUNDINGS = {
  linear: (ranks: Tensor) => ranks,
  lower: (ranks: Tensor) => ranks.floor(),
  higher: (ranks: Tensor) => ranks.ceil(),
  nearest: (ranks: Tensor) => ranks.round(),
  midpoint: (ranks: Tensor) => ranks.floor().add(ranks.ceil()).div(2),
};

const fractions = kind((value, op, name) =>
  (isTensor(value) ? tensor : isList(value) ? listOf(fraction, 'an array') : fraction).parse(value, op, name),
);

/** The value below which the fraction `q` of the elements lie. Several `q` make a new first axis. NaN wins. */
export const quantile: (
  input: Tensor,
  q: number | readonly number[] | Tensor,
  ...rest: Optional<number, QuantileOptions>
) => Tensor = composed(
  'quantile',
  [input, fractions('q')],
  [...along, oneOf(ROUNDINGS)('interpolation', ROUNDINGS.linear)],
  (x, given, dim, keepdim, round) => {
    const wide = computable(x);
    if (isTensor(given)) requireSameDType(x, given, 'q');
    const q = isTensor(given) ? given.to(wide.dtype) : from(given, wide.dtype);
    requireRank(q, 'q', 0, 1);
    const listed = (values: Tensor): number[] => Array.from(values.toTypedArray());
    for (const value of listed(q)) fraction.parse(value, 'quantile', 'q');

    const [rows, shape] = rowsOf(wide, dim, keepdim);
    const last = rows.shape.at(-1)! - 1;
    // Ranks are rounded as PyTorch rounds them, as far as float32 can count.
    const ranks = round((last < 2 ** 24 ? q : q.to('float64')).flatten().mul(last));
    const places = selectRanks(rows, listed(ranks.floor()).concat(listed(ranks.ceil())));
    const [below, above] = rows.gather(-1, places).chunk(2, -1);
    const isBetween = round === ROUNDINGS.linear || round === ROUNDINGS.midpoint;
    const values = isBetween ? below.lerp(above, ranks.sub(ranks.floor()).to(wide.dtype)) : below;
    return values
      .movedim(-1, 0)
      .clone()
      .reshape([...q.shape, ...shape])
      .to(x.dtype);
  },
);

/** The options of `unique`. */
export interface UniqueOptions {
  /** Changes nothing: the result is always sorted. */
  sorted?: boolean;
  returnInverse?: boolean;
  returnCounts?: boolean;
  /** Compares whole slices along this axis, in place of elements. */
  dim?: number;
}

/** What `unique` gives when asked for more than the values. It has only the tensors that were asked for. */
export interface Distinct {
  values: Tensor;
  /** For each element or slice of the input, its int64 place in `values`. */
  inverse: Tensor;
  /** How often each of `values` occurs, as int64. */
  counts: Tensor;
}

type Asking<Options> = [options: UniqueOptions & Options] | [sorted: boolean, options: UniqueOptions & Options];

/** The overloads of `unique`, as a function and as a method. */
export type UniqueForms<First extends unknown[]> = {
  /** The distinct elements in ascending order, and what else was asked for. */
  (...args: [...First, ...Asking<{ returnInverse: true; returnCounts: true }>]): Distinct;
  (...args: [...First, ...Asking<{ returnInverse: true }>]): Omit<Distinct, 'counts'>;
  (...args: [...First, ...Asking<{ returnCounts: true }>]): Omit<Distinct, 'inverse'>;
  /** The distinct elements in ascending order. No two NaN are equal. */
  (...args: [...First, ...Optional<boolean, UniqueOptions & { returnInverse?: false; returnCounts?: false }>]): Tensor;
  (...args: [...First, ...Optional<boolean, UniqueOptions>]): Tensor | (Partial<Distinct> & { values: Tensor });
};

/** The order of rows as in a dictionary, by a stable sort of each column from the last. */
function dictionaryOrder(rows: Tensor): Tensor {
  const [count, width] = rows.shape;
  const order = arange(count, 'int64');
  for (let column = width - 1; count > 1 && column >= 0; column--) {
    scope(() => void order.assign(order.gather(0, rows.index(':', column).gather(0, order).argsort())));
  }
  return order;
}

/**
 * The distinct elements, or slices along `dim`, in ascending order. With `returnInverse` or `returnCounts` it gives
 * `{ values, inverse, counts }`, as far as asked for. It has no gradient.
 */
export const unique: UniqueForms<[input: Tensor]> = composed(
  'unique',
  [input],
  [flag('sorted'), flag('returnInverse'), flag('returnCounts'), integer('dim')],
  (x, _, returnInverse, returnCounts, dim) => {
    const source = dim === undefined ? x.detach().flatten() : x.detach();
    requireRank(source, 'input', 1, Infinity);
    const slices = source.movedim(dim ?? 0, 0);
    const [count, ...rest] = slices.shape;
    const rows = slices.reshape(count, product(rest));
    const order = dictionaryOrder(rows);
    const sorted = rows.indexSelect(0, order);
    const isFirst = ones([count], 'bool').set(['1:'], sorted.index('1:').ne(sorted.index(':-1')).any(1).to('bool'));
    const values = source.indexSelect(dim ?? 0, order.maskedSelect(isFirst));
    if (!returnInverse && !returnCounts) return values;
    const groups = isFirst.cumsum(0).sub(1);
    return {
      values,
      ...(returnInverse && { inverse: order.scatter(0, order, groups).reshape(dim === undefined ? x.shape : [count]) }),
      ...(returnCounts && { counts: groups.bincount() }),
    };
  },
) as never;

/** The options of `searchsorted`. */
export interface SearchOptions {
  /** Gives int32 in place of int64. */
  outInt32?: boolean;
  /** Gives the place after equal elements, in place of that before them. */
  right?: boolean;
  /** `'right'` is the same as `right: true`. */
  side?: 'left' | 'right';
  /** The indices that sort the sequence, if it is not sorted. */
  sorter?: Indices | null;
}

/** The int64 place at which each of `values` would keep the last axis of `sortedSequence` in order. */
export const searchsorted: (
  sortedSequence: Tensor,
  values: Operand,
  ...rest: Optional<boolean, SearchOptions>
) => Tensor = composed(
  'searchsorted',
  [tensor('sortedSequence'), operand('values')],
  [flag('outInt32'), flag('right'), oneOf({ left: false, right: true })('side'), indices('sorter')],
  (sequence, values, outInt32, right, side, sorter) => {
    if (right && side === false) throw new ArgumentError("side is 'left', but right is true");
    const order = sorter && asIndices(sorter, 'sorter');
    if (order) requireShape(order, 'sorter', sequence.shape);
    const sorted = order ? sequence.gather(-1, order) : sequence;
    return compute('search', 'searchSorted', [sorted, values, side ?? right ?? false]).to(outInt32 ? 'int32' : 'int64');
  },
);
