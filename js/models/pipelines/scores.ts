// From a classifier's logits to its best labels.
import { scope, type Tensor } from '../../index.js';
import { abortSignal, numberKind, optionsOf } from '../../support/kinds.js';
import { isCount } from '../../support/values.js';
import type { CallOptions } from './task.js';

/** Options of a pipeline that ranks. */
export interface TopOptions extends CallOptions {
  /** How many of the best to give. Infinity gives all. */
  topK?: number;
}

/** A class, and how well it fits. */
export interface LabelScore {
  /** The name of the class. */
  label: string;
  /** Its probability, or for a regression the model's output. */
  score: number;
}

/** @internal */
export const TOP_OPTIONS = /* @__PURE__ */ optionsOf<TopOptions>({
  topK: /* @__PURE__ */ numberKind(
    'a whole number from 1',
    (value) => value > 0 && (isCount(value) || value === Infinity),
  ),
  signal: abortSignal,
});

/** @internal The indices of the `count` highest scores, best first. Equal ones keep their order. */
export const best = (scores: readonly number[], count: number): number[] =>
  [...scores.keys()].sort((a, b) => scores[b] - scores[a]).slice(0, count);

/** @internal The best labels of each row of `logits`, scored as the config's `problem_type` says. */
export function bestLabels(
  { labels, problemType }: { labels?: readonly string[]; problemType?: string },
  logits: Tensor,
  topK: number,
): LabelScore[][] {
  const areApart = problemType === 'multi_label_classification' || logits.shape[1] === 1;
  const rows: number[][] = scope(() =>
    (problemType === 'regression' ? logits : areApart ? logits.sigmoid() : logits.softmax()).toArray(),
  );
  return rows.map((scores) =>
    best(scores, topK).map((id) => ({ label: labels?.[id] ?? `LABEL_${id}`, score: scores[id] })),
  );
}
