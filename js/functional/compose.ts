// For functions that are written in other functions, and so get their gradients from them.
import { ArgumentError, DTypeError, FourlaneError, ShapeError } from '../errors.js';
import { numberKind } from '../runtime/parameters.js';
import { scope } from '../runtime/scope.js';
import { define } from '../runtime/signature.js';
import type { Parameters, Values } from '../runtime/signature.js';
import { show } from '../runtime/values.js';
import type { Wired } from '../runtime/wire.js';
import { DTYPES } from '../tensor/dtype.js';
import { compute } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';

/** Like `define`, but `body` runs in a scope, and each of its errors gets the name `op` in place of any that it has. */
export function composed<const Required extends Parameters, const Options extends Parameters, Result>(
  op: string,
  required: Required,
  options: Options,
  body: (...values: Values<Required, Options>) => Result,
  bare?: number,
): (...args: unknown[]) => Result {
  const run = (...values: Values<Required, Options>) => {
    try {
      return scope(() => body(...values));
    } catch (error) {
      if (!(error instanceof FourlaneError)) throw error;
      throw new (error.constructor as typeof FourlaneError)(error.message.replace(/^(\w+: )?/, `${op}: `));
    }
  };
  return define(op, required, options, run, bare);
}

export const count = numberKind('a 32-bit integer from 0 up', (value) => value >= 0 && (value | 0) === value);
export const nonnegative = numberKind('a number from 0 up', (value) => value >= 0);

/** The axis that `dim` names. A tensor of rank 0 counts as having one. */
export function axisOf({ shape, ndim }: Tensor, dim: number): number {
  const rank = ndim || 1;
  if (dim < -rank || dim >= rank) throw new ShapeError(`dim ${dim} is out of range for shape ${show(shape)}`);
  return (dim + rank) % rank;
}

export function requireRank({ shape, ndim }: Tensor, name: string, least: number, most = least): void {
  if (ndim >= least && ndim <= most) return;
  const ranks = most === least ? least : most === Infinity ? `at least ${least}` : `${least} to ${most}`;
  throw new ShapeError(`${name} must have rank ${ranks}, not shape ${show(shape)}`);
}

export function requireShape({ shape }: Tensor, name: string, expected: readonly number[]): void {
  if (String(shape) === String(expected)) return;
  throw new ShapeError(`${name} must have shape ${show(expected)}, not ${show(shape)}`);
}

export function requireDType({ dtype }: Tensor, name: string, isTaken: boolean, expected: string): void {
  if (!isTaken) throw new DTypeError(`${name} must be ${expected}, not ${dtype}`);
}

export function requireSameDType(input: Tensor, other: Tensor, name: string): void {
  requireDType(other, name, other.dtype === input.dtype, `${input.dtype}, as input is`);
}

export function requireNoNegative(values: Tensor, name: string): void {
  if (!values.ge(0).all().item()) throw new ArgumentError(`${name} must be from 0 up, not ${values.amin().item()}`);
}

export function requireProbabilities(values: Tensor, name: string): void {
  requireNoNegative(values, name);
  if (values.gt(1).any().item()) throw new ArgumentError(`${name} must be at most 1, not ${values.amax().item()}`);
}

export const isFloat = ({ dtype }: Tensor): boolean => !DTYPES[dtype].range;

/** A half as float32, so that a result is rounded only once; a packed dtype as int8. */
export const widened = (input: Tensor): Tensor => input.to(DTYPES[input.dtype].exchange);

/** The same, for a tensor that must be a float. */
export function computable(input: Tensor, name = 'input'): Tensor {
  requireDType(input, name, isFloat(input), 'a float tensor');
  return widened(input);
}

/** Parsed indices as an int64 tensor. */
export function asIndices(indices: Wired<'Tensor'>, name: string): Tensor {
  const given = compute(name, 'detach', [indices]);
  requireDType(given, name, !isFloat(given) && given.dtype !== 'bool', "integers, such as { dtype: 'int32' } gives");
  return given.to('int64');
}

/** Like `eq`, but NaN equals NaN. */
export const ties = (a: Tensor, b: Tensor): Tensor => a.eq(b).logicalOr(a.isNaN().logicalAnd(b.isNaN()));

/** The elements of `values` with the derivatives of `model`, where no one formula has both exactly. */
export const withGradientOf = (values: Tensor, model: Tensor): Tensor =>
  compute('model', 'withGradientOf', [values, model]);
