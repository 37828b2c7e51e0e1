// An adapter may bring a head that the model's own files know nothing of.
import { isArrayOf, isString, keysOf } from '../../support/values.js';
import { type Config, parseJson } from '../config.js';
import type { Repository } from '../hub/repository.js';
import { labelSettings, storedLabels } from '../labels.js';
import type { ModelOptions } from '../options.js';
import { ADAPTER_CONFIG, ADAPTER_WEIGHTS, PICKLE_ADVICE } from './adapter.js';

/** By PEFT's `task_type`: the option `head`, and how the name of transformers' class ends. */
export const TASK_TYPES = {
  SEQ_CLS: ['text-classification', 'SequenceClassification'],
  TOKEN_CLS: ['token-classification', 'TokenClassification'],
  QUESTION_ANS: ['question-answering', 'QuestionAnswering'],
  CAUSAL_LM: [undefined, 'CausalLM'],
} as const;

const LAST_LAYER = /\.(classifier(\.out_proj)?|qa_outputs)\.(modules_to_save\.(default\.)?)?weight$/;

type Asked = Pick<ModelOptions, 'head' | 'labels'>;

/**
 * If the adapter has a head, this makes `config` describe it as a stored one, and gives the options that load it.
 * Then `labels` only names its classes.
 */
export async function withAdapterHead(model: Repository, config: Config, asked: Asked): Promise<Asked> {
  const repository = await model.adapter();
  if (!repository) return asked;
  const { task_type: type } = (await repository.config(ADAPTER_CONFIG, { required: true })).values;
  const { entries, metadata } = await repository.inspect(ADAPTER_WEIGHTS, PICKLE_ADVICE);
  const length = entries.find(({ name }) => LAST_LAYER.test(name))?.shape[0];
  if (!length) return asked;
  const [head, ending] = keysOf(TASK_TYPES).includes(type as never) ? TASK_TYPES[type as 'SEQ_CLS'] : [];
  const own = storedLabels(config);
  // PEFT does not save the names of the classes, but saveAdapter does.
  const saved = parseJson(`${model.op}: ${ADAPTER_WEIGHTS}: labels`, String(metadata.labels ?? null));
  const known = asked.labels ?? (isArrayOf(saved, isString) ? saved : own.length === length && own);
  const labels = known || Array.from({ length }, (_, id) => `LABEL_${id}`);
  if (String(labels) !== String(own)) Object.assign(config.values, labelSettings(labels));
  config.values.architectures = ending && [`For${ending}`];
  return { head: asked.head ?? head ?? 'text-classification' };
}
