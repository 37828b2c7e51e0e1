// Norms, condition numbers and the cross product.
import { ArgumentError, F, ShapeError } from '../index.js';
import type { Dims, Optional, Tensor } from '../index.js';
import { floats, showShape } from '../support/extension-functions.js';
import { flag, guarded, integer, integers, real } from '../support/kinds.js';
import { show } from '../support/values.js';
import { alongside, inDoubles, linalgFunction, matrices, squares } from './functions.js';
import { signedLogarithms } from './lu.js';
import { broadcastBatches, identity, perMatrix, sizesOf, zeros } from './matrices.js';
import { invert } from './solve.js';
import { singularValuesOf } from './svd.js';

/** For a matrix: `'fro'`, `'nuc'`, or 1, 2 or Infinity, each also negative. For a vector: any number. */
export type NormOrder = number | 'fro' | 'nuc';

/** The options of {@link norm}, {@link vectorNorm} and {@link matrixNorm}. */
export interface LinalgNormOptions<Order = NormOrder> {
  /** Which norm; by default the root of the sum of squares. */
  ord?: Order;
  /** The axes of a vector, or the two of a matrix. */
  dim?: Dims;
  /** Whether those axes stay, with size 1. */
  keepdim?: boolean;
  /** Casts the input first. */
  dtype?: 'float32' | 'float64';
}

const MATRIX_ORDERS: unknown[] = ['fro', 'nuc', 1, -1, 2, -2, Infinity, -Infinity];
const matrixOrder = guarded<NormOrder>(`one of ${MATRIX_ORDERS.map((ord) => show(ord)).join(', ')}`, (value) =>
  MATRIX_ORDERS.includes(value),
);
const anyOrder = guarded<NormOrder>(
  "a number, 'fro' or 'nuc'",
  (value) => MATRIX_ORDERS.includes(value) || (typeof value === 'number' && !Number.isNaN(value)),
);
const floatType = guarded<'float32' | 'float64'>("'float32' or 'float64'", (x) => x === 'float32' || x === 'float64');
const shared = [flag('keepdim', false), floatType('dtype')] as const;

/** The axes, counted from the front. */
function axesOf(op: string, a: Tensor, dims: readonly number[]): number[] {
  const rank = Math.max(a.ndim, 1);
  const axes = dims.map((dim) => (dim < 0 ? dim + rank : dim));
  if (axes.every((axis, place) => axis >= 0 && axis < rank && axes.indexOf(axis) === place)) return axes;
  throw new ShapeError(`${op}: dim must name different axes of ${showShape(a.shape)}, not ${showShape(dims)}`);
}

/** The greatest along the last axis, or for a negative order the least. */
function extreme(op: string, values: Tensor, ord: number): Tensor {
  if (values.shape.at(-1)! > 0) return ord > 0 ? values.amax(-1) : values.amin(-1);
  if (ord > 0) return values.sum(-1);
  throw new ShapeError(`${op}: an empty matrix has no norm of order ${ord}`);
}

/** Over the last two axes of a float64 tensor. */
function normOfMatrices(op: string, a: Tensor, ord: NormOrder): Tensor {
  if (ord === 'fro') return a.norm({ dims: [-2, -1] });
  if (ord === 'nuc') return singularValuesOf(op, a).sum(-1);
  const magnitude = Math.abs(ord);
  return extreme(op, magnitude === 2 ? singularValuesOf(op, a) : a.abs().sum(magnitude === 1 ? -2 : -1), ord);
}

function normOverPair(op: string, a: Tensor, ord: NormOrder, dims: readonly number[], keepdim: boolean): Tensor {
  if (dims.length !== 2) throw new ShapeError(`${op}: dim must name the two axes of a matrix, not ${showShape(dims)}`);
  const axes = axesOf(op, a, dims);
  const others = [...a.shape.keys()].filter((axis) => !axes.includes(axis));
  const norms = inDoubles(a, (doubles) => normOfMatrices(op, doubles.permute([...others, ...axes]), ord));
  return keepdim ? norms.reshape(a.shape.map((size, axis) => (axes.includes(axis) ? 1 : size))) : norms;
}

function normOfVectors(op: string, a: Tensor, p: number, dims: readonly number[] | undefined, keepdim: boolean) {
  return a.norm({ p, dims: dims && axesOf(op, a, dims), keepdim });
}

