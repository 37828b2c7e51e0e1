// What depends on the rank of a matrix: on which of its singular values count as 0.
import { F, ShapeError } from '../index.js';
import type { Optional, Tensor } from '../index.js';
import { floats, showShape } from '../support/extension-functions.js';
import { flag, numberKind } from '../support/kinds.js';
import { alongside, inDoubles, linalgFunction, matrices, squares } from './functions.js';
import { differentiable, summedTo } from './gradients.js';
import { broadcastBatches, mirrored, sizesOf, zeros } from './matrices.js';
import { holdsVectors } from './solve.js';
import { decompose, singularValuesOf } from './svd.js';

/** The options of {@link pinv} and {@link matrixRank}. A singular value up to the greater bound counts as 0. */
export interface RankOptions {
  /** An absolute bound; 0 by default. */
  atol?: number;
  /** A bound relative to the greatest value; by default the dtype's epsilon × `max(m, n)`, or 0 if `atol` is set. */
  rtol?: number;
  /** Whether the matrix is symmetric, and only its lower triangle is read. */
  hermitian?: boolean;
}

/** What {@link lstsq} gives. */
export interface LstsqResult {
  /** Of all `x` that minimize the norm of `a @ x - b`, the one of least norm. */
  solution: Tensor;
  /** The sum of squared errors of each column. It is empty, unless all matrices are tall and of full rank. */
  residuals: Tensor;
  /** int64. */
  rank: Tensor;
  /** Those of `a`, from the greatest to the least. They have no gradient. */
  singularValues: Tensor;
}

interface Bounds {
  atol: number;
  rtol: number;
}

const tolerance = numberKind('a number that is 0 or more', (value) => value >= 0);

function boundsFor(a: Tensor, rtol: number | undefined, atol = 0): Bounds {
  const epsilon = a.dtype === 'float32' ? 2 ** -23 : Number.EPSILON;
  return { atol, rtol: rtol ?? (atol > 0 ? 0 : epsilon * Math.max(...a.shape.slice(-2))) };
}

function areKept(values: Tensor, { atol, rtol }: Bounds): Tensor {
  const greatest = values.narrow(-1, 0, Math.min(1, values.shape.at(-1)!));
  return values.gt(greatest.mul(rtol)).logicalAnd(values.gt(atol));
}

/** The pseudoinverse is `scaled @ U.mT`. */
function inverseFactors(op: string, a: Tensor, bounds: Bounds) {
  const { U, S, Vh } = decompose(op, a, false);
  const kept = areKept(S, bounds);
  return { U, S, kept, scaled: Vh.mT.div(F.where(kept, S, Infinity).unsqueeze(-2)) };
}

/** It holds while the rank stays. No product is larger than `a`, if that is tall. */
function inverseGradient(gradient: Tensor, a: Tensor, inverse: Tensor): Tensor {
  const { rows, columns } = sizesOf(a);
  if (rows < columns) return inverseGradient(gradient.mT, a.mT, inverse.mT).mT;
  const overlap = inverse.matmul(gradient.mT);
  const left = gradient.mT.matmul(inverse.matmul(inverse.mT));
  const right = overlap.sub(overlap.matmul(inverse.matmul(a))).sub(overlap.mT);
  return left.sub(a.matmul(inverse.matmul(left))).add(inverse.mT.matmul(right));
}

function pseudoinverse(op: string, input: Tensor, bounds: Bounds): Tensor {
  function forward(a: Tensor): Tensor {
    const { U, scaled } = inverseFactors(op, a, bounds);
    return scaled.matmul(U.mT);
  }
  return differentiable([input], forward, (gradient, [a], inverse) => inverseGradient(gradient, a, inverse));
}

/** As in PyTorch, both triangles get a gradient. */
const asSymmetric = (op: string, a: Tensor) => differentiable([squares.parse(a, op, 'a')], mirrored, (same) => same);

/**
 * The pseudoinverse of Moore and Penrose, by the SVD. A bare number is `rtol`.
 *
 * @throws {@link LinAlgError} if a matrix is not finite.
 */
