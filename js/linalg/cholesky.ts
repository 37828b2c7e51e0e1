import type { Optional, Tensor } from '../index.js';
import { flag } from '../support/kinds.js';
import { inDoubles, linalgFunction, squares } from './functions.js';
import { differentiable } from './gradients.js';
import { kernelsFor } from './kernels.js';
import { mirrored, requireSuccess, sizesOf, zeros } from './matrices.js';
import { solveLeft, solveRight } from './solve.js';

const op = 'cholesky';

function factor(a: Tensor, upper: boolean): Tensor {
  const { count, rows } = sizesOf(a);
  const factors = zeros(...a.shape);
  if (a.size === 0) return factors;
  const failed = kernelsFor(op).cholesky(a.contiguous(), factors, count, rows, Number(upper));
  requireSuccess(op, a, failed, 'is not positive definite, or not finite');
  return factors;
}

/** It is symmetric, as the matrix is taken to be. */
function gradientOf(ofLower: Tensor, lower: Tensor): Tensor {
  const middle = mirrored(lower.mT.matmul(ofLower)).mul(0.5);
  return solveRight(op, lower, solveLeft(op, lower.mT, middle, { upper: true }), { upper: false });
}

/**
 * The lower triangular `l` for which `l @ l.mT = a`, or with `upper`, its transpose. Only that triangle of `a` is read.
 *
 * @throws {@link LinAlgError} if a matrix is not positive definite.
 */
export const cholesky: (a: Tensor, ...rest: Optional<boolean, { upper?: boolean }>) => Tensor = linalgFunction(
  op,
  [squares('a')],
  [flag('upper', false)],
  (a, upper) =>
    inDoubles(a, (doubles) =>
      differentiable(
        [doubles],
        (input) => factor(input, upper),
        (gradient, _, output) => (upper ? gradientOf(gradient.mT, output.mT) : gradientOf(gradient, output)),
      ),
    ),
);
