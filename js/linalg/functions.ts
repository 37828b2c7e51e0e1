// What the public functions share: their arguments are checked, they compute in float64, and they round once.
import { DTypeError, ShapeError, Tensor } from '../index.js';
import { definerFor, floats, showShape } from '../support/extension-functions.js';
import { kind } from '../support/kinds.js';
import { kernelsFor } from './kernels.js';

function shaped(expected: string, fits: (shape: readonly number[]) => boolean) {
  return kind((value, op, name) => {
    const parsed = floats.parse(value, op, name);
    if (parsed.ndim >= 2 && fits(parsed.shape)) return parsed;
    throw new ShapeError(`${op}: ${name} must be ${expected} or a batch of them, not ${showShape(parsed.shape)}`);
  });
}

export const matrices = shaped('a matrix', () => true);
export const squares = shaped('a square matrix', (shape) => shape.at(-1) === shape.at(-2));

/** The second operand in float64. It must have had the dtype of the first. */
export function alongside(op: string, a: Tensor, b: Tensor, name = 'a'): Tensor {
  if (b.dtype !== a.dtype) throw new DTypeError(`${op}: b must be ${a.dtype} as ${name} is, not ${b.dtype}`);
  return b.to('float64');
}

/** Makes a public function, whose body runs in a scope. */
export const linalgFunction = definerFor(kernelsFor);

/** Gives `compute` the elements of `a` in float64, and rounds the float64 tensors of its result to the dtype of `a`. */
export function inDoubles<Result extends object>(a: Tensor, compute: (doubles: Tensor) => Result): Result {
  const rounded = (part: Tensor) => (part.dtype === 'float64' ? part.to(a.dtype) : part).contiguous();
  const result = compute(a.to('float64'));
  if (result instanceof Tensor) return rounded(result) as Result;
  return Object.fromEntries(Object.entries(result).map(([name, part]) => [name, rounded(part as Tensor)])) as Result;
}
