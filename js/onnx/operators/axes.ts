// Axes as attributes name them.
import { ShapeError, Tensor } from '../../index.js';
import { countOf } from '../../support/values.js';

/** `axis` counted from the first of `rank` axes. */
export function wrapAxis(axis: number, rank: number): number {
  if (axis < -rank || axis >= rank) throw new ShapeError(`axis ${axis} is out of range for rank ${rank}`);
  return axis < 0 ? axis + rank : axis;
}

/** As a matrix, whose columns are the axes from `axis` on. */
export function flattened(x: Tensor, axis: number): Tensor {
  const cut = axis === x.ndim ? axis : wrapAxis(axis, x.ndim);
  return x.reshape([countOf(x.shape.slice(0, cut)), countOf(x.shape.slice(cut))]);
}

/** 0, 1, 2… along one axis of `shape`, ready to be broadcast to it. */
export function placesAlong(shape: readonly number[], axis: number): Tensor {
  const along = wrapAxis(axis, shape.length);
  return Tensor.arange(0, shape[along], 1, 'int64').reshape(shape.map((size, each) => (each === along ? size : 1)));
}

export const lastAxes = (count: number): number[] => Array.from({ length: count }, (_, place) => place - count);
