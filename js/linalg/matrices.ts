// Batches of matrices: their shapes, how they line up, and how one of them is named in an error.
import { Tensor } from '../index.js';
import { broadcast, type Shape } from '../support/extension-functions.js';
import { countOf } from '../support/values.js';
import { LinAlgError } from './errors.js';

interface Sizes {
  batch: number[];
  /** Of the matrices. */
  count: number;
  rows: number;
  columns: number;
  /** The lesser of `rows` and `columns`. */
  least: number;
}

export function sizesOf({ shape }: Tensor): Sizes {
  const batch = shape.slice(0, -2);
  const [rows, columns] = shape.slice(-2);
  return { batch, count: countOf(batch), rows, columns, least: Math.min(rows, columns) };
}

export const zeros = (...shape: number[]): Tensor => Tensor.zeros(shape, { dtype: 'float64' });

export const identity = (size: number): Tensor => Tensor.eye(size, { dtype: 'float64' });

/** The first columns of the identity, for each matrix of a batch. */
export function identities(batch: Shape, rows: number, columns: number): Tensor {
  const result = zeros(...batch, rows, columns);
  return result.size > 0 ? result.add(identity(rows).narrow(1, 0, columns)) : result;
}

export const diagonalOf = (matrices: Tensor): Tensor => matrices.diagonal({ dim1: -2, dim2: -1 });

/** Vectors as the diagonals of matrices. */
export const onDiagonal = (vectors: Tensor): Tensor => vectors.unsqueeze(-1).mul(identity(vectors.shape.at(-1)!));

/** One number for each matrix, shaped to broadcast over it. */
export const perMatrix = (numbers: Tensor): Tensor => numbers.unsqueeze(-1).unsqueeze(-1);

/** The symmetric matrices that have these lower triangles. */
export const mirrored = (matrices: Tensor): Tensor => matrices.tril().add(matrices.tril(-1).mT);

export const broadcastBatches = (op: string, a: Shape, b: Shape): number[] => broadcast(op, a, b, 'the batches ');

/** The flat places of `batch`, ordered by which entry of `own` is broadcast to them. */
export function placesByEntry(own: Shape, batch: Shape): Tensor {
  const entries = Tensor.arange(countOf(own), { dtype: 'int32' });
  if (entries.size === countOf(batch)) return entries;
  return entries.reshape(own).expand(batch).flatten().argsort().to('int32');
}

/** Throws if a kernel has returned the index of a matrix of `a` that failed. */
export function requireSuccess(op: string, a: Tensor, index: number, problem: string, name = 'a'): void {
  if (index < 0) return;
  const which = a.ndim > 2 ? `the matrix at batch index ${index} of ${name}` : name;
  throw new LinAlgError(`${op}: ${which} ${problem}`, index);
}

/** The same for an iteration, which has read the entries `read` gives. */
export function requireConvergence(op: string, a: Tensor, index: number, read = (matrix: Tensor) => matrix): void {
  if (index < 0) return;
  const { count, rows, columns } = sizesOf(a);
  const finite = read(a.reshape([count, rows, columns]).narrow(0, index, 1))
    .isFinite()
    .all()
    .item();
  requireSuccess(op, a, index, finite ? 'did not converge' : 'holds NaN or Infinity');
}
