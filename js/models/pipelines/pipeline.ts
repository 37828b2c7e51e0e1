import { ArgumentError, DeletedError } from '../../index.js';
import { choice } from '../../support/kinds.js';
import { keysOf } from '../../support/values.js';
import { Model } from '../model.js';
import { checkModelOptions, type ModelOptions, type ModelSource } from '../options.js';
import { TASKS, type Tasks } from './table.js';
import type { Task } from './task.js';

/** The name of a task. */
export type TaskName = keyof Tasks;

/** What a pipeline has besides being a function. */
export interface PipelineParts<Kind> {
  /** The model that it runs. */
  readonly model: Kind;
  /** That model's tokenizer, if it has one. */
  readonly tokenizer: Kind extends { tokenizer: infer Tokenizer } ? Tokenizer : undefined;
  /** Deletes the model, unless that was only lent to it. Twice is harmless. */
  delete(): void;
  /** Whether `delete` has been called. */
  isDeleted(): boolean;
  /** The same as `delete`, for `using`. */
  [Symbol.dispose](): void;
}

/** An async function that does one task. */
export type Pipeline<Name extends TaskName> = Tasks[Name]['call'] & PipelineParts<Tasks[Name]['model']>;

type AnyCall = (...args: unknown[]) => Promise<unknown>;

function assemble(op: string, call: AnyCall, model: Model, isOwn: boolean): AnyCall {
  let isDeleted = false;
  const release = () => {
    if (isOwn) model.delete();
    isDeleted = true;
  };
  const run: AnyCall = async (...args) => {
    if (isDeleted) throw new DeletedError(`${op}: the pipeline has been deleted`);
    if (model.isDeleted()) throw new DeletedError(`${op}: the model has been deleted`);
    return call(...args);
  };
  const { tokenizer } = model as { tokenizer?: unknown };
  return Object.assign(run, {
    model,
    tokenizer,
    delete: release,
    isDeleted: () => isDeleted,
    [Symbol.dispose]: release,
  });
}

/**
 * Loads a model for a task, and gives a function that does it. The caller deletes that. A model that is already loaded
 * is only borrowed.
 *
 * @example
 * const classify = await pipeline('text-classification', 'distilbert/distilbert-base-uncased-finetuned-sst-2-english');
 * await classify('A fine film.'); // [{ label: 'POSITIVE', score: 0.99 }]
 */
export async function pipeline<Name extends TaskName>(
  task: Name,
  source: ModelSource | Tasks[Name]['model'],
  options: ModelOptions = {},
  ...surplus: never[]
): Promise<Pipeline<Name>> {
  choice(...keysOf(TASKS)).parse(task, 'pipeline', 'task');
  // The model's own `load` refuses those that it has no use for.
  checkModelOptions('pipeline', options, surplus, ['labels', 'head']);
  const { load, bind } = TASKS[task] as unknown as Task<Model, AnyCall>;
  const isOwn = !(source instanceof Model);
  if (!isOwn) {
    const [ignored] = keysOf(options).filter((key) => options[key] !== undefined && !/^(signal|onProgress)$/.test(key));
    if (ignored) throw new ArgumentError(`pipeline: ${ignored} is an option of loading, and this model is loaded`);
    if (source.isDeleted()) throw new DeletedError('pipeline: the model has been deleted');
    options.signal?.throwIfAborted();
  }
  const model = isOwn ? await load(source as ModelSource, options) : source;
  try {
    return assemble(task, bind(task, model), model, isOwn) as unknown as Pipeline<Name>;
  } catch (error) {
    if (isOwn) model.delete();
    throw error;
  }
}
