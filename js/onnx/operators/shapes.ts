// Operators that read or change a shape.
import { ShapeError } from '../../index.js';
import { show } from '../../support/values.js';
import { Host, hostVector } from '../values.js';
import { flag, int, operator, type Operators } from './operator.js';

export const countOf = (shape: readonly number[]): number => shape.reduce((count, size) => count * size, 1);

/** `axis` counted from the first of `rank` axes. */
export function wrapAxis(axis: number, rank: number): number {
  if (axis < -rank || axis >= rank) throw new ShapeError(`axis ${axis} is out of range for rank ${rank}`);
  return axis < 0 ? axis + rank : axis;
}

function reshaped(from: readonly number[], to: readonly number[], allowsZero: boolean): number[] {
  if (!allowsZero && to.lastIndexOf(0) >= from.length)
    throw new ShapeError(`${show(from)} has no size for ${show(to)}`);
  return to.map((size, axis) => (size === 0 && !allowsZero ? from[axis] : size));
}

export const SHAPES: Operators = {
  Identity: operator({ since: 1, inputs: ['value'], run: ([x]) => [x] }),
  Shape: operator({
    since: 1,
    inputs: ['shaped'],
    attributes: { start: int(0), end: int() },
    run: ([x], { start, end }) => hostVector(x.shape.slice(start, end)),
  }),
  Size: operator({ since: 1, inputs: ['shaped'], run: ([x]) => new Host('int64', [], [countOf(x.shape)]) }),
  Reshape: operator({
    since: 5,
    inputs: ['tensor', 'numbers'],
    attributes: { allowzero: flag(false) },
    run: ([x, shape], { allowzero }) => x.reshape(reshaped(x.shape, shape, allowzero)),
    onHost: ([x, { values }]) =>
      values.length === 1 && (values[0] === -1 || values[0] === x.values.length)
        ? hostVector(x.values, x.dtype)
        : undefined,
  }),
};
