// The kinds of argument that layers and optimizers take.
import { DeletedError, DTypeError, GradError, internals } from '../index.js';
import type { Owned, Tensor } from '../index.js';
import { kind, numberKind, refuse, signature, tensor } from '../support/kinds.js';

/** @internal */
export {
  anyWeight as weight,
  callback,
  choice,
  finite,
  flag,
  fraction,
  guarded,
  integer,
  kind,
  listOf,
  numberKind,
  positive,
  random as randomOption,
  refuse,
  signature,
  tensor,
  tensors,
} from '../support/kinds.js';
/** @internal */
export { show } from '../support/values.js';

/** The dtypes that a parameter may have. */
export type FloatDType = 'float32' | 'float64' | 'float16' | 'bfloat16';

const isFloat = (dtype: unknown): dtype is FloatDType =>
  dtype === 'float32' || dtype === 'float64' || dtype === 'float16' || dtype === 'bfloat16';

/** @internal The dtype that arithmetic on `values` runs in. */
export const computeType = (values: Tensor): FloatDType => (values.dtype === 'float64' ? 'float64' : 'float32');

/** @internal */
export const wholeFrom = (least: number) =>
  numberKind(`a whole number from ${least}`, (value) => (value | 0) === value && value >= least);

/** @internal */
export const positiveInteger = wholeFrom(1);

/** @internal */
export const nonNegative = numberKind('a finite number from 0', (value) => value >= 0 && value < Infinity);

/** @internal */
export const belowOne = numberKind('at least 0 and below 1', (value) => value >= 0 && value < 1);

/** @internal A size for each of one or two spatial axes, or one for both. */
export const sizesFrom = (least: number, axes: number) =>
  kind((value, op, name): readonly number[] => {
    const each = typeof value === 'number' ? Array<number>(axes).fill(value) : value;
    const expected = axes === 1 ? 'a size' : 'a size or [height, width]';
    if (!Array.isArray(each) || each.length !== axes) refuse(value, op, name, expected);
    return Array.from(each as unknown[], (size) => wholeFrom(least).parse(size, op, name));
  });

/** @internal PyTorch's spelling of a name. */
export const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (upper) => `_${upper.toLowerCase()}`);

/** @internal */
export const dtypeOption = kind((value, op, name) =>
  isFloat(value) ? value : refuse(value, op, name, "'float32', 'float64', 'float16' or 'bfloat16'", DTypeError),
)('dtype', 'float32');

/** @internal A tensor that belongs to no graph but as a leaf, so that it can be kept and written. */
export const leaf = kind((value, op, name) => {
  const parsed = tensor.parse(value, op, name);
  if (internals.updates.isRecorded(op, parsed)) {
    throw new GradError(`${op}: ${name} is the result of a recorded op; pass its detach()`);
  }
  return parsed;
});

/** @internal */
export const floatTensor = kind((value, op, name) => {
  const parsed = tensor.parse(value, op, name);
  if (!isFloat(parsed.dtype)) throw new DTypeError(`${op}: ${name} must be a float tensor, not ${parsed.dtype}`);
  return parsed;
});

/** @internal A leaf that can be trained. */
export const parameter = kind((value, op, name) => floatTensor.parse(leaf.parse(value, op, name), op, name));

/** @internal */
export function requireAlive(op: string, owner: Owned, what: string): void {
  if (owner.isDeleted()) throw new DeletedError(`${op}: ${what} has been deleted`);
}

/** @internal For a method that takes no arguments. */
export function requireNoArguments(op: string, args: readonly unknown[]): void {
  if (args.length > 0) signature(op, [], [])(args);
}
