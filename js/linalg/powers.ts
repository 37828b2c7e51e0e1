// Functions of a square matrix. They are made of products and solves, and so have their gradients.
import { F, scope } from '../index.js';
import type { Tensor } from '../index.js';
import { integer } from '../support/kinds.js';
import { inDoubles, linalgFunction, squares } from './functions.js';
import { identity, perMatrix, sizesOf } from './matrices.js';
import { invert, solveLeft } from './solve.js';

function power(a: Tensor, n: number): Tensor {
  if (n === 1) return a;
  const half = power(a, Math.floor(n / 2));
  return n % 2 === 0 ? half.matmul(half) : half.matmul(half).matmul(a);
}

/**
 * Each square matrix to the whole power `n`, by repeated squaring.
 *
 * @throws {@link LinAlgError} if `n` is negative and a matrix is singular.
 */
export const matrixPower: (a: Tensor, n: number) => Tensor = linalgFunction(
  'matrixPower',
  [squares('a'), integer('n')],
  [],
  (a, n) =>
    inDoubles(a, (doubles) => {
      if (n === 1) return doubles.clone();
      // An empty triangle is all zeros, whatever the matrix holds, and keeps its graph.
      if (n === 0) return doubles.triu(sizesOf(a).rows).add(identity(sizesOf(a).rows));
      return power(n < 0 ? invert('matrixPower', doubles) : doubles, Math.abs(n));
    }),
);

const PADE_DEGREE = 13;
/** Up to this 1-norm that approximant is as exact as float64 (Higham, 2005). */
const PADE_REACH = 5.37;

const PADE_COEFFICIENTS = [1];
for (let k = 0; k < PADE_DEGREE; k++) {
  PADE_COEFFICIENTS.push((PADE_COEFFICIENTS[k] * (PADE_DEGREE - k)) / ((2 * PADE_DEGREE - k) * (k + 1)));
}

function pade(a: Tensor): Tensor {
  const second = a.matmul(a);
  const fourth = second.matmul(second);
  const sixth = fourth.matmul(second);
  const combined = (first: number) =>
    [second, fourth, sixth].map((x, place) => x.mul(PADE_COEFFICIENTS[first + 2 * place])).reduce((x, y) => x.add(y));
  const everyOther = (first: number) =>
    sixth
      .matmul(combined(first + 8))
      .add(combined(first + 2))
      .add(identity(sizesOf(a).rows).mul(PADE_COEFFICIENTS[first]));
  const [even, odd] = [everyOther(0), a.matmul(everyOther(1))];
  return solveLeft('matrixExp', even.sub(odd), even.add(odd));
}

function exponential(a: Tensor): Tensor {
  if (a.size === 0) return a.clone();
  const norms = perMatrix(a.detach().abs().sum(-2).amax(-1));
  const finite = norms.isFinite();
  const halvings = F.where(finite, norms.div(PADE_REACH).log2().ceil().maximum(0), 0);
  let result = pade(a.mul(F.where(finite, F.pow(0.5, halvings), NaN)));
  const most = Number(halvings.amax().item());
  for (let step = 0; step < most; step++) {
    const before = result;
    result = scope(() => F.where(halvings.gt(step), before.matmul(before), before));
    before.delete();
  }
  return result;
}

/** The exponential of each square matrix, by scaling and squaring. A matrix that is not finite gives NaN. */
export const matrixExp: (a: Tensor) => Tensor = linalgFunction('matrixExp', [squares('a')], [], (a) =>
  inDoubles(a, exponential),
);
