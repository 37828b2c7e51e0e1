// What a config.json says of a classifier's classes.
import { choice } from '../support/kinds.js';
import { isString } from '../support/values.js';
import type { Config } from './config.js';

/** The names of a stored head's classes. Where the config has none, they are made up as in transformers. */
export function storedLabels(config: Config): string[] {
  const entries = Object.entries(config.section('id2label').values);
  const length = entries.length || config.count('num_labels', config.count('_num_labels', 2));
  if (entries.length === 0) return Array.from({ length }, (_, id) => `LABEL_${id}`);
  const names = new Map(entries.map(([id, name]) => [Number(id), name]));
  return Array.from({ length }, (_, id) => {
    const name = names.get(id);
    if (isString(name) || typeof name === 'number' || typeof name === 'boolean') return String(name);
    throw config.unsupported('id2label', `it must name each class from 0 to ${length - 1}, and lacks ${id}`);
  });
}

/** How a stored head's logits are meant to be read, if the config says. */
export const storedProblem = (config: Config): string | undefined =>
  config.get(
    'problem_type',
    choice('regression', 'single_label_classification', 'multi_label_classification'),
    undefined,
  );

/** What a fresh head changes in a config.json. A key whose value is undefined goes. */
export const labelSettings = (labels: readonly string[]): Record<string, unknown> => ({
  id2label: { ...labels },
  label2id: Object.fromEntries(labels.map((label, id) => [label, id])),
  num_labels: undefined,
  _num_labels: undefined,
  problem_type: undefined,
});
