// Arithmetic, comparisons, logic and casts.
import { type DType, DTypeError, F, fuse, Tensor } from '../../index.js';
import { asTensor, Host } from '../values.js';
import { wrapAxis } from './axes.js';
import { asExactFloat, isFloat, typedLike } from './dtypes.js';
import { choice, dtype, flag, int, operator, type Operators, real, required, unused } from './operator.js';

type Compute = (...values: number[]) => number | boolean;
type Binary = (a: Tensor, b: Tensor) => Tensor;

/** A value as `type` holds it. An integer that overflows is left to `Host.isExact`. */
function held(value: number | boolean, type: DType): number {
  if (type === 'bool') return Number(value !== 0 && value !== false);
  // Adding 0 turns -0 into 0.
  return type === 'float32' ? Math.fround(Number(value)) : Math.trunc(Number(value)) + 0;
}

/** `compute` at each place of the broadcast operands. The result has the type of the last, unless `type` is given. */
function mapped(operands: Host[], compute: Compute, type = operands.at(-1)!.dtype): Host | undefined {
  const { shape, values } =
    operands.find((each) => each.values.length !== 1) ?? operands.find((each) => each.shape.length > 0) ?? operands[0];
  if (operands.some((each) => each.values.length !== 1 && each.values.length !== values.length)) return undefined;
  const at = (place: number) => operands.map((each) => each.values[place % each.values.length]);
  return new Host(
    type,
    shape,
    values.map((_, place) => held(compute(...at(place)), type)),
  );
}

const hosted = (compute?: Compute, type?: DType) => compute && ((inputs: Host[]) => mapped(inputs, compute, type));

export const unary = (run: (x: Tensor) => Tensor, compute?: Compute) =>
  operator({ since: 1, inputs: ['tensor'], run: ([x]) => run(x), onHost: hosted(compute) });

/** Before opset 7, the second operand may start at an `axis` of the first. */
function placed(a: Tensor, b: Tensor, { axis, broadcast }: { axis?: number; broadcast: boolean }): Tensor {
  if (!broadcast || axis === undefined || b.size === 1) return b;
  return b.reshape([...b.shape, ...a.shape.slice(wrapAxis(axis, a.ndim) + b.ndim).fill(1)]);
}

const withAxis = (run: Binary) =>
  operator({
    since: 1,
    inputs: ['tensor', 'tensor'],
    attributes: { axis: int(), broadcast: flag(false) },
    run: ([a, b], attributes) => run(a, placed(a, b, attributes)),
  });

const binary = (run: Binary, compute?: Compute, type?: DType) => [
  withAxis(run),
  operator({ since: 7, inputs: ['tensor', 'tensor'], run: ([a, b]) => run(a, b), onHost: hosted(compute, type) }),
];

const variadic = (run: Binary, compute?: Compute) =>
  operator({
    since: 1,
    inputs: ['tensor'],
    rest: 'tensor',
    run: (inputs) => inputs.reduce((a, b) => run(a, b)),
    onHost: hosted(compute),
  });

function power(x: Tensor, exponent: Tensor | Host): Tensor {
  const isNumber = exponent instanceof Host && exponent.values.length === 1 && exponent.shape.length <= x.ndim;
  if (isNumber && isFloat(x)) return exponent.values[0] === 2 ? x.square() : x.pow(exponent.values[0]);
  return typedLike((isFloat(exponent) ? asExactFloat(x) : x).pow(asTensor(exponent)), x);
}

const MOST_FLOAT32 = 3.4028234663852886e38;
const MOST_FINITE: Partial<Record<DType, number>> = {
  float16: 65504,
  bfloat16: 3.3895313892515355e38,
  float32: MOST_FLOAT32,
  float64: Number.MAX_VALUE,
};

/** A bound that is left out is that of the type, so no infinity passes. */
function clip(x: Tensor, min?: Tensor | number, max?: Tensor | number): Tensor {
  const most = MOST_FINITE[x.dtype];
  return (min ?? max ?? most) === undefined ? x : x.clamp(min ?? (most && -most), max ?? most);
}

function cast(x: Tensor, type: DType): Tensor {
  if (type !== 'int4' && type !== 'uint4') return x.to(type);
  const offset = type === 'int4' ? 8 : 0;
  return (isFloat(x) ? x.round() : x).to('int8').add(offset).bitwiseAnd(15).sub(offset).to(type);
}

const castOnHost = (x: Host, type: DType) =>
  ['int64', 'int32', 'bool', 'float32'].includes(type) ? mapped([x], (value) => value, type) : undefined;

/** These concern only 8-bit floats. */
const FLOAT8_SETTINGS = { saturate: unused, round_mode: unused };

function bitCast(x: Tensor, type: DType): Tensor {
  const bytesOfEight = (each: DType) => Tensor.zeros([8], each).nbytes;
  if (bytesOfEight(type) !== bytesOfEight(x.dtype)) throw new DTypeError(`${x.dtype} and ${type} differ in width`);
  return Tensor.fromByteArray(x.toByteArray(), { dtype: type, shape: x.shape });
}

const signOrNaN = fuse((x) => x.where(x.isNaN(), x.sign()));

