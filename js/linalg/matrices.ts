// What the functions of this entry ask of their arguments, and how batches of matrices line up.
import { DTypeError, GradError, ShapeError, Tensor } from '../index.js';

type Shape = readonly number[];

export const showShape = (shape: Shape): string => `[${shape.join(', ')}]`;

export const countOf = (shape: Shape): number => shape.reduce((count, size) => count * size, 1);

export function requireFloats(op: string, name: string, { dtype }: Tensor): void {
  if (dtype === 'float32' || dtype === 'float64') return;
  throw new DTypeError(`${op}: ${name} must be float32 or float64, not ${dtype}`);
}

export function requireSquare(op: string, name: string, { shape }: Tensor): void {
  if (shape.length >= 2 && shape.at(-1) === shape.at(-2)) return;
  throw new ShapeError(`${op}: ${name} must be a square matrix or a batch of them, not ${showShape(shape)}`);
}

/** The elements as a kernel reads them. It may share them with `matrices`. */
export function asDoubles(op: string, name: string, matrices: Tensor): Tensor {
  // Only a result tells whether ops are being recorded.
  if (matrices.requiresGrad && matrices.sum().requiresGrad) {
    throw new GradError(`${op}: ${name} requires a gradient, which ${op} does not have; use detach() or noGrad`);
  }
  return matrices.to('float64').contiguous();
}

export function broadcastBatches(op: string, a: Shape, b: Shape): number[] {
  const rank = Math.max(a.length, b.length);
  return Array.from({ length: rank }, (_, axis) => {
    const [first, second] = [a, b].map((shape) => shape.at(axis - rank) ?? 1);
    if (first === second || first === 1 || second === 1) return first === 1 ? second : first;
    throw new ShapeError(`${op}: the batches ${showShape(a)} and ${showShape(b)} do not broadcast`);
  });
}

/** The flat places of `batch`, ordered by which entry of `own` is broadcast to them. */
export function placesByEntry(own: Shape, batch: Shape): Tensor {
  const entries = Tensor.arange(countOf(own), { dtype: 'int32' }).reshape(own);
  return entries.expand(batch).flatten().argsort().to('int32');
}
