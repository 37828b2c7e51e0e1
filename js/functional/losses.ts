import { Reduction as Reductions } from '../runtime/border.js';
import { flag, integer, oneOf, positive, real } from '../runtime/parameters.js';
import type { Optional } from '../runtime/signature.js';
import { indices } from '../tensor/indices.js';
import type { Indices } from '../tensor/indices.js';
import { input, operand, operation, rawOperand, tensor } from '../tensor/operation.js';
import type { Operand } from '../tensor/operation.js';
import { isTensor } from '../tensor/tensor.js';
import type { Tensor } from '../tensor/tensor.js';
import { maximum, sub } from './binary.js';
import {
  composed,
  computable,
  isFloat,
  nonnegative,
  requireProbabilities,
  requireSameDType,
  requireShape,
  widened,
  withGradientOf,
} from './compose.js';
import { composite } from './elementwise.js';

type Reduction = 'none' | 'mean' | 'sum';

/** The option of every loss. */
export interface LossOptions {
  /** How the losses of the items are combined; `'mean'` by default. */
  reduction?: Reduction;
}

/** The options of a loss over classes. */
export interface ClassLossOptions extends LossOptions {
  /** A weight for each class. */
  weight?: Tensor | null;
  /** Items with this target do not count; -100 by default. */
  ignoreIndex?: number;
}

type ClassLoss<Options> = (input: Tensor, target: Indices, ...rest: Optional<Tensor | null, Options>) => Tensor;

const reduction = oneOf(Reductions satisfies Record<Reduction, number>)('reduction', Reductions.mean);
const weight = tensor('weight');
const classOptions = [weight, integer('ignoreIndex', -100), reduction] as const;

/** The cross entropy of logits [batch, classes, ...] with class indices, or with probabilities of the same shape. */
export const crossEntropy: ClassLoss<ClassLossOptions & { labelSmoothing?: number }> = operation(
  'crossEntropy',
  [input, indices('target')],
  [...classOptions, real('labelSmoothing', 0)],
);

/** The negative log likelihood of class indices under log probabilities [batch, classes, ...]. */
export const nllLoss: ClassLoss<ClassLossOptions> = operation('nllLoss', [input, indices('target')], classOptions);

/** The mean squared error. */
export const mseLoss: (input: Operand, target: Operand, ...rest: Optional<Reduction, LossOptions>) => Tensor =
  operation('mseLoss', [operand('input'), operand('target')], [reduction]);

/**
 * The binary cross entropy of sigmoid(input) with targets from 0 to 1, without overflow. `weight` scales each loss, and
 * `posWeight` the part from positive targets.
 */
export const binaryCrossEntropyWithLogits: (
  input: Tensor,
  target: Tensor,
  ...rest: Optional<Tensor | null, LossOptions & { weight?: Tensor | null; posWeight?: Tensor | null }>
) => Tensor = operation(
  'binaryCrossEntropyWithLogits',
  [input, tensor('target')],
  [weight, tensor('posWeight'), reduction],
);

type Reducer = (losses: Tensor, input: Operand) => Tensor;

const REDUCERS: Record<Reduction, Reducer> = {
  none: (losses) => losses,
  mean: (losses) => losses.mean(),
  sum: (losses) => losses.sum(),
};
const reducer = oneOf(REDUCERS)('reduction', REDUCERS.mean);
const pair = [rawOperand('input'), rawOperand('target')] as const;

/** The reduced `loss` of two operands. Halves are computed in float32, and rounded once. */
function pairLoss(x: Operand, target: Operand, reduce: Reducer, loss: (x: Operand, target: Operand) => Tensor): Tensor {
  const [a, b] = [x, target].map((value) => (isTensor(value) ? widened(value) : value));
  const result = reduce(loss(a, b), x);
  const hasHalf = [x, target].some((value) => isTensor(value) && isFloat(value) && value.dtype.endsWith('16'));
  return hasHalf ? result.to(maximum(x, target).dtype) : result;
}

type PairLoss<Extra = unknown> = (
  input: Operand,
  target: Operand,
  ...rest: Optional<Reduction, LossOptions & Extra>
) => Tensor;

const distance = (x: Operand, target: Operand) => sub(x, target).abs();