export const ELEMENTWISE: Operators = {
  Abs: unary(F.abs, Math.abs),
  Neg: unary(F.neg, (x) => -x),
  Sign: unary((x) => (isFloat(x) ? signOrNaN(x) : x.sign())),
  Floor: unary(F.floor, Math.floor),
  Ceil: unary(F.ceil, Math.ceil),
  Round: unary(F.round),
  Sqrt: unary(F.sqrt, Math.sqrt),
  Reciprocal: unary(F.reciprocal, (x) => 1 / x),
  Exp: unary(F.exp),
  Log: unary(F.log),
  Erf: unary((x) => typedLike(x.erf(), x)),
  Sin: unary(F.sin),
  Cos: unary(F.cos),
  Tan: unary(F.tan),
  Asin: unary(F.asin),
  Acos: unary(F.acos),
  Atan: unary(F.atan),
  Sinh: unary(F.sinh),
  Cosh: unary(F.cosh),
  Tanh: unary(F.tanh),
  Asinh: unary(F.asinh),
  Acosh: unary(F.acosh),
  Atanh: unary(F.atanh),
  Not: unary(F.logicalNot, (x) => !x),
  BitwiseNot: unary(F.bitwiseNot),
  IsNaN: unary(F.isNaN),
  IsInf: operator({
    since: 10,
    inputs: ['tensor'],
    attributes: { detect_negative: flag(true), detect_positive: flag(true) },
    run([x], { detect_negative: negative, detect_positive: positive }) {
      if (negative !== positive) return x.eq(negative ? -Infinity : Infinity);
      return negative ? x.isInf() : Tensor.zeros(x.shape, 'bool');
    },
  }),

  Add: binary(F.add, (a, b) => a + b),
  Sub: binary(F.sub, (a, b) => a - b),
  Mul: binary(F.mul, (a, b) => a * b),
  Div: binary(
    (a, b) => (isFloat(a) ? a.div(b) : a.div(b, 'trunc')),
    (a, b) => a / b,
  ),
  Pow: [withAxis(power), operator({ since: 7, inputs: ['tensor', 'shaped'], run: ([x, y]) => power(x, y) })],
  Mod: operator({
    since: 10,
    inputs: ['tensor', 'tensor'],
    attributes: { fmod: flag(false) },
    run: ([a, b], { fmod }) => (fmod ? a.fmod(b) : a.remainder(b)),
    onHost: (inputs, { fmod }) => mapped(inputs, (a, b) => (!fmod && (a % b) * b < 0 ? (a % b) + b : a % b)),
  }),
  Equal: binary(F.eq, (a, b) => a === b, 'bool'),
  Less: binary(F.lt, (a, b) => a < b, 'bool'),
  LessOrEqual: binary(F.le, (a, b) => a <= b, 'bool'),
  Greater: binary(F.gt, (a, b) => a > b, 'bool'),
  GreaterOrEqual: binary(F.ge, (a, b) => a >= b, 'bool'),
  And: binary(F.logicalAnd, (a, b) => a && b),
  Or: binary(F.logicalOr, (a, b) => a || b),
  Xor: binary(F.logicalXor, (a, b) => a !== b),
  BitwiseAnd: binary(F.bitwiseAnd),
  BitwiseOr: binary(F.bitwiseOr),
  BitwiseXor: binary(F.bitwiseXor),
  BitShift: operator({
    since: 11,
    inputs: ['tensor', 'tensor'],
    attributes: { direction: required(choice('LEFT', 'RIGHT')) },
    run: ([x, by], { direction }) => (direction === 'LEFT' ? x.bitwiseLeftShift(by) : x.bitwiseRightShift(by)),
  }),

  Max: variadic(F.maximum, Math.max),
  Min: variadic(F.minimum, Math.min),
  Sum: variadic(F.add),
  Mean: operator({
    since: 1,
    inputs: ['tensor'],
    rest: 'tensor',
    run: (inputs) =>
      typedLike(
        inputs
          .map(asExactFloat)
          .reduce((a, b) => a.add(b))
          .div(inputs.length),
        inputs[0],
      ),
  }),
  Where: operator({
    since: 9,
    inputs: ['tensor', 'tensor', 'tensor'],
    run: ([condition, a, b]) => F.where(condition, a, b),
    onHost: hosted((condition, a, b) => (condition ? a : b)),
  }),
  Clip: [
    operator({
      since: 1,
      inputs: ['tensor'],
      attributes: { min: real(), max: real() },
      run: ([x], { min, max }) => clip(x, min, max),
    }),
    operator({
      since: 11,
      inputs: ['tensor', 'tensor?', 'tensor?'],
      run: ([x, min, max]) => clip(x, min, max),
      onHost: hosted((x, min = -MOST_FLOAT32, max = MOST_FLOAT32) => Math.min(Math.max(x, min), max)),
    }),
  ],

  Cast: operator({
    since: 6,
    inputs: ['tensor'],
    attributes: { to: required(dtype()), ...FLOAT8_SETTINGS },
    run: ([x], { to }) => cast(x, to),
    onHost: ([x], { to }) => castOnHost(x, to),
  }),
  CastLike: operator({
    since: 15,
    inputs: ['tensor', 'shaped'],
    attributes: FLOAT8_SETTINGS,
    run: ([x, like]) => cast(x, like.dtype),
    onHost: ([x, like]) => castOnHost(x, like.dtype),
  }),
  BitCast: operator({
    since: 26,
    inputs: ['tensor'],
    attributes: { to: required(dtype()) },
    run: ([x], { to }) => bitCast(x, to),
  }),
};
