// Losses of classifiers.
import { F, type Tensor } from '../../index.js';
import { type Attributes, choice, int, operator, type Operators } from './operator.js';

const LOSS = { ignore_index: int(), reduction: choice('mean', 'sum', 'none') };

const negativeLikelihood = (
  logProbabilities: Tensor,
  target: Tensor,
  weight: Tensor | undefined,
  { ignore_index, reduction }: Attributes<typeof LOSS>,
) => F.nllLoss(logProbabilities, target, { weight, ignoreIndex: ignore_index, reduction });

export const LOSSES: Operators = {
  NegativeLogLikelihoodLoss: operator({
    since: 12,
    inputs: ['tensor', 'tensor', 'tensor?'],
    attributes: LOSS,
    run: ([x, target, weight], attributes) => negativeLikelihood(x, target, weight, attributes),
  }),
  SoftmaxCrossEntropyLoss: operator({
    since: 12,
    inputs: ['tensor', 'tensor', 'tensor?'],
    attributes: LOSS,
    run([scores, target, weight], attributes) {
      const logProbabilities = F.logSoftmax(scores, { dim: 1 });
      return [negativeLikelihood(logProbabilities, target, weight, attributes), logProbabilities];
    },
  }),
};
