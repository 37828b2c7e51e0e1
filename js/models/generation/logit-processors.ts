// What is done to the logits before a token is chosen, as transformers does it.
import { F, ShapeError, Tensor } from '../../index.js';
import { count, guarded, refuse } from '../../support/kinds.js';
import { isArrayOf, isCount, show } from '../../support/values.js';
import { POSITIVE } from '../kinds.js';
import type { GenerationSettings } from './defaults.js';
import type { GenerateOptions } from './options.js';

/** Takes logits of [vocabulary], which it may write to, and the ids so far, prompt included. */
export type LogitProcessor = (logits: Tensor, ids: readonly number[]) => Tensor;

const isIdList = (value: unknown): value is number[] => isArrayOf(value, isCount);
const IDS = guarded<number[]>('an array of token ids', isIdList);
const PHRASES = guarded<number[][]>(
  'arrays of token ids',
  (value) => isArrayOf(value, isIdList) && value.every((ids) => ids.length),
);

function penalizeRepetition(penalty: number): LogitProcessor {
  return (logits, ids) => {
    if (penalty === 1) return logits;
    const seen = [...new Set(ids)];
    const scores = logits.index(seen);
    return logits.set([seen], F.where(scores.lt(0), scores.mul(penalty), scores.div(penalty)));
  };
}

function forbid(tokensAfter: (ids: readonly number[]) => number[]): LogitProcessor {
  return (logits, ids) => {
    const tokens = [...new Set(tokensAfter(ids))].filter((id) => id < logits.size);
    return tokens.length > 0 ? logits.set([tokens], -Infinity) : logits;
  };
}

/** The last token of each phrase whose other tokens end `ids`. */
const completions = (phrases: number[][], ids: readonly number[]): number[] =>
  phrases
    .filter((phrase) => phrase.slice(0, -1).every((id, at) => id === ids[ids.length - phrase.length + 1 + at]))
    .map((phrase) => phrase.at(-1)!);

const ngrams = (ids: readonly number[], size: number): number[][] =>
  size > 0 ? ids.slice(size - 1).map((_, start) => ids.slice(start, start + size)) : [];

function callerProcessor(op: string, process: LogitProcessor): LogitProcessor {
  return (logits, ids) => {
    const { shape } = logits;
    const result: unknown = process(logits, [...ids]);
    if (!(result instanceof Tensor)) return refuse(result, op, 'what processLogits returns', 'a tensor');
    if (String(result.shape) === String(shape)) return result.to('float32');
    throw new ShapeError(`${op}: processLogits must return shape ${show(shape)}, not ${show(result.shape)}`);
  };
}

/** What the model's side says of a sequence. */
export interface LogitRules extends GenerationSettings {
  op: string;
  prompt: readonly number[];
  /** The model's own. They come after those of `defaults`, and before the caller's. */
  processors?: LogitProcessor[];
}

/** What the caller leaves open, the model's `defaults` decide. */
export function logitProcessors(rules: LogitRules, options: GenerateOptions): LogitProcessor[] {
  const { op, endTokens, defaults, processors = [] } = rules;
  const promptLength = rules.prompt.length;
  const countOf = (key: string) => defaults.get(key, count, 0);
  const ngramSize = countOf('no_repeat_ngram_size');
  const minLength = defaults.has('min_new_tokens') ? promptLength + countOf('min_new_tokens') : countOf('min_length');
  const suppressed = defaults.get('suppress_tokens', IDS, []);
  const suppressedFirst = defaults.get('begin_suppress_tokens', IDS, []);
  const badWords = defaults
    .get('bad_words_ids', PHRASES, [])
    .filter((phrase) => phrase.length > 1 || !endTokens.includes(phrase[0]));
  return [
    penalizeRepetition(options.repetitionPenalty ?? defaults.get('repetition_penalty', POSITIVE, 1)),
    forbid((ids) => completions([...badWords, ...ngrams(ids, ngramSize)], ids)),
    forbid((ids) => (ids.length < minLength ? endTokens : [])),
    forbid((ids) => (ids.length === promptLength ? [...suppressed, ...suppressedFirst] : suppressed)),
    ...processors,
    ...(options.processLogits ? [callerProcessor(op, options.processLogits)] : []),
  ];
}
