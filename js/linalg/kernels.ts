import { BINARIES } from 'fourlane:binaries/linalg';
import type { Tensor } from '../index.js';
import { defineExtension } from '../support/extension.js';

/** The index of the first matrix of a batch that has failed, or -1. */
type Failure = number;
type Flag = number;

/** The exports of src/extensions/linalg, where each is described. Matrices are float64. */
interface Kernels {
  lu(a: Tensor, packed: Tensor, orders: Tensor, signs: Tensor, count: number, rows: number, columns: number): void;
  solve(a: Tensor, x: Tensor, systems: Tensor, count: number, uses: number, size: number, columns: number): Failure;
  solveTriangular(
    a: Tensor,
    x: Tensor,
    systems: Tensor,
    count: number,
    uses: number,
    size: number,
    columns: number,
    upper: Flag,
    unit: Flag,
  ): Failure;
  invert(a: Tensor, inverses: Tensor, count: number, size: number): Failure;
  cholesky(a: Tensor, factors: Tensor, count: number, size: number, upper: Flag): Failure;
  qr(a: Tensor, q: Tensor, r: Tensor, count: number, rows: number, columns: number, inner: number, withQ: Flag): void;
  svd(
    a: Tensor,
    u: Tensor,
    values: Tensor,
    vh: Tensor,
    count: number,
    rows: number,
    columns: number,
    uColumns: number,
    vhRows: number,
  ): Failure;
  eigh(
    a: Tensor,
    values: Tensor,
    vectors: Tensor,
    count: number,
    size: number,
    upper: Flag,
    withVectors: Flag,
  ): Failure;
  eig(a: Tensor, values: Tensor, vectors: Tensor, count: number, size: number, withVectors: Flag): Failure;
}

export const kernelsFor = defineExtension<Kernels>('linalg', BINARIES);
