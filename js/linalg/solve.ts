// Square systems of equations, and the inverse.
import { ArgumentError, internals, ShapeError } from '../index.js';
import type { Optional, Tensor } from '../index.js';
import { floats, showShape } from '../support/extension-functions.js';
import { flag } from '../support/kinds.js';
import { alongside, inDoubles, linalgFunction, squares } from './functions.js';
import { differentiable, summedTo } from './gradients.js';
import { kernelsFor } from './kernels.js';
import { broadcastBatches, placesByEntry, requireSuccess, sizesOf, zeros } from './matrices.js';

const { describe } = internals.extensions;

/** The options of {@link solve}. */
export interface SolveOptions {
  /** Whether the equation is `a @ x = b`, the default, or `x @ a = b`. */
  left?: boolean;
}

/** The options of {@link solveTriangular}. */
export interface TriangularOptions extends SolveOptions {
  /** Which triangle of `a` is read. */
  upper: boolean;
  /** Whether the diagonal is taken for ones; false by default. */
  unitriangular?: boolean;
}

/** The part of a matrix that is read, if not all of it. */
interface Triangle {
  upper: boolean;
  unit?: boolean;
  /** What an error calls the matrix, if not `a`. */
  name?: string;
}

const flipped = (triangle?: Triangle) => triangle && { ...triangle, upper: !triangle.upper };

function runSolver(op: string, a: Tensor, b: Tensor, triangle?: Triangle): Tensor {
  const { batch: own, count } = sizesOf(a);
  const { batch: other, rows, columns } = sizesOf(b);
  const batch = broadcastBatches(op, own, other);
  const sides = b.expand([...batch, rows, columns]);
  const x = describe(op, sides).isContiguous ? sides.clone() : sides.contiguous();
  if (a.size === 0) return x;

  // With nothing to solve, a singular matrix is still an error.
  const systems = placesByEntry(own, x.size > 0 ? batch : own);
  const args = [a.contiguous(), x, systems, count, x.size > 0 ? systems.size / count : 0, rows, columns] as const;
  const singular = triangle
    ? kernelsFor(op).solveTriangular(...args, Number(triangle.upper), Number(triangle.unit ?? false))
    : kernelsFor(op).solve(...args);
  requireSuccess(op, a, singular, 'is singular', triangle?.name);
  return x;
}

function partOf(matrices: Tensor, triangle?: Triangle): Tensor {
  if (!triangle) return matrices;
  return triangle.upper ? matrices.triu(triangle.unit ? 1 : 0) : matrices.tril(triangle.unit ? -1 : 0);
}

/** @internal a⁻¹ @ b for float64 matrices whose sizes fit. */
export function solveLeft(op: string, matrices: Tensor, sides: Tensor, triangle?: Triangle): Tensor {
  return differentiable(
    [matrices, sides],
    (a, b) => runSolver(op, a, b, triangle),
    (gradient, [a, b], x, needed) => {
      const ofB = solveLeft(op, a.mT, gradient, flipped(triangle));
      return [needed[0] ? partOf(summedTo(ofB.neg().matmul(x.mT), a), triangle) : null, summedTo(ofB, b)];
    },
  );
}

/** @internal b @ a⁻¹. */
export const solveRight = (op: string, a: Tensor, b: Tensor, triangle?: Triangle): Tensor =>
  solveLeft(op, a.mT, b.mT, flipped(triangle)).mT;

/** @internal The inverses of float64 matrices. */
export function invert(op: string, matrices: Tensor): Tensor {
  function forward(a: Tensor): Tensor {
    const { count, rows } = sizesOf(a);
    const inverses = zeros(...a.shape);
    if (a.size > 0) requireSuccess(op, a, kernelsFor(op).invert(a.contiguous(), inverses, count, rows), 'is singular');
    return inverses;
  }
  return differentiable([matrices], forward, (gradient, _, { mT }) => mT.matmul(gradient).matmul(mT).neg());
}

