import type { Optional, Tensor } from '../index.js';
import { flag } from '../support/kinds.js';
import { inDoubles, linalgFunction, matrices } from './functions.js';
import { differentiableFactors, pairwise, quotient, skewPart } from './gradients.js';
import { kernelsFor } from './kernels.js';
import { identities, onDiagonal, requireConvergence, sizesOf, zeros } from './matrices.js';

/** What {@link svd} gives: `U @ diag(S) @ Vh = a`. */
export interface SvdResult {
  /** Its columns are the left singular vectors. */
  U: Tensor;
  /** The singular values, from the greatest to the least. */
  S: Tensor;
  /** Its rows are the right singular vectors. */
  Vh: Tensor;
}

function factor(op: string, a: Tensor, uColumns: number, vhRows: number): Tensor[] {
  const { batch, count, rows, columns, least } = sizesOf(a);
  const S = zeros(...batch, least);
  if (a.size === 0) return [identities(batch, rows, uColumns), S, identities(batch, columns, vhRows).mT];
  const [U, Vh] = [zeros(...batch, rows, uColumns), zeros(...batch, vhRows, columns)];
  requireConvergence(op, a, kernelsFor(op).svd(a.contiguous(), U, S, Vh, count, rows, columns, uColumns, vhRows));
  return [U, S, Vh];
}

/** The vectors beyond the singular values are arbitrary, so as in PyTorch their gradients are left out. */
function gradientOf(gradients: Tensor[], factors: Tensor[]): Tensor {
  const [ofS, S] = [gradients[1], factors[1]];
  const least = S.shape.at(-1)!;
  const thin = ([left, , right]: Tensor[]) => [left, right.mT].map((side) => side.narrow(-1, 0, least));
  const [[U, V], [ofU, ofV]] = [thin(factors), thin(gradients)];
  const [alongU, alongV] = [U.mT.matmul(ofU), V.mT.matmul(ofV)];
  const middle = quotient(skewPart(alongU.add(alongV)), pairwise(S, -1))
    .add(quotient(skewPart(alongU.sub(alongV)), pairwise(S, 1)))
    .add(onDiagonal(ofS));
  const outside = (side: Tensor, of: Tensor, along: Tensor) => quotient(of.sub(side.matmul(along)), S.unsqueeze(-2));
  if (sizesOf(V).rows > least) return U.matmul(middle.matmul(V.mT).add(outside(V, ofV, alongV).mT));
  const inside = U.matmul(middle);
  return (sizesOf(U).rows > least ? inside.add(outside(U, ofU, alongU)) : inside).matmul(V.mT);
}

/** @internal The SVD of float64 matrices. */
export function decompose(op: string, a: Tensor, full: boolean): SvdResult {
  const { rows, columns, least } = sizesOf(a);
  const forward = (input: Tensor) => factor(op, input, full ? rows : least, full ? columns : least);
  const [U, S, Vh] = differentiableFactors(a, forward, gradientOf);
  return { U, S, Vh };
}

/** @internal The singular values of float64 matrices. Only their gradient needs the vectors. */
export const singularValuesOf = (op: string, a: Tensor): Tensor =>
  a.requiresGrad ? decompose(op, a, false).S : factor(op, a, 0, 0)[1];

/**
 * The singular value decomposition. `U` and `Vh` are square, unless `fullMatrices` is false: then they hold one vector
 * for each singular value.
 *
 * @throws {@link LinAlgError} if a matrix is not finite.
 */
export const svd: (a: Tensor, ...rest: Optional<boolean, { fullMatrices?: boolean }>) => SvdResult = linalgFunction(
  'svd',
  [matrices('a')],
  [flag('fullMatrices', true)],
  (a, full) => inDoubles(a, (doubles) => decompose('svd', doubles, full)),
);

/**
 * The singular values, from the greatest to the least.
 *
 * @throws {@link LinAlgError} if a matrix is not finite.
 */
export const svdvals: (a: Tensor) => Tensor = linalgFunction('svdvals', [matrices('a')], [], (a) =>
  inDoubles(a, (doubles) => singularValuesOf('svdvals', doubles)),
);
