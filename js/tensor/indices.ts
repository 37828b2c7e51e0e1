import { ArgumentError, DTypeError } from '../errors.js';
import { Temporary } from '../runtime/invoke.js';
import { IndexKind } from '../runtime/border.js';
import type { Wired } from '../runtime/wire.js';
import { integer, kind, refuse } from '../runtime/parameters.js';
import { isList, isTypedArray, show } from '../runtime/values.js';
import type { TypedArray } from '../runtime/values.js';
import { DTYPES } from './dtype.js';
import { parseTensor } from './operation.js';
import { stage, upload } from './staging.js';
import { isTensor, refuseAsTensor } from './tensor.js';
import type { Tensor } from './tensor.js';

/** Integers in an array, nested or typed. */
export type IndexArray = Exclude<TypedArray, Float32Array | Float64Array> | readonly (number | bigint | IndexArray)[];

/** Positions or classes: a tensor of any integer dtype, or an array of integers. */
export type Indices = Tensor | IndexArray;

/** Booleans that select the places where they are true. */
export type MaskArray = readonly (boolean | MaskArray)[];

/**
 * What to take from an axis: a position (negative from the end), a range such as `'1:5'` or `'::-1'`, `'...'` for all
 * axes not named, `null` for a new axis, indices, or a bool mask.
 */
export type IndexSpec = number | bigint | string | null | Indices | MaskArray;

/** @internal Indices, ready for a binding's `const Tensor&`. */
export const indices = kind<Wired<'Tensor'>>((value, op, name) => {
  if (!isList(value)) return parseTensor(value, op, name, 'an integer Tensor or an array of integers');
  const staged = stage(op, name, isTypedArray(value) ? value.slice() : value, { numbers: DTYPES.int32 });
  if (!staged.type.range) refuse(value, op, name, "integers, such as { dtype: 'int32' } gives", DTypeError);
  return new Temporary(() => upload(op, staged));
});

const LONGEST_AXIS = 2 ** 31 - 1;
const EXPECTED = "an integer, a range such as '1:5', '...', null, indices or a mask";

/** The start, stop and step of a range. NaN is a bound that was left out. */
function parseRange(spec: string, op: string, name: string): number[] {
  const parts = spec.split(':', 4).map((part) => part.trim());
  if (parts.length < 2 || parts.length > 3 || !parts.every((part) => /^([-+]?\d+)?$/.test(part))) {
    refuse(spec, op, name, EXPECTED);
  }
  const [start, stop, step = NaN] = parts.map((part) =>
    Math.max(-LONGEST_AXIS - 1, Math.min(parseInt(part, 10), LONGEST_AXIS)),
  );
  if (step === 0) throw new ArgumentError(`${op}: ${name} has a step of zero: ${show(spec)}`);
  return [start, stop, Math.max(step || 1, -LONGEST_AXIS)];
}

function parseSpec(spec: unknown, op: string, name: string): (number | Wired<'Tensor'>)[] {
  if (spec === null || spec === '...') return [spec ? IndexKind.ellipsis : IndexKind.newAxis, NaN, NaN, 1];
  if (typeof spec === 'string') return [IndexKind.range, ...parseRange(spec, op, name)];
  if (typeof spec === 'number' || typeof spec === 'bigint') {
    return [IndexKind.integer, integer.parse(Number(spec), op, name), NaN, 1];
  }
  if (!isList(spec) && !isTensor(spec)) refuseAsTensor(spec, op, name, EXPECTED);
  return [IndexKind.tensor, indices.parse(spec, op, name), NaN, 1];
}

/** @internal An array of IndexSpec, as the list that the bindings read. */
export const specs = kind((value, op, name) => {
  if (!Array.isArray(value)) refuse(value, op, name, 'an array with an entry per axis');
  const list: (number | Wired<'Tensor'>)[] = [];
  for (let axis = 0; axis < value.length; axis++) list.push(...parseSpec(value[axis], op, `${name}[${axis}]`));
  return list;
});
