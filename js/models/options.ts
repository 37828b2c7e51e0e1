import { ArgumentError, InitError, isReady } from '../index.js';
import { HUB_OPTIONS, type HubOptions } from '../support/hub/options.js';
import { choice, flag, guarded, optionsOf, parseOptions } from '../support/kinds.js';
import { isArrayOf, isString, tagOf } from '../support/values.js';

/**
 * Where a model comes from. A string is a path if it is absolute or starts with `.` (in a browser, against the page's
 * URL), a URL if it has a scheme, and else a Hugging Face id, which may go on to a folder or a .gguf file in the
 * repository. A Blob is a GGUF file.
 */
export type ModelSource = string | URL | Blob;

/** What an encoder's head is for, by the name of the task. */
export type HeadKind = 'text-classification' | 'token-classification' | 'question-answering' | 'fill-mask';

/** Options of every model's `load`. */
export interface ModelOptions extends HubOptions {
  /**
   * How to hold the matrices. By default they stay as the file has them. `'q4'` is a mix of formats, chosen for
   * quality, that is no larger than llama.cpp's Q4_K_M.
   */
  weights?: 'float32' | 'q8_0' | 'q4_0' | 'q4';
  /** Gives a `Bert` or a `ViT` a fresh head with these classes, in place of any that is stored. */
  labels?: readonly string[];
  /** Loads a `Bert` with its stored head of this kind. With `labels`, the kind of the fresh one. */
  head?: HeadKind;
  /** Gives the model a `module` whose parameters can train, and has `forward` and `logits` record gradients. */
  trainable?: boolean;
  /** A LoRA adapter as PEFT saves it: a folder, by path, URL or Hugging Face id. */
  adapter?: string | URL;
}

const MODEL_OPTIONS = optionsOf<ModelOptions>({
  weights: choice('float32', 'q8_0', 'q4_0', 'q4'),
  labels: guarded(
    'an array of different strings, at least one',
    (value) => isArrayOf(value, isString) && value.length > 0 && new Set(value).size === value.length,
  ),
  head: choice('text-classification', 'token-classification', 'question-answering', 'fill-mask'),
  trainable: flag,
  adapter: guarded('a path, a URL or a Hugging Face id', (value) => isString(value) || tagOf(value) === 'URL'),
  ...HUB_OPTIONS,
});

/** @internal Of the options about heads, those that the model `takes` pass, and the others are refused. */
export function checkModelOptions(
  op: string,
  options: ModelOptions,
  surplus: unknown[],
  takes: readonly ('labels' | 'head')[] = [],
): void {
  parseOptions(op, MODEL_OPTIONS, options, surplus);
  const unused = (['labels', 'head'] as const).find((key) => options[key] !== undefined && !takes.includes(key));
  if (unused) throw new ArgumentError(`${op}: this kind of model has no use for options.${unused}`);
  if (!isReady()) throw new InitError(`${op}: call \`await ready()\` first`);
}
