import type { Optional, Tensor } from '../index.js';
import { oneOf } from '../support/kinds.js';
import { inDoubles, linalgFunction, squares } from './functions.js';
import { differentiableFactors, noGradient, pairwise, quotient, skewPart } from './gradients.js';
import { kernelsFor } from './kernels.js';
import { onDiagonal, requireConvergence, sizesOf, zeros } from './matrices.js';

/** What {@link eigh} and {@link eig} give. */
export interface EigenResult {
  /** `[..., n]`; from `eig`, complex. */
  eigenvalues: Tensor;
  /** Columns of length 1, `[..., n, n]`; from `eig`, complex. */
  eigenvectors: Tensor;
}

/** The options of {@link eigh} and {@link eigvalsh}. */
export interface EighOptions {
  /** Whether the lower triangle is read, the default, or the upper. */
  UPLO?: 'L' | 'U';
}

const readsUpper = oneOf({ L: false, U: true })('UPLO', false);

function factorSymmetric(op: string, a: Tensor, upper: boolean, withVectors: boolean): Tensor[] {
  const { batch, count, rows } = sizesOf(a);
  const [values, vectors] = [zeros(...batch, rows), withVectors ? zeros(...a.shape) : zeros(0)];
  if (a.size === 0) return [values, vectors];
  const failed = kernelsFor(op).eigh(a.contiguous(), values, vectors, count, rows, Number(upper), Number(withVectors));
  requireConvergence(op, a, failed, (matrix) => (upper ? matrix.triu() : matrix.tril()));
  return [values, vectors];
}

function gradientOf([ofValues, ofVectors]: Tensor[], [values, vectors]: Tensor[]): Tensor {
  const turns = quotient(skewPart(vectors.mT.matmul(ofVectors)), pairwise(values, -1));
  return vectors.matmul(turns.add(onDiagonal(ofValues))).matmul(vectors.mT);
}

function symmetric(op: string, a: Tensor, upper: boolean, withVectors: boolean): EigenResult {
  const forward = (input: Tensor) => factorSymmetric(op, input, upper, withVectors || a.requiresGrad);
  const [eigenvalues, eigenvectors] = differentiableFactors(a, forward, gradientOf);
  return { eigenvalues, eigenvectors };
}

function general(op: string, matrices: Tensor, withVectors: boolean): EigenResult {
  function forward(a: Tensor): Tensor[] {
    const { batch, count, rows } = sizesOf(a);
    const [values, vectors] = [zeros(...batch, rows, 2), withVectors ? zeros(...a.shape, 2) : zeros(0)];
    if (a.size === 0) return [values, vectors];
    requireConvergence(op, a, kernelsFor(op).eig(a.contiguous(), values, vectors, count, rows, Number(withVectors)));
    return [values, vectors];
  }
  const backward = noGradient(op, 'of its complex results; for a symmetric matrix use eigh');
  const [eigenvalues, eigenvectors] = differentiableFactors(matrices, forward, backward);
  return { eigenvalues, eigenvectors };
}

/**
 * The ascending eigenvalues of each symmetric matrix, and its orthonormal eigenvectors. One triangle is read.
 *
 * @throws {@link LinAlgError} if that triangle is not finite.
 */
export const eigh: (a: Tensor, ...rest: Optional<'L' | 'U', EighOptions>) => EigenResult = linalgFunction(
  'eigh',
  [squares('a')],
  [readsUpper],
  (a, upper) => inDoubles(a, (doubles) => symmetric('eigh', doubles, upper, true)),
);

/** The eigenvalues of {@link eigh} alone. */
export const eigvalsh: (a: Tensor, ...rest: Optional<'L' | 'U', EighOptions>) => Tensor = linalgFunction(
  'eigvalsh',
  [squares('a')],
  [readsUpper],
  (a, upper) => inDoubles(a, (doubles) => symmetric('eigvalsh', doubles, upper, false).eigenvalues),
);

/**
 * The eigenvalues of each square matrix, in no order, and its right eigenvectors. Both are complex: they have a last
 * axis of 2, for the real and the imaginary part. They have no gradient.
 *
 * @throws {@link LinAlgError} if a matrix is not finite, or does not converge.
 */
export const eig: (a: Tensor) => EigenResult = linalgFunction('eig', [squares('a')], [], (a) =>
  inDoubles(a, (doubles) => general('eig', doubles, true)),
);

/** The eigenvalues of {@link eig} alone. */
export const eigvals: (a: Tensor) => Tensor = linalgFunction('eigvals', [squares('a')], [], (a) =>
  inDoubles(a, (doubles) => general('eigvals', doubles, false).eigenvalues),
);
