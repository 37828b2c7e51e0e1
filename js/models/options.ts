import { InitError, isReady } from '../index.js';
import { HUB_OPTIONS, type HubOptions } from '../support/hub/options.js';
import { choice, optionsOf, parseOptions } from '../support/kinds.js';

/**
 * Where a model comes from. A string is a path if it is absolute or starts with `.` (in a browser, against the page's
 * URL), a URL if it has a scheme, and else a Hugging Face id, which may go on to a folder or a .gguf file in the
 * repository. A Blob is a GGUF file.
 */
export type ModelSource = string | URL | Blob;

/** Options of every model's `load`. */
export interface ModelOptions extends HubOptions {
  /** How to hold the matrices. By default they stay as the file has them. */
  weights?: 'float32' | 'q8_0' | 'q4_0';
}

const MODEL_OPTIONS = optionsOf<ModelOptions>({ weights: choice('float32', 'q8_0', 'q4_0'), ...HUB_OPTIONS });

export function checkModelOptions(op: string, options: ModelOptions, surplus: unknown[]): void {
  parseOptions(op, MODEL_OPTIONS, options, surplus);
  if (!isReady()) throw new InitError(`${op}: call \`await ready()\` first`);
}
