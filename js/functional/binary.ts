// Elementwise functions of two and three operands. They broadcast, and promote dtypes as PyTorch does.
import { ArgumentError, DTypeError } from '../errors.js';
import { flag, kind, oneOf, refuse } from '../runtime/parameters.js';
import { define } from '../runtime/signature.js';
import type { Optional } from '../runtime/signature.js';
import type { Operand } from '../tensor/operation.js';
import { describe, isTensor } from '../tensor/tensor.js';
import type { Tensor } from '../tensor/tensor.js';
import { nonnegative } from './compose.js';
import {
  applyRow,
  binary,
  binaryOperands,
  composite,
  traceableInput,
  traceableNumber,
  traceableOperand,
  withShortcut,
} from './elementwise.js';
import { isStandIn, isTracing } from './trace.js';

type Binary = (input: Operand, other: Operand) => Tensor;
type Scaled = (input: Operand, other: Operand, ...rest: Optional<number, { alpha?: number }>) => Tensor;
type Rounding = 'trunc' | 'floor' | null;

/** Whether it is known to promote as a float. Inside `fuse`, no dtype is known. */
function isFloat(op: string, operand: Operand): boolean {
  if (typeof operand === 'number') return !Number.isInteger(operand);
  return !isTracing() && isTensor(operand) && !describe(op, operand).type.range;
}

function scaled(op: 'add' | 'sub'): Scaled {
  // `where` gives `other` the result's dtype first, so that a narrow one does not overflow in the product.
  const withAlpha = composite(op, (input, other, alpha) =>
    applyRow(op, op, [input, applyRow(op, 'mul', [applyRow(op, 'where', [true, other, input]), alpha])]),
  );
  const general = define(op, binaryOperands, [traceableNumber('alpha', 1)], (input, other, alpha) => {
    if (alpha === 1) return applyRow(op, op, [input, other]);
    const hasTensor = !isTracing() && (isTensor(input) || isTensor(other));
    if (hasTensor && !isFloat(op, input) && !isFloat(op, other) && isFloat(op, alpha)) {
      refuse(alpha, op, 'alpha', 'a whole number for an integer result', DTypeError);
    }
    return withAlpha(input, other, alpha);
  });
  return withShortcut(op, op, 2, general);
}

/** input + alpha * other, where `alpha` is 1 by default. */
export const add: Scaled = scaled('add');

/** input - alpha * other, where `alpha` is 1 by default. */
export const sub: Scaled = scaled('sub');

/** input / other, as a float. With a `roundingMode`, the quotient is rounded, and integers stay integers. */
export const div: (input: Operand, other: Operand, ...rest: Optional<Rounding, { roundingMode?: Rounding }>) => Tensor =
  withShortcut(
    'div',
    'div',
    2,
    define(
      'div',
      binaryOperands,
      [oneOf({ trunc: 'truncDivide', floor: 'floorDivide' } as const)('roundingMode')],
      (input, other, row) => applyRow('div', row ?? 'div', [input, other]),
    ),
  );

/** input * other. */
export const mul: Binary = binary('mul');
/** input / other, rounded down. An integer division by zero throws. */
export const floorDivide: Binary = binary('floorDivide');
/** The remainder with the sign of `other`, like `%` in Python. */
export const remainder: Binary = binary('remainder');
/** The remainder with the sign of `input`, like `%` in JavaScript. */
export const fmod: Binary = binary('fmod');
/** `input` to the power `other`. */
export const pow: Binary = binary('pow');
/** The angle in radians of the point whose y is `input` and whose x is `other`. */
export const atan2: Binary = binary('atan2');
/** sqrt(input² + other²), without overflow. */
export const hypot: Binary = binary('hypot');
/** The size of `input` with the sign of `other`. */
export const copysign: Binary = binary('copysign');
/** The greater of the two; NaN if either is. */
export const maximum: Binary = binary('maximum');
/** The lesser of the two; NaN if either is. */
export const minimum: Binary = binary('minimum');
/** log(exp(input) + exp(other)), without overflow. */
export const logaddexp: Binary = binary('logaddexp');
/** True where `input` equals `other`. */
export const eq: Binary = binary('eq');
/** True where `input` differs from `other`. */
export const ne: Binary = binary('ne');
/** True where input < other. */
export const lt: Binary = binary('lt');
/** True where input <= other. */
export const le: Binary = binary('le');
/** True where input > other. */
export const gt: Binary = binary('gt');
/** True where input >= other. */
export const ge: Binary = binary('ge');
/** True where both are nonzero. */
export const logicalAnd: Binary = binary('logicalAnd');
/** True where either is nonzero. */
export const logicalOr: Binary = binary('logicalOr');
/** True where exactly one is nonzero. */
export const logicalXor: Binary = binary('logicalXor');
/** The bitwise and of integers or bools. */
export const bitwiseAnd: Binary = binary('bitwiseAnd');
/** The bitwise or of integers or bools. */
export const bitwiseOr: Binary = binary('bitwiseOr');
/** The bitwise exclusive or of integers or bools. */
export const bitwiseXor: Binary = binary('bitwiseXor');
/** The bits of integers, moved up by `other` places. A count that is negative or too great gives 0. */
export const bitwiseLeftShift: Binary = binary('bitwiseLeftShift', 'shiftLeft');
/** The bits of integers, moved down by `other` places. The sign fills in. */
export const bitwiseRightShift: Binary = binary('bitwiseRightShift', 'shiftRight');