/** The norm of order `ord` (2; any number) over `dim`, or of all elements. */
export const vectorNorm: (a: Tensor, ...rest: Optional<number, LinalgNormOptions<number>>) => Tensor = linalgFunction(
  'vectorNorm',
  [floats('a')],
  [real('ord', 2), integers('dim'), ...shared],
  (a, ord, dims, keepdim, dtype) => normOfVectors('vectorNorm', a.to(dtype ?? a.dtype), ord, dims, keepdim),
);

/** The norm of order `ord` (`'fro'`) of the matrices in the last two axes, or in those of `dim`. */
export const matrixNorm: (a: Tensor, ...rest: Optional<NormOrder, LinalgNormOptions>) => Tensor = linalgFunction(
  'matrixNorm',
  [matrices('a')],
  [matrixOrder('ord', 'fro'), integers('dim', [-2, -1]), ...shared],
  (a, ord, dims, keepdim, dtype) => normOverPair('matrixNorm', a.to(dtype ?? a.dtype), ord, dims, keepdim),
);

/**
 * {@link vectorNorm} over one axis, and {@link matrixNorm} over two: those of `dim`, or all that `a` has.
 * With neither `ord` nor `dim`, it is the 2-norm of all elements.
 */
export const norm: (a: Tensor, ...rest: Optional<NormOrder, LinalgNormOptions>) => Tensor = linalgFunction(
  'norm',
  [floats('a')],
  [anyOrder('ord'), integers('dim'), ...shared],
  (input, ord, dims, keepdim, dtype) => {
    const a = input.to(dtype ?? input.dtype);
    if (ord === undefined && !dims) return normOfVectors('norm', a, 2, dims, keepdim);
    const axes = dims ?? [...a.shape.keys()];
    if (axes.length === 2)
      return normOverPair('norm', a, matrixOrder.parse(ord ?? 'fro', 'norm', 'ord'), axes, keepdim);
    if (axes.length !== 1) throw new ShapeError(`norm: it takes one axis or two, not ${axes.length}; see vectorNorm`);
    if (typeof ord === 'string') throw new ArgumentError(`norm: ord must be a number for a vector, not ${show(ord)}`);
    return normOfVectors('norm', a, ord ?? 2, axes, keepdim);
  },
);

function condition(a: Tensor, p: NormOrder): Tensor {
  const op = 'cond';
  const spectral = p === 2 || p === -2;
  if (!spectral) squares.parse(a, op, 'a');
  if (a.size === 0) return zeros(...sizesOf(a).batch);
  if (spectral) {
    const values = singularValuesOf(op, a);
    const [greatest, least] = [0, -1].map((place) => values.narrow(-1, place, 1).squeeze(-1));
    return p === 2 ? greatest.div(least) : least.div(greatest);
  }
  const singular = signedLogarithms(op, a.detach())[1].eq(-Infinity);
  const regular = F.where(perMatrix(singular), identity(sizesOf(a).rows), a);
  return normOfMatrices(op, regular, p)
    .mul(normOfMatrices(op, invert(op, regular), p))
    .maskedFill(singular, Infinity);
}

/** The condition number in the matrix norm `p` (2). Any `p` but 2 and -2 needs square matrices. */
export const cond: (a: Tensor, ...rest: Optional<NormOrder, { p?: NormOrder }>) => Tensor = linalgFunction(
  'cond',
  [matrices('a')],
  [matrixOrder('p', 2)],
  (a, p) => inDoubles(a, (doubles) => condition(doubles, p)),
);

/** The cross product of the vectors of 3 along `dim` (-1). The tensors have one rank, and the other axes broadcast. */
export const cross: (a: Tensor, b: Tensor, ...rest: Optional<number, { dim?: number }>) => Tensor = linalgFunction(
  'cross',
  [floats('a'), floats('b')],
  [integer('dim', -1)],
  (a, b, dim) => {
    const y = alongside('cross', a, b);
    if (a.ndim !== b.ndim || a.shape.at(dim) !== 3 || b.shape.at(dim) !== 3) {
      const shapes = `${showShape(a.shape)} and ${showShape(b.shape)}`;
      throw new ShapeError(`cross: a and b must have one rank, and size 3 along axis ${dim}; they are ${shapes}`);
    }
    broadcastBatches('cross', a.shape, b.shape);
    return inDoubles(a, (x) => x.mul(y.roll(-1, dim)).sub(x.roll(-1, dim).mul(y)).roll(-1, dim));
  },
);
