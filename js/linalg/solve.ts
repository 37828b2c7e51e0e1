import { DTypeError, internals, scope, ShapeError } from '../index.js';
import type { Optional, Tensor } from '../index.js';
import { allocatingFor } from '../support/extension.js';
import { LinAlgError } from './errors.js';
import { kernelsFor } from './kernels.js';
import {
  asDoubles,
  broadcastBatches,
  countOf,
  placesByEntry,
  requireFloats,
  requireSquare,
  showShape,
} from './matrices.js';

const { flag, signature, tensor } = internals;

/** The options of {@link solve}. */
export interface SolveOptions {
  /** Whether the equation is `a @ x = b`, the default, or `x @ a = b`. */
  left?: boolean;
}

const op = 'solve';
const parse = signature(op, [tensor('a'), tensor('b')], [flag('left', true)]);

/** PyTorch's rule: `b` has one axis, or exactly the shape of `a` without its last. */
const holdsVectors = (a: Tensor, b: Tensor) =>
  b.shape.length === 1 || showShape(b.shape) === showShape(a.shape.slice(0, -1));

/** Solves `a @ x = b` for matrices whose sizes fit, in float64. */
function solveMatrices(a: Tensor, b: Tensor): Tensor {
  const [size, columns] = b.shape.slice(-2);
  const own = a.shape.slice(0, -2);
  const batch = broadcastBatches(op, own, b.shape.slice(0, -2));
  const matrices = asDoubles(op, 'a', a);
  const x = asDoubles(op, 'b', b)
    .expand([...batch, size, columns])
    .clone();
  if (matrices.size === 0) return x;

  // With nothing to solve, a singular matrix is still an error.
  const count = countOf(own);
  const systems = placesByEntry(own, x.size > 0 ? batch : own);
  const uses = x.size > 0 ? systems.size / count : 0;
  const singular = kernelsFor(op).solve(matrices, x, systems, count, uses, size, columns);
  if (singular < 0) return x;
  const which = own.length > 0 ? `the matrix at batch index ${singular} of a` : 'a';
  throw new LinAlgError(`${op}: ${which} is singular`, singular);
}

/**
 * The `x` for which `a @ x = b`, by LU with partial pivoting. `a` is `[..., n, n]`, and `b` is `[..., n, k]`, whose
 * batch axes broadcast with those of `a`; or it holds vectors, as `[n]` or as the shape of `a` without its last axis.
 *
 * @throws {@link LinAlgError} if a matrix is singular, which is when a pivot is exactly 0.
 */
export function solve(a: Tensor, b: Tensor, ...rest: Optional<boolean, SolveOptions>): Tensor;
export function solve(...args: unknown[]): Tensor {
  kernelsFor(op);
  const [a, b, left] = parse(args);
  requireFloats(op, 'a', a);
  if (b.dtype !== a.dtype) throw new DTypeError(`${op}: b must be ${a.dtype} as a is, not ${b.dtype}`);
  requireSquare(op, 'a', a);
  const vectors = holdsVectors(a, b);
  const shapes = `a is ${showShape(a.shape)} and b is ${showShape(b.shape)}`;
  if (vectors && !left) throw new ShapeError(`${op}: with left false, b must hold matrices, not vectors; ${shapes}`);
  if (b.shape.at(vectors || !left ? -1 : -2) !== a.shape.at(-1)) {
    throw new ShapeError(`${op}: the sizes do not fit ${left ? 'a @ x' : 'x @ a'} = b; ${shapes}`);
  }

  function solution(): Tensor {
    if (vectors) return solveMatrices(a, b.unsqueeze(-1)).squeeze(-1);
    return left ? solveMatrices(a, b) : solveMatrices(a.transpose(-1, -2), b.transpose(-1, -2)).transpose(-1, -2);
  }
  return allocatingFor(op, () => scope(() => solution().to(a.dtype).contiguous()));
}