/** input + weight * (end - input), which is exact at both ends. */
export const lerp: (input: Operand, end: Operand, weight: Operand) => Tensor = define(
  'lerp',
  [binaryOperands[0], traceableOperand('end'), traceableOperand('weight')],
  [],
  (...operands) => applyRow('lerp', 'lerp', operands),
);

const closeness = composite('isclose', (input, other, rtol, atol, equalNan) => {
  // The quotient has the float dtype of the two, and `where` gives it to each.
  const quotient = input.div(other);
  const [x, y] = [input, other].map((value) => value.where(true, quotient));
  const error = x.sub(y).abs();
  const isWithin = error.le(y.abs().mul(rtol).add(atol)).logicalAnd(error.isFinite());
  return input.eq(other).logicalOr(isWithin).logicalOr(x.isNaN().logicalAnd(y.isNaN()).logicalAnd(equalNan));
});

const tolerance = kind((value, op, name) => (isStandIn(value) ? value : nonnegative.parse(value, op, name)));

/** True where |input - other| <= atol + rtol * |other|, with `rtol` 1e-5 and `atol` 1e-8 by default. */
export const isclose: (
  input: Operand,
  other: Operand,
  ...rest: Optional<number, { rtol?: number; atol?: number; equalNan?: boolean }>
) => Tensor = define(
  'isclose',
  binaryOperands,
  [tolerance('rtol', 1e-5), tolerance('atol', 1e-8), flag('equalNan', false)],
  closeness,
);

/** `input` where the bool `condition` is true, else `other`. As a method: `input.where(condition, other)`. */
export const where: (condition: Tensor | boolean, input: Operand, other: Operand) => Tensor = define(
  'where',
  [traceableOperand('condition'), ...binaryOperands],
  [],
  (...operands) => applyRow('where', 'where', operands),
);

/** `input`, with `value` wherever the bool `mask` is true. */
export const maskedFill: (input: Tensor, mask: Tensor | boolean, value: Operand) => Tensor = define(
  'maskedFill',
  [traceableInput, traceableOperand('mask'), traceableOperand('value')],
  [],
  (...operands) => applyRow('maskedFill', 'maskedFill', operands),
);

// A missing bound becomes one that never binds. An infinity would turn integers into floats; plain `maximum` would
// halve the gradient at a tie.
const clampBelow = composite('clamp', (input, min) =>
  applyRow('clamp', 'clamp', [input, min, applyRow('clamp', 'maximum', [input, min])]),
);

type Bound = Operand | null;
type Bounds = { min?: Bound; max?: Bound };

/** Limits the elements to the range from `min` to `max`. One of them may be `null` or left out. */
export const clamp: (
  input: Tensor,
  ...rest: [min: Bound | undefined, max?: Bound] | Optional<Bound, Bounds>
) => Tensor = define(
  'clamp',
  [traceableInput],
  [traceableOperand('min'), traceableOperand('max')],
  (input, min, max) => {
    const op = 'clamp';
    if ((min ?? max) === undefined) throw new ArgumentError(`${op}: min and max are both missing`);
    const takesInfinity = isFloat(op, input);
    if (max === undefined && !takesInfinity) return clampBelow(input, min!);
    return applyRow(op, op, [input, min ?? (takesInfinity ? -Infinity : input), max ?? Infinity]);
  },
  2,
);
