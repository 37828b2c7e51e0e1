// What the functions of this entry ask of their arguments.
import { ArgumentError, DTypeError, ShapeError } from '../index.js';
import type { Tensor } from '../index.js';
import { definerFor, floats, showShape } from '../support/extension-functions.js';
import { integer, kind, listOf, refuse } from '../support/kinds.js';
import type { Parameters, Values } from '../runtime/signature.js';
import { kernelsFor } from './kernels.js';

/** The dtypes of this entry. */
export type FloatType = 'float32' | 'float64';

const FLOAT_TYPES = 'float32 or float64';
const isFloatType = (value: unknown) => value === 'float32' || value === 'float64';

/** @internal A public function. Its body runs in a scope, and is told its name. */
export function entry<const Required extends Parameters, const Options extends Parameters>(
  op: string,
  required: Required,
  options: Options,
  body: (op: string, ...values: Values<Required, Options>) => Tensor,
): (...args: unknown[]) => Tensor {
  return definerFor(kernelsFor)(op, required, options, (...values) => body(op, ...values));
}

/** Floats with at least one axis. */
export const signal = kind<Tensor>((value, op, name) => {
  const x = floats.parse(value, op, name);
  if (x.ndim === 0) throw new ShapeError(`${op}: ${name} must have an axis of samples, but is a scalar`);
  return x;
});

export const complexes = kind<Tensor>((value, op, name) => {
  const z = floats.parse(value, op, name);
  if (z.shape.at(-1) === 2) return z;
  throw new ShapeError(
    `${op}: ${name} must be complex, with a last axis of 2, not ${showShape(z.shape)}; ` +
      'for real values use rfft, or complex(x)',
  );
});

const atLeast = (least: number) =>
  kind<number>((value, op, name) =>
    integer.parse(value, op, name) >= least ? (value as number) : refuse(value, op, name, `at least ${least}`),
  );

export const natural = atLeast(0);
export const positiveInteger = atLeast(1);

export const integerList = listOf(integer, 'an array of integers');
export const dimList = kind<number[]>((value, op, name) =>
  typeof value === 'number' ? [integer.parse(value, op, name)] : integerList.parse(value, op, name),
);

export const floatType = kind<FloatType>((value, op, name) =>
  isFloatType(value) ? value : refuse(value, op, name, FLOAT_TYPES, DTypeError),
)('dtype', 'float32');

/** The different axes that `dims` names among `rank`, counted from the first. */
export function axesOf(op: string, dims: readonly number[], rank: number): number[] {
  return dims.reduce<number[]>((axes, dim) => {
    if (dim < -rank || dim >= rank) throw new ShapeError(`${op}: dim ${dim} is out of range for ${rank} axes`);
    const axis = (dim + rank) % rank;
    if (axes.includes(axis)) throw new ArgumentError(`${op}: dims ${showShape(dims)} name axis ${axis} twice`);
    return [...axes, axis];
  }, []);
}

export function requireSameType(op: string, name: string, x: Tensor, other: Tensor): void {
  if (x.dtype === other.dtype) return;
  throw new DTypeError(`${op}: ${name} must be ${other.dtype} as the first argument is, not ${x.dtype}`);
}
