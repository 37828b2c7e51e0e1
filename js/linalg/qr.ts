import type { Optional, Tensor } from '../index.js';
import { oneOf } from '../support/kinds.js';
import { inDoubles, linalgFunction, matrices } from './functions.js';
import { differentiableFactors, noGradient } from './gradients.js';
import { kernelsFor } from './kernels.js';
import { identities, mirrored, sizesOf, zeros } from './matrices.js';
import { solveRight } from './solve.js';

/** `reduced` gives `Q` as many columns as are needed, `complete` makes it square, and `r` leaves it empty. */
export type QrMode = 'reduced' | 'complete' | 'r';

/** What {@link qr} gives: `Q @ R = a`. */
export interface QrResult {
  /** Its columns are orthonormal. */
  Q: Tensor;
  /** Upper triangular. */
  R: Tensor;
}

const op = 'qr';
const modes = oneOf<QrMode>({ reduced: 'reduced', complete: 'complete', r: 'r' });

function factor(a: Tensor, inner: number, withQ: boolean): Tensor[] {
  const { batch, count, rows, columns } = sizesOf(a);
  const R = zeros(...batch, inner, columns);
  if (a.size === 0) return [withQ ? identities(batch, rows, inner) : zeros(0), R];
  const Q = withQ ? zeros(...batch, rows, inner) : zeros(0);
  kernelsFor(op).qr(a.contiguous(), Q, R, count, rows, columns, inner, Number(withQ));
  return [Q, R];
}

function gradientOf([ofQ, ofR]: Tensor[], [Q, R]: Tensor[]): Tensor {
  const { rows: inner, columns } = sizesOf(R);
  const overR = (x: Tensor) => solveRight(op, R.narrow(-1, 0, inner).mT, x, { upper: false });
  const both = ofR.matmul(R.mT).sub(Q.mT.matmul(ofQ));
  if (inner === columns) return overR(Q.matmul(mirrored(both.mT)).add(ofQ));
  const ofSquare = overR(both.mT.sub(both).tril());
  return Q.matmul(ofSquare.pad([0, columns - inner]).add(ofR));
}

/** The factors `Q @ R = a`, by Householder's reflections. The diagonal of `R` may be negative. */
export const qr: (a: Tensor, ...rest: Optional<QrMode, { mode?: QrMode }>) => QrResult = linalgFunction(
  op,
  [matrices('a')],
  [modes('mode', 'reduced')],
  (a, mode) =>
    inDoubles(a, (doubles) => {
      const { rows, least } = sizesOf(a);
      const inner = mode === 'complete' ? rows : least;
      const withQ = mode !== 'r' || doubles.requiresGrad;
      const backward =
        inner > least ? noGradient(op, "of a tall matrix in mode 'complete'; use 'reduced'") : gradientOf;
      const [Q, R] = differentiableFactors(doubles, (input) => factor(input, inner, withQ), backward);
      return { Q: mode === 'r' ? zeros(0) : Q, R };
    }),
);
