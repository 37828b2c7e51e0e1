import { ArgumentError } from '../errors.js';
import { invoke, Temporary } from '../runtime/invoke.js';
import { flag, integer, integers, kind, real } from '../runtime/parameters.js';
import type { Dims } from '../runtime/parameters.js';
import { define } from '../runtime/signature.js';
import type { Optional } from '../runtime/signature.js';
import { dtype } from '../tensor/dtype.js';
import type { DType } from '../tensor/dtype.js';
import { compute, input, operand, operation } from '../tensor/operation.js';
import type { Operand } from '../tensor/operation.js';
import { isTensor } from '../tensor/tensor.js';
import type { Tensor } from '../tensor/tensor.js';
import { computeRanked } from './ranked.js';
import type { Ranked, RankedAxis } from './ranked.js';

/** The options of a reduction. */
export interface ReduceOptions {
  /** The axes to reduce; by default, or if empty, all. */
  dims?: Dims;
  /** The same as `dims`. */
  dim?: Dims;
  /** Keeps the reduced axes, with size 1. */
  keepdim?: boolean;
}

/** The option of a reduction that can cast. */
export interface CastOption {
  /** Casts the input first. */
  dtype?: DType;
}

/** The options of `var` and `std`. */
export interface VarianceOptions extends ReduceOptions {
  /** The sum of squares is divided by the count minus this; 1 by default. */
  correction?: number;
  /** `false` is a `correction` of 0. */
  unbiased?: boolean;
}

type Reduction<Options = ReduceOptions> = (input: Tensor, ...rest: Optional<Dims, Options>) => Tensor;

const keepdim = flag('keepdim', false);
const axes = [integers('dims'), keepdim] as const;
const axesAndCast = [...axes, dtype('dtype')] as const;

/** The sum over `dims`, or of all elements. Integers and bools give int64. */
export const sum: Reduction<ReduceOptions & CastOption> = operation('sum', [input], axesAndCast);
/** The mean over `dims`, or of all elements. Integers need a float `dtype`. */
export const mean: Reduction<ReduceOptions & CastOption> = operation('mean', [input], axesAndCast);
/** The product over `dims`, or of all elements. Integers and bools give int64. */
export const prod: Reduction<ReduceOptions & CastOption> = operation('prod', [input], axesAndCast);
/** The greatest value over `dims`, or of all elements. NaN wins. */
export const amax: Reduction = operation('amax', [input], axes);
/** The least value over `dims`, or of all elements. NaN wins. */
export const amin: Reduction = operation('amin', [input], axes);
/** Whether any element over `dims` is nonzero. */
export const any: Reduction = operation('any', [input], axes);
/** Whether every element over `dims` is nonzero. */
export const all: Reduction = operation('all', [input], axes);
/** log(sum(exp(input))) over `dims`, without overflow. */
export const logsumexp: Reduction = operation('logsumexp', [input], axes);

function spread(op: 'var' | 'std') {
  return define(op, [input], [...axes, real('correction'), flag('unbiased')], (x, dims, keep, correction, unbiased) => {
    if (correction !== undefined && unbiased !== undefined) {
      throw new ArgumentError(`${op}: give correction or unbiased, not both`);
    }
    return compute(op, op, [x, dims, keep, correction ?? Number(unbiased ?? true)]);
  });
}

const variance: Reduction<VarianceOptions> = spread('var');
export {
  /** The variance over `dims`, or of all elements; that of a sample, unless `correction` is 0. */
  variance as var,
};
/** The standard deviation over `dims`, or of all elements; that of a sample, unless `correction` is 0. */
export const std: Reduction<VarianceOptions> = spread('std');

type Order = number | 'fro';
const order = kind((value, op, name) => (value === 'fro' ? 2 : real.parse(value, op, name)));

/** The vector norm of order `p` (2; also 0, negative or infinite) over `dims`, or of all elements. */
export const norm: (input: Tensor, ...rest: Optional<Order, ReduceOptions & CastOption & { p?: Order }>) => Tensor =
  define('norm', [input], [order('p', 2), ...axes, dtype('dtype')], (x, p, dims, keep, type) =>
    compute('norm', 'norm', [type ? new Temporary((op) => invoke(op, 'to', [x, type])) : x, p, dims, keep]),
  );

type AxisOptions = { dim?: number; keepdim?: boolean };

interface Extreme {
  /** The extreme of all elements. NaN wins. For two operands, see `maximum` and `minimum`. */
  (input: Tensor): Tensor;
  /** The extreme `{ values, indices }` along `dim`. NaN wins; ties go to the first. */
  (input: Tensor, ...rest: RankedAxis): Ranked;
}

function extreme(op: 'max' | 'min') {
  const axis = kind((value, _, name) => {
    if (isTensor(value)) throw new ArgumentError(`${op}: ${name} is a Tensor; to compare two tensors, use ${op}imum`);
    return integer.parse(value, op, name);
  });
  return define(op, [input], [axis('dim'), keepdim], (x, dim, keep) =>
    dim === undefined
      ? compute(op, `a${op}`, [x, [], keep])
      : computeRanked(op, 'extreme', [x, dim, keep, op === 'max']),
  ) as Extreme;
}

/** The greatest element; with a `dim`, the greatest `{ values, indices }` along it. For two operands, see `maximum`. */
export const max: Extreme = extreme('max');
/** The least element; or with a `dim`, the least `{ values, indices }` along it. For two operands, see `minimum`. */
export const min: Extreme = extreme('min');

type ArgExtreme = (input: Tensor, ...rest: Optional<number, AxisOptions>) => Tensor;

function argExtreme(op: string, largest: boolean): ArgExtreme {
  return define(op, [input], [integer('dim'), keepdim], (...args) => compute(op, 'argExtreme', [...args, largest]));
}

/** The int64 index of the greatest value along `dim`, or in the flattened tensor. NaN wins; ties go to the first. */
export const argmax: ArgExtreme = argExtreme('argmax', true);
/** The int64 index of the least value along `dim`, or in the flattened tensor. NaN wins; ties go to the first. */
export const argmin: ArgExtreme = argExtreme('argmin', false);

type Scan = (input: Tensor, dim: number, ...rest: Optional<DType, CastOption>) => Tensor;

/** The running sum along `dim`. Integers and bools give int64. */
export const cumsum: Scan = operation('cumsum', [input, integer('dim')], [dtype('dtype')]);
/** The running product along `dim`. Integers and bools give int64. */
export const cumprod: Scan = operation('cumprod', [input, integer('dim')], [dtype('dtype')]);

/** Whether |input - other| <= atol + rtol * |other| everywhere, with `rtol` 1e-5 and `atol` 1e-8 by default. */
export const allclose: (
  input: Operand,
  other: Operand,
  ...rest: Optional<number, { rtol?: number; atol?: number; equalNan?: boolean }>
) => boolean = define(
  'allclose',
  [operand('input'), operand('other')],
  [real('rtol', 1e-5), real('atol', 1e-8), flag('equalNan', false)],
  (...args) => invoke('allclose', 'allclose', args) !== 0,
);
