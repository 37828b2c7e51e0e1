import { ShapeError } from '../errors.js';
import { integer, oneOf } from '../runtime/parameters.js';
import { define } from '../runtime/signature.js';
import type { Optional } from '../runtime/signature.js';
import { show } from '../runtime/values.js';
import { dtype } from '../tensor/dtype.js';
import type { DType } from '../tensor/dtype.js';
import { compute, input, isScalar, operation } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';
import { axisOf, composed, computable } from './compose.js';
import {
  applyRow,
  composite,
  traceableInput,
  traceableNumber,
  traceableOperand,
  unary,
  withShortcut,
} from './elementwise.js';

type Unary = (input: Tensor) => Tensor;

/** max(input, 0). NaN stays. */
export const relu: Unary = unary('relu');
/** 1 / (1 + exp(-input)). */
export const sigmoid: Unary = unary('sigmoid');
/** clamp(input / 6 + 1/2, 0, 1). */
export const hardsigmoid: Unary = unary('hardsigmoid');
/** input * hardsigmoid(input). */
export const hardswish: Unary = unary('hardswish');
/** input * sigmoid(input), also called swish. */
export const silu: Unary = unary('silu');
/** input * tanh(softplus(input)). */
export const mish: Unary = unary('mish');
/** log(sigmoid(input)), without underflow. */
export const logsigmoid: Unary = define(
  'logsigmoid',
  [traceableInput],
  [],
  composite('logsigmoid', (x) => x.neg().logaddexp(0).neg()),
);

const gated = composite('glu', (values, gates) => gates.sigmoid().mul(values));

/** The first half of the axis `dim` (the last), times the sigmoid of the second. */
export const glu: (input: Tensor, ...rest: Optional<number, { dim?: number }>) => Tensor = composed(
  'glu',
  [input],
  [integer('dim', -1)],
  (x, dim) => {
    if (x.shape[axisOf(x, dim)] % 2 !== 0) throw new ShapeError(`dim ${dim} of ${show(x.shape)} has no two halves`);
    return gated(...computable(x).chunk(2, dim)).to(x.dtype);
  },
);

type Approximation = 'none' | 'tanh' | 'quick' | 'fast';
const GELU_ROWS = { none: 'gelu', tanh: 'geluTanh', quick: 'geluQuick', fast: 'geluFast' } as const;

/**
 * input * Φ(input), where Φ is the normal distribution function. `approximate` is `'none'` (exact, the default),
 * `'tanh'` (as in PyTorch), `'fast'` (the same formula, rearranged) or `'quick'` (input * sigmoid(1.702 * input)).
 */
export const gelu: (input: Tensor, ...rest: Optional<Approximation, { approximate?: Approximation }>) => Tensor =
  withShortcut(
    'gelu',
    'gelu',
    1,
    define('gelu', [traceableInput], [oneOf(GELU_ROWS)('approximate', 'gelu')], (x, row) => applyRow('gelu', row, [x])),
  );

/** `input` where it is positive, else input * negativeSlope (0.01). */
export const leakyRelu: (input: Tensor, ...rest: Optional<number, { negativeSlope?: number }>) => Tensor = define(
  'leakyRelu',
  [traceableInput],
  [traceableNumber('negativeSlope', 0.01)],
  (...operands) => applyRow('leakyRelu', 'prelu', operands),
);

/** `input` where it is positive, else input * weight. `weight` has one slope, or one for each entry of axis 1. */
export const prelu: (input: Tensor, weight: Tensor | number) => Tensor = define(
  'prelu',
  [traceableInput, traceableOperand('weight')],
  [],
  (x, weight) => (isScalar(weight) ? applyRow('prelu', 'prelu', [x, weight]) : compute('prelu', 'prelu', [x, weight])),
);

/** `input` where it is positive, else alpha * (exp(input) - 1), where `alpha` is 1 by default. */
export const elu: (input: Tensor, ...rest: Optional<number, { alpha?: number }>) => Tensor = define(
  'elu',
  [traceableInput],
  [traceableNumber('alpha', 1)],
  (...operands) => applyRow('elu', 'elu', operands),
);

/** log(1 + exp(beta * input)) / beta, with `beta` 1; `input` itself where beta * input exceeds `threshold` (20). */
export const softplus: (input: Tensor, ...rest: Optional<number, { beta?: number; threshold?: number }>) => Tensor =
  define('softplus', [traceableInput], [traceableNumber('beta', 1), traceableNumber('threshold', 20)], (...operands) =>
    applyRow('softplus', 'softplus', operands),
  );

/** The options of `softmax` and `logSoftmax`. */
export interface SoftmaxOptions {
  /** The axis along which the results sum to 1; by default the last. */
  dim?: number;
  /** Casts the input first. */
  dtype?: DType;
}

type Softmax = (input: Tensor, ...rest: Optional<number, SoftmaxOptions>) => Tensor;
const softmaxOptions = [integer('dim', -1), dtype('dtype')] as const;

/** exp(input), scaled to sum to 1 along `dim` (the last axis). Large inputs do not overflow. */
export const softmax: Softmax = operation('softmax', [input], softmaxOptions);

/** The logarithm of `softmax`, without its underflow. */
export const logSoftmax: Softmax = operation('logSoftmax', [input], softmaxOptions);
