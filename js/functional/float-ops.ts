// The members of `Ops`: float32 operations on numbers and tensors alike.
import { Elementwise } from '../runtime/border.js';
import { requireQueries } from '../runtime/core.js';
import type { Giving, Takes } from '../runtime/invoke.js';
import { define } from '../runtime/signature.js';
import { DTYPES } from '../tensor/dtype.js';
import { compute, isScalar, rawOperand } from '../tensor/operation.js';
import type { Operand, Scalar } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';
import { applyRow, evaluateRow, traceableOperand } from './elementwise.js';
import { isTracing } from './trace.js';
import type { Row } from './trace.js';

type IsTensor<Args> = { [Place in keyof Args]: Args[Place] extends Tensor ? true : false };
type Result<Args extends Operand[]> = Args extends Scalar[]
  ? number
  : true extends IsTensor<Args>[number]
    ? Tensor
    : number | Tensor;

// One generic signature each: for overloads, an editor would not show the op's comment.
type Unary = <Args extends [x: Operand]>(...args: Args) => Result<Args>;
type Binary = <Args extends [x: Operand, y: Operand]>(...args: Args) => Result<Args>;
type Ternary = <Args extends [x: Operand, y: Operand, z: Operand]>(...args: Args) => Result<Args>;

function inFloat32(name: string, row: Row, parameters: string[]) {
  const op = `Ops.${name}`;
  const required = parameters.map((parameter) => traceableOperand(parameter));
  return define(op, required, [], (...operands) => {
    if (!operands.every(isScalar)) return applyRow(op, row, operands, true);
    if (!isTracing()) requireQueries(op);
    return evaluateRow(row, operands);
  });
}

/** An op's name if that is its row's too, else both. */
type Names = [name: Row] | [name: string, row: Row];

const unary = (...[name, row = name as Row]: Names) => inFloat32(name, row, ['x']) as Unary;
const binary = (...[name, row = name as Row]: Names) => inFloat32(name, row, ['x', 'y']) as Binary;

function reduction<Name extends Giving<'Tensor'>>(
  name: string,
  binding: Name,
  argumentsFor: (x: Tensor) => Takes<Name>,
) {
  const op = `Ops.${name}`;
  return define(op, [rawOperand('x')], [], (x) => {
    if (!isScalar(x)) return compute(op, binding, argumentsFor(x));
    if (!isTracing()) requireQueries(op);
    return Math.fround(Number(x));
  }) as Unary;
}

/** The hyperbolic tangent. */
export const tanh: Unary = unary('tanh');
/** The sine, of radians. */
export const sin: Unary = unary('sin');
/** The cosine, of radians. */
export const cos: Unary = unary('cos');
/** The tangent, of radians. */
export const tan: Unary = unary('tan');
/** The natural logarithm. */
export const log: Unary = unary('log');
/** e to the power x. */
export const exp: Unary = unary('exp');
/** The absolute value. */
export const abs: Unary = unary('abs');
/** The square root. */
export const sqrt: Unary = unary('sqrt');
/** x times x. */
export const sqr: Unary = unary('sqr', 'square');
/** Minus x. */
export const neg: Unary = unary('neg');
/** -1, 0 or 1. NaN and -0 give 0. */
export const sgn: Unary = unary('sgn', 'sign');
/** Rounds down. */
export const floor: Unary = unary('floor');
/** Rounds up. */
export const ceil: Unary = unary('ceil');
/** Rounds to the nearest integer, ties away from zero. `F.round` goes to even. */
export const round: Unary = unary('round', 'roundAway');
/** x + y. */
export const add: Binary = binary('add');
/** x - y. */
export const sub: Binary = binary('sub');
/** x * y. */
export const mul: Binary = binary('mul');
/** x / y. */
export const div: Binary = binary('div');
/** x to the power y. */
export const pow: Binary = binary('pow');
/** y if x < y, else x. So a NaN in x stays, and one in y does not. */
export const max: Binary = binary('max', 'pickMax');
/** x if x < y, else y. So a NaN in y stays, and one in x does not. */
export const min: Binary = binary('min', 'pickMin');
/** Logical not: 1 if x is 0, else 0. `neg` is the minus sign. */
export const negate: Unary = unary('negate', 'logicalNot');
/** 1 if x equals y, else 0. */
export const eq: Binary = binary('eq');
/** 1 if x differs from y, else 0. */
export const neq: Binary = binary('neq', 'ne');
/** 1 if x > y, else 0. */
export const gt: Binary = binary('gt');
/** 1 if x < y, else 0. */
export const lt: Binary = binary('lt');
/** 1 if x >= y, else 0. */
export const geq: Binary = binary('geq', 'ge');
/** 1 if x <= y, else 0. */
export const leq: Binary = binary('leq', 'le');
/** 1 if neither is 0, else 0. */
export const and_: Binary = binary('and_', 'logicalAnd');
/** 0 if both are 0, else 1. */
export const or_: Binary = binary('or_', 'logicalOr');
/** 1 / (1 + exp(-x)), without overflow. */
export const sigmoid: Unary = unary('sigmoid');
/** log(exp(x) + exp(y)), without overflow. */
export const logaddexp: Binary = binary('logaddexp');
/** sgn(x) * y if |x| >= y, else x. */
export const clip: Binary = binary('clip');
/** 0 if |x| >= y, else 1: the slope of `clip`. */
export const bump: Binary = binary('bump');
/** x if x > 0, else 0. NaN gives 0, unlike in `F.relu`. */
export const relu: Unary = unary('relu', 'positive');
/** 1 if x > 0, else 0: the slope of `relu`. */
export const reluBack: Unary = unary('reluBack');
/** x if x > 0, else x * y. */
export const prelu: Binary = binary('prelu');
/** 1 if x > 0, else y: the slope of `prelu`. */
export const preluBack: Binary = binary('preluBack');
/** y if x is not 0, else z. */
export const if_then_else = inFloat32('if_then_else', 'where', ['x', 'y', 'z']) as Ternary;

/** A number itself, or the sum of all of a tensor's elements, with shape []. */
export const sumReduce: Unary = reduction('sumReduce', 'sum', (x) => [x, [], false, DTYPES.float32]);
/** A number itself, or all of a tensor's elements folded by `max`, with shape []. */
export const maxReduce: Unary = reduction('maxReduce', 'foldExtreme', (x) => [Elementwise.pickMax, x]);
/** A number itself, or all of a tensor's elements folded by `min`, with shape []. */
export const minReduce: Unary = reduction('minReduce', 'foldExtreme', (x) => [Elementwise.pickMin, x]);