export const pinv: (a: Tensor, ...rest: Optional<number, RankOptions>) => Tensor = linalgFunction(
  'pinv',
  [matrices('a')],
  [tolerance('rtol'), tolerance('atol', 0), flag('hermitian', false)],
  (a, rtol, atol, hermitian) =>
    inDoubles(a, (doubles) =>
      pseudoinverse('pinv', hermitian ? asSymmetric('pinv', doubles) : doubles, boundsFor(a, rtol, atol)),
    ),
);

/**
 * How many singular values of each matrix do not count as 0, as int64. A bare number is `atol`.
 *
 * @throws {@link LinAlgError} if a matrix is not finite.
 */
export const matrixRank: (a: Tensor, ...rest: Optional<number, RankOptions>) => Tensor = linalgFunction(
  'matrixRank',
  [matrices('a')],
  [tolerance('atol', 0), tolerance('rtol'), flag('hermitian', false)],
  (a, atol, rtol, hermitian) => {
    const doubles = a.detach().to('float64');
    const values = singularValuesOf('matrixRank', hermitian ? asSymmetric('matrixRank', doubles) : doubles);
    return areKept(values, boundsFor(a, rtol, atol)).sum(-1);
  },
);

function solutionGradients(gradient: Tensor, a: Tensor, b: Tensor, x: Tensor, bounds: Bounds): Tensor[] {
  const inverse = pseudoinverse('lstsq', a, bounds);
  const ofB = inverse.mT.matmul(gradient);
  const byResiduals = b.sub(a.matmul(x)).matmul(inverse.matmul(ofB).mT);
  const byNullSpace = inverse.mT.matmul(x).matmul(gradient.sub(inverse.matmul(a.matmul(gradient))).mT);
  return [summedTo(byResiduals.add(byNullSpace).sub(ofB.matmul(x.mT)), a), summedTo(ofB, b)];
}

function leastSquares(a: Tensor, b: Tensor, bounds: Bounds): LstsqResult {
  const { rows, columns, batch: own } = sizesOf(a);
  broadcastBatches('lstsq', own, sizesOf(b).batch);
  const { U, S, kept, scaled } = inverseFactors('lstsq', a.detach(), bounds);
  const solution = differentiable(
    [a, b, scaled.matmul(U.mT.matmul(b.detach()))],
    (_a, _b, known) => known,
    (gradient, inputs, x) => [...solutionGradients(gradient, inputs[0], inputs[1], x, bounds), null],
  );
  const overdetermined = rows > columns && kept.all().item();
  return {
    solution,
    residuals: overdetermined ? a.matmul(solution).sub(b).square().sum(-2) : zeros(0),
    rank: kept.sum(-1),
    singularValues: S,
  };
}

/**
 * The least-squares solution of `a @ x = b` that has the least norm, by the SVD. `a` is `[..., m, n]`, and `b` is
 * `[..., m, k]` or holds vectors, as for {@link solve}. A singular value up to `rcond` times the greatest counts as 0;
 * by default that is the dtype's epsilon × `max(m, n)`.
 *
 * @throws {@link LinAlgError} if a matrix of `a` is not finite.
 */
export const lstsq: (a: Tensor, b: Tensor, ...rest: Optional<number, { rcond?: number }>) => LstsqResult =
  linalgFunction('lstsq', [matrices('a'), floats('b')], [tolerance('rcond')], (a, b, rcond) => {
    const sides = alongside('lstsq', a, b);
    const vectors = holdsVectors(a, b);
    if (b.shape.at(vectors ? -1 : -2) !== a.shape.at(-2)) {
      const shapes = `a is ${showShape(a.shape)} and b is ${showShape(b.shape)}`;
      throw new ShapeError(`lstsq: the sizes do not fit a @ x = b; ${shapes}`);
    }
    return inDoubles(a, (doubles) => {
      const result = leastSquares(doubles, vectors ? sides.unsqueeze(-1) : sides, boundsFor(a, rcond));
      return vectors ? { ...result, solution: result.solution.squeeze(-1) } : result;
    });
  });