/** @internal PyTorch's rule: `b` has one axis, or exactly the shape of `a` without its last. */
export const holdsVectors = (a: Tensor, b: Tensor): boolean =>
  b.ndim === 1 || showShape(b.shape) === showShape(a.shape.slice(0, -1));

/** Checks a system as the caller gave it, and solves it. */
function solveSystem(op: string, a: Tensor, b: Tensor, vectors: boolean, left: boolean, triangle?: Triangle): Tensor {
  const shapes = `${triangle?.name ?? 'a'} is ${showShape(a.shape)} and b is ${showShape(b.shape)}`;
  if (vectors && !left) throw new ShapeError(`${op}: with left false, b must hold matrices, not vectors; ${shapes}`);
  if (b.shape.at(vectors || !left ? -1 : -2) !== a.shape.at(-1)) {
    throw new ShapeError(`${op}: the sizes do not fit ${left ? 'a @ x' : 'x @ a'} = b; ${shapes}`);
  }
  if (vectors) return solveLeft(op, a, b.unsqueeze(-1), triangle).squeeze(-1);
  return (left ? solveLeft : solveRight)(op, a, b, triangle);
}

/**
 * The `x` for which `a @ x = b`, by LU with partial pivoting. `a` is `[..., n, n]`, and `b` is `[..., n, k]`, whose
 * batch axes broadcast with those of `a`; or it holds vectors, as `[n]` or as the shape of `a` without its last axis.
 *
 * @throws {@link LinAlgError} if a matrix is singular, which is when a pivot is exactly 0.
 */
export const solve: (a: Tensor, b: Tensor, ...rest: Optional<boolean, SolveOptions>) => Tensor = linalgFunction(
  'solve',
  [squares('a'), floats('b')],
  [flag('left', true)],
  (a, b, left) =>
    inDoubles(a, (doubles) => solveSystem('solve', doubles, alongside('solve', a, b), holdsVectors(a, b), left)),
);

/**
 * The `x` for which `a @ x = b`, where only one triangle of `a` is read. `b` is `[..., n, k]` or `[n]`.
 *
 * @throws {@link LinAlgError} if a diagonal holds a 0.
 */
export const solveTriangular: (
  a: Tensor,
  b: Tensor,
  ...rest: [options: TriangularOptions] | [upper: boolean, options?: Omit<TriangularOptions, 'upper'>]
) => Tensor = linalgFunction(
  'solveTriangular',
  [squares('a'), floats('b')],
  [flag('upper'), flag('left', true), flag('unitriangular', false)],
  (a, b, upper, left, unit) => {
    const op = 'solveTriangular';
    if (upper === undefined) throw new ArgumentError(`${op}: upper is missing; write ${op}(a, b, { upper })`);
    return inDoubles(a, (doubles) =>
      solveSystem(op, doubles, alongside(op, a, b), b.ndim === 1, left, { upper, unit }),
    );
  },
);

/**
 * The `x` for which `a @ x = b`, given `l = cholesky(a, { upper })`. `b` is `[..., n, k]` or `[n]`.
 *
 * @throws {@link LinAlgError} if a diagonal of `l` holds a 0.
 */
export const choleskySolve: (b: Tensor, l: Tensor, ...rest: Optional<boolean, { upper?: boolean }>) => Tensor =
  linalgFunction('choleskySolve', [floats('b'), squares('l')], [flag('upper', false)], (b, l, upper) =>
    inDoubles(l, (factor) => {
      const op = 'choleskySolve';
      const lower = upper ? factor.mT : factor;
      const vector = b.ndim === 1;
      const half = solveSystem(op, lower, alongside(op, l, b, 'l'), vector, true, { upper: false, name: 'l' });
      return solveSystem(op, lower.mT, half, vector, true, { upper: true, name: 'l' });
    }),
  );

/**
 * The inverse of each square matrix. To multiply by it, `solve` is quicker and more exact.
 *
 * @throws {@link LinAlgError} if a matrix is singular, which is when a pivot is exactly 0.
 */
export const inv: (a: Tensor) => Tensor = linalgFunction('inv', [squares('a')], [], (a) =>
  inDoubles(a, (doubles) => invert('inv', doubles)),
);
