import { InitError, type IOError, isReady } from '../index.js';
import type { Progress } from '../io/index.js';
import { abortSignal, callback, choice, guarded, optionsOf, parseOptions, text } from '../support/kinds.js';
import { isString } from '../support/values.js';

/**
 * Where a model comes from. A string is a path if it is absolute or starts with `.` (in a browser, against the page's
 * URL), a URL if it has a scheme, and else a Hugging Face id, which may go on to a folder or a .gguf file in the
 * repository. A Blob is a GGUF file.
 */
export type ModelSource = string | URL | Blob;

/** Options of every model's `load`. */
export interface ModelOptions {
  /** How to hold the matrices. By default they stay as the file has them. */
  weights?: 'float32' | 'q8_0' | 'q4_0';
  /** Called as each file is downloaded, and as the weights are read from disk or from the cache. */
  onProgress?: (progress: Progress) => void;
  /** Stops the loading, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** The hub's address. By default `HF_ENDPOINT`, or else https://huggingface.co. */
  endpoint?: string;
  /** A branch, tag or commit on the hub. 'main' by default. */
  revision?: string;
  /** Sent as a bearer token. For the hub it is `HF_TOKEN` by default. */
  token?: string;
  /** Where downloads are kept: a folder in Node, the name of a cache in a browser. `false` keeps nothing. */
  cache?: string | false;
  /** Called if the model loads, but something cannot be kept for next time, as when a browser's quota is full. */
  onCacheError?: (error: IOError) => void;
}

const isName = (value: unknown) => isString(value) && value !== '';

const MODEL_OPTIONS = optionsOf<ModelOptions>({
  weights: choice('float32', 'q8_0', 'q4_0'),
  onProgress: callback,
  onCacheError: callback,
  signal: abortSignal,
  endpoint: guarded('an http or https URL', (value) => isString(value) && /^https?:\/\/./i.test(value)),
  revision: guarded('a string that is not empty', isName),
  token: text,
  cache: guarded('a folder, or false', (value) => value === false || isName(value)),
});

export function checkModelOptions(op: string, options: ModelOptions, surplus: unknown[]): void {
  parseOptions(op, MODEL_OPTIONS, options, surplus);
  if (!isReady()) throw new InitError(`${op}: call \`await ready()\` first`);
}
