import { ArgumentError } from '../errors.js';
import type { Wired } from '../runtime/wire.js';
import { flag, fraction, integer, real } from '../runtime/parameters.js';
import { scope } from '../runtime/scope.js';
import { define } from '../runtime/signature.js';
import type { Optional } from '../runtime/signature.js';
import { uniform } from '../tensor/factories.js';
import { indices } from '../tensor/indices.js';
import type { Indices, MaskArray } from '../tensor/indices.js';
import { compute, input, operand, operation, tensor, wired } from '../tensor/operation.js';
import type { Operand } from '../tensor/operation.js';
import { random } from '../tensor/random.js';
import type { RandomOptions } from '../tensor/random.js';
import { isTensor } from '../tensor/tensor.js';
import type { Tensor } from '../tensor/tensor.js';
import { composed, computable, requireProbabilities } from './compose.js';
import { applyRow } from './elementwise.js';
import { computeRanked } from './ranked.js';
import type { Ranked } from './ranked.js';
import { anyWeight } from './weights.js';
import type { Weight } from './weights.js';

const indexed = [input, integer('dim'), indices('index')] as const;

type Pick = (input: Tensor, dim: number, index: Indices) => Tensor;
type Scatter = (input: Tensor, dim: number, index: Indices, source: Operand) => Tensor;

/** The slices along `dim` that the one-axis `index` names. */
export const indexSelect: Pick = operation('indexSelect', indexed);

/** A copy of `input` in which `alpha` (1) times slice i of `source` is added to slice `index[i]` along `dim`. */
export const indexAdd: (
  input: Tensor,
  dim: number,
  index: Indices,
  source: Tensor,
  ...rest: Optional<number, { alpha?: number }>
) => Tensor = define('indexAdd', [...indexed, tensor('source')], [real('alpha')], (x, dim, index, source, alpha) =>
  compute('indexAdd', 'indexAdd', [x, dim, index, source, alpha === undefined ? alpha : wired(alpha)]),
);

/** An element for each entry of `index`, which replaces the position along `dim`: for dim 1, input[i][index[i][j]]. */
export const gather: Pick = operation('gather', indexed);

/** A copy of `input` with `source` written to the places that `gather` would read. Of repeats, the last wins. */
export const scatter: Scatter = operation('scatter', [...indexed, operand('source')]);

/** A copy of `input` with `source` added at the places that `gather` would read. Repeats add up. */
export const scatterAdd: Scatter = operation('scatterAdd', [...indexed, operand('source')]);

/** The elements where the bool `mask` is true, along one axis. The two broadcast. */
export const maskedSelect: (input: Tensor, mask: Tensor | MaskArray) => Tensor = operation('maskedSelect', [
  input,
  indices('mask'),
]);

/** The indices of the nonzero elements, as int64 [count, rank]. */
export const nonzero: (input: Tensor) => Tensor = operation('nonzero', [input]);

function lookUp(rows: Wired<'Tensor'>, weight: Weight): Tensor {
  return isTensor(weight) ? compute('embedding', 'embedding', [rows, weight]) : weight.lookUpRows(rows);
}

function lookUpWithPadding(rows: Wired<'Tensor'>, weight: Weight, paddingIdx: number): Tensor {
  const op = 'embedding';
  const found = lookUp(rows, weight);
  const [count] = weight.shape;
  if (paddingIdx < -count || paddingIdx >= count) {
    throw new ArgumentError(`${op}: paddingIdx ${paddingIdx} is out of range for ${count} rows`);
  }
  if (!found.requiresGrad) return found;
  const isPadding = applyRow(op, 'eq', [compute(op, 'unsqueeze', [rows, -1]), (paddingIdx + count) % count]);
  return applyRow(op, 'where', [isPadding, compute(op, 'detach', [found]), found]);
}

/**
 * Row i of `weight` for each index i, as [...indices' shape, columns]. The weight may be quantized. The row
 * `paddingIdx` gets no gradient.
 */
