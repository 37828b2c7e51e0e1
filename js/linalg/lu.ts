// LU with partial pivoting, and the determinants that it gives.
import { F, Tensor } from '../index.js';
import { inDoubles, linalgFunction, matrices, squares } from './functions.js';
import { differentiable, differentiableFactors } from './gradients.js';
import { kernelsFor } from './kernels.js';
import { diagonalOf, identity, perMatrix, sizesOf, zeros } from './matrices.js';
import { invert, solveLeft, solveRight } from './solve.js';
import { decompose } from './svd.js';

/** What {@link lu} gives: `P @ L @ U = a`. */
export interface LuResult {
  /** A permutation, `[..., m, m]`. */
  P: Tensor;
  /** Lower triangular with ones on its diagonal, `[..., m, min(m, n)]`. */
  L: Tensor;
  /** Upper triangular, `[..., min(m, n), n]`. */
  U: Tensor;
}

/** What {@link slogdet} gives. */
export interface SlogdetResult {
  /** 1, -1, or 0 for a singular matrix. */
  sign: Tensor;
  /** The natural logarithm of the determinant's absolute value. */
  logabsdet: Tensor;
}

function eliminate(op: string, a: Tensor) {
  const { batch, count, rows, columns } = sizesOf(a);
  const [packed, signs] = [zeros(...a.shape), zeros(...batch)];
  const orders = Tensor.zeros([...batch, rows], { dtype: 'int32' });
  if (count > 0) kernelsFor(op).lu(a.contiguous(), packed, orders, signs, count, rows, columns);
  return { packed, orders, signs };
}

function factor(a: Tensor): Tensor[] {
  const { rows, least } = sizesOf(a);
  const { packed, orders } = eliminate('lu', a);
  const places = (size: number) => Tensor.arange(size, { dtype: 'int32' });
  const ownRow = places(rows).unsqueeze(-1);
  return [
    orders.unsqueeze(-2).eq(ownRow).to('float64'),
    packed
      .narrow(-1, 0, least)
      .tril(-1)
      .add(ownRow.eq(places(least))),
    packed.narrow(-2, 0, least).triu(),
  ];
}

/** The square corner has the usual rule. The rows below it, or the columns beside it, are triangular solves. */
function gradientOf([, ofL, ofU]: Tensor[], [P, L, U]: Tensor[]): Tensor {
  const { rows, least } = sizesOf(L);
  const { columns } = sizesOf(U);
  const [[corner, below], [ofCorner, ofBelow]] = [L, ofL].map((x) => x.split([least, rows - least], -2));
  const [[pivots, beside], [ofPivots, ofBeside]] = [U, ofU].map((x) => x.split([least, columns - least], -1));
  const lower = corner.mT.matmul(ofCorner).sub(ofBeside.matmul(beside.mT)).tril(-1);
  const upper = ofPivots.matmul(pivots.mT).sub(below.mT.matmul(ofBelow)).triu();
  const overL = (x: Tensor) => solveLeft('lu', corner.mT, x, { upper: true, unit: true });
  const overU = (x: Tensor) => solveRight('lu', pivots.mT, x, { upper: false });
  const square = overU(overL(lower.add(upper)));
  return P.matmul(rows > columns ? F.cat([square, overU(ofBelow)], -2) : F.cat([square, overL(ofBeside)], -1));
}

/** The factors `P @ L @ U = a`, by partial pivoting. A matrix may be rectangular or singular. */
export const lu: (a: Tensor) => LuResult = linalgFunction('lu', [matrices('a')], [], (a) =>
  inDoubles(a, (doubles) => {
    const [P, L, U] = differentiableFactors(doubles, factor, gradientOf);
    return { P: P.detach(), L, U };
  }),
);

function determinant(matrices: Tensor): Tensor {
  function forward(a: Tensor): Tensor {
    const { packed, signs } = eliminate('det', a);
    return diagonalOf(packed).prod(-1).mul(signs);
  }
  return differentiable([matrices], forward, (gradient, [a], value) =>
    perMatrix(gradient).mul(value.eq(0).any().item() ? cofactors(a) : perMatrix(value).mul(invert('det', a).mT)),
  );
}

/** The gradient of the determinant, by a way that needs no inverse. */
function cofactors(a: Tensor): Tensor {
  const { U, S, Vh } = decompose('det', a, false);
  const others = F.where(identity(sizesOf(a).rows).to('bool'), 1, S.unsqueeze(-2)).prod(-1);
  const sign = determinant(U.matmul(Vh).detach()).sign();
  return U.mul(others.unsqueeze(-2)).matmul(Vh).mul(perMatrix(sign));
}

/** @internal The signs of the determinants of float64 matrices, and the logarithms of their sizes. */
export function signedLogarithms(op: string, a: Tensor): Tensor[] {
  const { packed, signs } = eliminate(op, a);
  const pivots = diagonalOf(packed);
  // Adding 0 turns -0 into 0.
  return [pivots.sign().prod(-1).mul(signs).add(0), pivots.abs().log().sum(-1)];
}

/** The determinant of each square matrix. Where it may overflow, use {@link slogdet}. */
export const det: (a: Tensor) => Tensor = linalgFunction('det', [squares('a')], [], (a) => inDoubles(a, determinant));

/** The sign of each determinant, and the logarithm of its absolute value. A singular matrix gives 0 and -Infinity. */
export const slogdet: (a: Tensor) => SlogdetResult = linalgFunction('slogdet', [squares('a')], [], (a) =>
  inDoubles(a, (doubles) => {
    const [sign, logarithms] = signedLogarithms('slogdet', doubles.detach());
    const logabsdet = differentiable(
      [doubles, logarithms],
      (_, known) => known,
      (gradient, [input]) => [perMatrix(gradient).mul(invert('slogdet', input).mT), null],
    );
    return { sign, logabsdet };
  }),
);