const huber = composite('huberLoss', (error, limit, negativeLimit, divisor) => {
  const slope = error.clamp(negativeLimit, limit);
  return error.sub(slope.mul(0.5)).mul(slope).div(divisor);
});

const smoothDistance = (limit: number, divisor: number) => (x: Operand, target: Operand) => {
  const error = computable(sub(x, target));
  return limit === 0 ? error.abs() : huber(error, limit, -limit, divisor);
};

/** The mean absolute error. */
export const l1Loss: PairLoss = composed('l1Loss', pair, [reducer], (...args) => pairLoss(...args, distance));

/** error² / (2 * beta) where the error is less than `beta` (1), else |error| - beta / 2. */
export const smoothL1Loss: PairLoss<{ beta?: number }> = composed(
  'smoothL1Loss',
  pair,
  [reducer, nonnegative('beta', 1)],
  (x, target, reduce, beta) => pairLoss(x, target, reduce, smoothDistance(beta, beta)),
);

/** error² / 2 where the error is less than `delta` (1), else delta * (|error| - delta / 2). */
export const huberLoss: PairLoss<{ delta?: number }> = composed(
  'huberLoss',
  pair,
  [reducer, positive('delta', 1)],
  (x, target, reduce, delta) => pairLoss(x, target, reduce, smoothDistance(delta, 1)),
);

const divergence = composite('klDiv', (x, target) =>
  target.maskedFill(target.eq(0), 1).log().mul(target).sub(target.mul(x)),
);
const divergenceOfLogs = composite('klDiv', (x, target) => target.exp().mul(target.sub(x)));
const batchmean: Reducer = (losses, x) => losses.sum().div((x as Tensor).shape[0] ?? 1);

type DivergenceReduction = Reduction | 'batchmean';

/**
 * The Kullback-Leibler divergence of `target` from the log probabilities `input`; with `logTarget`, it holds logarithms
 * too. `'batchmean'` gives the mean divergence of the rows, whereas the default, `'mean'`, divides by all elements.
 */
export const klDiv: (
  input: Tensor,
  target: Tensor,
  ...rest: Optional<DivergenceReduction, { reduction?: DivergenceReduction; logTarget?: boolean }>
) => Tensor = composed(
  'klDiv',
  [input, tensor('target')],
  [oneOf({ ...REDUCERS, batchmean })('reduction', REDUCERS.mean), flag('logTarget')],
  (x, target, reduce, logTarget) =>
    pairLoss(x, target, reduce, () =>
      (logTarget ? divergenceOfLogs : divergence)(computable(x), computable(target, 'target')),
    ),
);

// PyTorch's bounds: on a logarithm, and on the variance that the slope is divided by.
const LEAST_LOG = -100;
const LEAST_VARIANCE = 1e-12;

const surprise = composite('binaryCrossEntropy', (x, target) =>
  target
    .sub(1)
    .mul(x.neg().log1p().maximum(LEAST_LOG))
    .sub(target.mul(x.log().maximum(LEAST_LOG))),
);

/** Near 0 and 1, a parabola stands in for the gradient, which so stays finite. */
function boundedSurprise(x: Tensor, target: Tensor): Tensor {
  if (!x.requiresGrad) return surprise(x, target);
  const fixed = x.detach();
  const isExtreme = fixed.mul(sub(1, fixed)).lt(LEAST_VARIANCE);
  const losses = surprise(fixed.where(isExtreme, x), target);
  const parabola = x
    .sub(target.detach())
    .square()
    .div(2 * LEAST_VARIANCE);
  return withGradientOf(losses, losses.add(parabola.where(isExtreme, 0)));
}

/** The binary cross entropy of probabilities with targets, both from 0 to 1. No loss exceeds 100 times its `weight`. */
export const binaryCrossEntropy: (
  input: Tensor,
  target: Tensor,
  ...rest: Optional<Tensor | null, LossOptions & { weight?: Tensor | null }>
) => Tensor = composed(
  'binaryCrossEntropy',
  [input, tensor('target')],
  [weight, reducer],
  (x, target, weight, reduce) => {
    requireShape(target, 'target', x.shape);
    requireSameDType(x, target, 'target');
    requireProbabilities(x, 'input');
    requireProbabilities(target, 'target');
    const losses = boundedSurprise(computable(x), widened(target));
    return reduce(weight ? losses.mul(weight.expand(x.shape)) : losses, x).to(x.dtype);
  },
);
