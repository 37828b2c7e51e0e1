import { Reduction as Reductions } from '../runtime/border.js';
import { integer, oneOf, real } from '../runtime/parameters.js';
import type { Optional } from '../runtime/signature.js';
import { indices } from '../tensor/indices.js';
import type { Indices } from '../tensor/indices.js';
import { input, operand, operation, tensor } from '../tensor/operation.js';
import type { Operand } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';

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
