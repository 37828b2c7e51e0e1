import { guarded, integer } from '../runtime/parameters.js';
import { scope } from '../runtime/scope.js';
import { define } from '../runtime/signature.js';
import type { Optional } from '../runtime/signature.js';
import type { Operand } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';
import { applyRow, composite, traceableInput, traceableNumber, unary, withShortcut } from './elementwise.js';
import { isStandIn } from './trace.js';
import type { Row } from './trace.js';

type Unary = (input: Tensor) => Tensor;

/** The absolute value. */
export const abs: Unary = unary('abs');
/** The negative. */
export const neg: Unary = unary('neg');
/** -1, 0 or 1, by the sign. NaN gives 0. */
export const sign: Unary = unary('sign');
/** The square root. */
export const sqrt: Unary = unary('sqrt');
/** 1 / sqrt(input). */
export const rsqrt: Unary = unary('rsqrt');
/** input * input. */
export const square: Unary = unary('square');
/** 1 / input. */
export const reciprocal: Unary = unary('reciprocal');
/** e to the power `input`. */
export const exp: Unary = unary('exp');
/** exp(input) - 1, accurate near 0. */
export const expm1: Unary = unary('expm1');
/** The natural logarithm. */
export const log: Unary = unary('log');
/** log(1 + input), accurate near 0. */
export const log1p: Unary = unary('log1p');
/** The logarithm to base 2. */
export const log2: Unary = unary('log2');
/** The logarithm to base 10. */
export const log10: Unary = unary('log10');
/** The sine, of radians. */
export const sin: Unary = unary('sin');
/** The cosine, of radians. */
export const cos: Unary = unary('cos');
/** The tangent, of radians. */
export const tan: Unary = unary('tan');
/** The inverse sine, in radians. */
export const asin: Unary = unary('asin');
/** The inverse cosine, in radians. */
export const acos: Unary = unary('acos');
/** The inverse tangent, in radians. */
export const atan: Unary = unary('atan');
/** The hyperbolic sine. */
export const sinh: Unary = unary('sinh');
/** The hyperbolic cosine. */
export const cosh: Unary = unary('cosh');
/** The hyperbolic tangent. */
export const tanh: Unary = unary('tanh');
/** The inverse hyperbolic sine. */
export const asinh: Unary = unary('asinh');
/** The inverse hyperbolic cosine. */
export const acosh: Unary = unary('acosh');
/** The inverse hyperbolic tangent. */
export const atanh: Unary = unary('atanh');
/** The error function. */
export const erf: Unary = unary('erf');
/** 1 - erf(input), accurate far from 0. */
export const erfc: Unary = unary('erfc');
/** The logarithm of the size of the gamma function. */
export const lgamma: Unary = unary('lgamma');
/** Rounds down. */
export const floor: Unary = unary('floor');
/** Rounds up. */
export const ceil: Unary = unary('ceil');
/** Rounds towards zero. */
export const trunc: Unary = unary('trunc');
/** True where an element is NaN. */
export const isNaN: Unary = unary('isNaN');
/** True where an element is an infinity of either sign. */
export const isInf: Unary = unary('isInf');
/** True where an element is neither NaN nor an infinity. */
export const isFinite: Unary = unary('isFinite');
/** True where an element is zero. */
export const logicalNot: Unary = unary('logicalNot');
/** Flips each bit of an integer, or a bool. */
export const bitwiseNot: Unary = unary('bitwiseNot');

/** Inside `fuse` no dtype is known, so the casts are made of ops that promote. */
function scaledRounding(there: Row, back: Row) {
  const apply = (row: Row, ...operands: Operand[]) => applyRow('round', row, operands);
  return composite('round', (input, factor) => {
    // Beside a float32 operand a half widens, so that scaling cannot overflow it; a float64 stays.
    const wide = apply('where', true, input, applyRow('round', 'sign', [input], true));
    const rounded = apply(back, apply('round', apply(there, wide, factor)), factor);
    // `prelu` refuses all but floats, and `maskedFill` gives the dtype of its first operand.
    return apply('maskedFill', apply('prelu', input, 1), true, rounded);
  });
}

const roundAfterPoint = scaledRounding('mul', 'div');
const roundBeforePoint = scaledRounding('div', 'mul');

/** Rounds to the nearest integer, or to `decimals` places; ties go to even. */
export const round: (input: Tensor, ...rest: Optional<number, { decimals?: number }>) => Tensor = withShortcut(
  'round',
  'round',
  1,
  define('round', [traceableInput], [integer('decimals', 0)], (input, decimals) => {
    if (decimals === 0) return applyRow('round', 'round', [input]);
    return (decimals > 0 ? roundAfterPoint : roundBeforePoint)(input, 10 ** Math.abs(decimals));
  }),
);

const anyNumber = guarded<Operand>('a number', (value) => typeof value === 'number' || isStandIn(value));

const replaceAll = composite('nanToNum', (input, nan, posinf, neginf) =>
  applyRow('nanToNum', 'replaceNaN', [applyRow('nanToNum', 'replaceInf', [input, posinf, neginf]), nan]),
);

/**
 * To `replaceInf`, an infinite limit stands for the dtype's extreme finite value. So a limit that is, or inside `fuse`
 * may be, a real infinity is put in afterwards.
 */
function withLimit(result: Tensor, input: Tensor, infinity: number, limit: Operand | undefined): Tensor {
  if (limit === undefined || Number.isFinite(limit)) return result;
  const apply = (row: Row, ...operands: Operand[]) => applyRow('nanToNum', row, operands);
  // As a plain number, an infinity would be refused beside integers.
  return apply('maskedFill', result, apply('eq', input, infinity), apply('where', true, limit, result));
}

/** Replaces NaN by `nan` (0), and the infinities by `posinf` and `neginf` (the dtype's extreme finite values). */
export const nanToNum: (
  input: Tensor,
  ...rest: Optional<number, { nan?: number; posinf?: number; neginf?: number }>
) => Tensor = define(
  'nanToNum',
  [traceableInput],
  [anyNumber('nan', 0), traceableNumber('posinf'), traceableNumber('neginf')],
  (input, nan, posinf, neginf) =>
    scope(() => {
      const finite = replaceAll(input, nan, posinf ?? Infinity, neginf ?? -Infinity);
      return withLimit(withLimit(finite, input, Infinity, posinf), input, -Infinity, neginf);
    }),
);