export const embedding: (
  indices: Indices,
  weight: Weight,
  ...rest: Optional<number, { paddingIdx?: number }>
) => Tensor = define(
  'embedding',
  [indices('indices'), anyWeight('weight')],
  [integer('paddingIdx')],
  (rows, weight, padding) =>
    padding === undefined ? lookUp(rows, weight) : scope(() => lookUpWithPadding(rows, weight, padding)),
);

/** Adds an int64 axis of `numClasses` (the greatest index plus 1), with a 1 at each index. */
export const oneHot: (indices: Indices, ...rest: Optional<number, { numClasses?: number }>) => Tensor = operation(
  'oneHot',
  [indices('indices')],
  [integer('numClasses', -1)],
);

/** The options of `sort` and `argsort`. */
export interface SortOptions {
  /** The axis to sort; by default the last. */
  dim?: number;
  descending?: boolean;
  /** Changes nothing: sorts are always stable. */
  stable?: boolean;
}

const lastAxis = integer('dim', -1);
const sortOptions = [lastAxis, flag('descending', false), flag('stable')] as const;

/** Sorts along `dim` (the last axis), stably, with NaN as the greatest value. */
export const sort: (input: Tensor, ...rest: Optional<number, SortOptions>) => Ranked = define(
  'sort',
  [input],
  sortOptions,
  (x, dim, descending) => computeRanked('sort', 'sort', [x, dim, descending]),
);

/** The int64 indices that sort along `dim` (the last axis). */
export const argsort: (input: Tensor, ...rest: Optional<number, SortOptions>) => Tensor = define(
  'argsort',
  [input],
  sortOptions,
  (x, dim, descending) => compute('argsort', 'argsort', [x, dim, descending]),
);

/** The `k` greatest values along `dim` (the last axis), or with `largest: false` the least. They are always sorted. */
export const topk: (
  input: Tensor,
  k: number,
  ...rest: Optional<number, { dim?: number; largest?: boolean; sorted?: boolean }>
) => Ranked = define(
  'topk',
  [input, integer('k')],
  [lastAxis, flag('largest', true), flag('sorted')],
  (x, k, dim, largest) => computeRanked('topk', 'topk', [x, k, dim, largest]),
);

/** Draws `n` int64 indices from each row of `weights`, in proportion to them; without `replacement` by default. */
export const multinomial: (
  weights: Tensor,
  n: number,
  ...rest: Optional<boolean, RandomOptions & { replacement?: boolean }>
) => Tensor = operation('multinomial', [tensor('weights'), integer('n')], [flag('replacement', false), random]);

/** 1 with the probability that each element gives, or with `p`, and else 0; in the dtype of `input`. */
export const bernoulli: (input: Tensor, ...rest: Optional<number, RandomOptions & { p?: number }>) => Tensor = composed(
  'bernoulli',
  [input],
  [fraction('p'), random],
  (x, p, random) => {
    if (p === undefined) requireProbabilities(computable(x), 'input');
    return uniform(x.shape, x.dtype === 'float64' ? x.dtype : 'float32', { random })
      .lt(p ?? x)
      .to(x.dtype);
  },
);

/** The options of `sample`. */
export interface SampleOptions extends RandomOptions {
  /** Divides the logits; 1 by default. 0 takes the greatest. */
  temperature?: number;
  /** Keeps only this many of the greatest logits; by default, or if 0, all. */
  topK?: number;
  /** Then keeps the fewest whose probability reaches this; 1 by default. */
  topP?: number;
}

/** Draws an int64 index from the softmax of each row of `logits` [..., classes], as [...]. */
export const sample: (logits: Tensor, ...rest: Optional<number, SampleOptions>) => Tensor = operation(
  'sample',
  [tensor('logits')],
  [real('temperature', 1), integer('topK', 0), real('topP', 1), random],
);
