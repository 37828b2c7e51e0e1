import type { Tensor } from '../../index.js';
import {
  abortSignal,
  callback,
  choice,
  count,
  fraction,
  guarded,
  numberKind,
  optionsOf,
  parseOptions,
} from '../../support/kinds.js';
import { isArrayOf, isCount, isString } from '../../support/values.js';
import { POSITIVE, SHARE } from '../kinds.js';

/** Options of `generate`, and of a chat's `send`. */
export interface GenerateOptions {
  /** The most tokens to add. By default only the end token and the model's context limit it. */
  maxTokens?: number;
  /**
   * 0 always takes the likeliest token. By default the model's generation_config.json decides; where that does not ask
   * for sampling, it is 1 if `topK`, `topP`, `minP` or `seed` is given, and else 0.
   */
  temperature?: number;
  /** Samples from only this many of the likeliest tokens. Where the model's config samples, its own or 50. */
  topK?: number;
  /** Samples from the fewest tokens whose probabilities add up to this. */
  topP?: number;
  /** Samples only from the tokens that are at least this share as likely as the likeliest. */
  minP?: number;
  /**
   * Above 1, makes the tokens of the prompt and of the text so far less likely. By default the model's
   * generation_config.json decides, and else it is 1.
   */
  repetitionPenalty?: number;
  /** The text ends just before the first of these, wherever the borders of its tokens fall. */
  stop?: string | readonly string[];
  /**
   * Changes the logits, of [vocabulary], before each token is chosen. `ids` are the tokens so far, prompt included. It
   * runs in a scope, and may write to `logits` and return them.
   */
  processLogits?: (logits: Tensor, ids: readonly number[]) => Tensor;
  /** There is no beam search. 1 lets a model whose files ask for it write without. */
  numBeams?: 1;
  /** The same seed gives the same text. */
  seed?: number;
  /** Stops generation, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

const isStop = (value: unknown): value is string => isString(value) && value !== '';

/** @internal */
export const STOPS = guarded<string | string[]>(
  'a string that is not empty, or an array of them',
  (value) => isStop(value) || isArrayOf(value, isStop),
);
/** @internal */
export const TEMPERATURE = numberKind('a number from 0', (value) => value >= 0 && value < Infinity);

/** @internal */
export const GENERATE_OPTIONS = optionsOf<GenerateOptions>({
  maxTokens: count,
  temperature: TEMPERATURE,
  topK: numberKind('a whole number from 1', (value) => isCount(value) && value > 0),
  topP: SHARE,
  minP: fraction,
  repetitionPenalty: POSITIVE,
  stop: STOPS,
  processLogits: callback,
  numBeams: choice(1),
  seed: count,
  signal: abortSignal,
});

/** @internal Checks the options, and gives a copy that the caller's later changes do not reach. */
export function readGenerateOptions(op: string, options: GenerateOptions, surplus: never[]): GenerateOptions {
  parseOptions(op, GENERATE_OPTIONS, options, surplus);
  return { ...options, stop: options.stop?.slice() };
}
