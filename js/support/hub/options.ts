import type { IOError } from '../../index.js';
import { abortSignal, callback, guarded, text } from '../kinds.js';
import type { Progress } from '../sources/types.js';
import { isString } from '../values.js';

/** Options of all that loads from the hub. */
export interface HubOptions {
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

/** @internal */
export const HUB_OPTIONS = {
  onProgress: callback,
  onCacheError: callback,
  signal: abortSignal,
  endpoint: guarded<string>('an http or https URL', (value) => isString(value) && /^https?:\/\/./i.test(value)),
  revision: guarded<string>('a string that is not empty', isName),
  token: text,
  cache: guarded<string | false>('a folder, or false', (value) => value === false || isName(value)),
};
