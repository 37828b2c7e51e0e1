// The parts of generation that need no model: choosing a token, and turning tokens into text.
import { F, Random, type Tensor } from '../../index.js';
import { abortSignal, count, type Guard, numberKind, optionsOf } from '../../support/kinds.js';
import { isCount } from '../../support/values.js';
import { type Config, POSITIVE, SHARE } from '../config.js';
import type { AutoTokenizer } from '../tokenizer/tokenizer.js';
import type { GenerateOptions } from './types.js';

const TEMPERATURE = numberKind('a number from 0', (value) => value >= 0 && value < Infinity);

export const GENERATE_OPTIONS = optionsOf<GenerateOptions>({
  maxTokens: count,
  temperature: TEMPERATURE,
  topK: numberKind('a whole number from 1', (value) => isCount(value) && value > 0),
  topP: SHARE,
  repetitionPenalty: POSITIVE,
  seed: count,
  signal: abortSignal,
});

/** The settings of a generation_config.json that change the text and are not implemented, with their neutral values. */
const NEUTRAL_SETTINGS = {
  num_beams: 1,
  penalty_alpha: 0,
  dola_layers: null,
  guidance_scale: 1,
  encoder_repetition_penalty: 1,
  encoder_no_repeat_ngram_size: 0,
  exponential_decay_length_penalty: null,
  force_words_ids: null,
  sequence_bias: null,
  stop_strings: null,
  token_healing: false,
  watermarking_config: null,
  forced_bos_token_id: null,
  forced_eos_token_id: null,
};
/** More of them, which only sampling reads. */
const NEUTRAL_SAMPLING = { typical_p: 1, min_p: 0, top_h: null, epsilon_cutoff: 0, eta_cutoff: 0 };
/** What transformers takes where a config samples and has no top_k. */
const DEFAULT_TOP_K = 50;

/** A function from logits to the next token. What the caller leaves open, the model's `defaults` decide. */
export function tokenChooser(options: GenerateOptions, defaults: Config): (logits: Tensor) => number {
  defaults.expect(NEUTRAL_SETTINGS);
  const modelSamples = defaults.flag('do_sample', false);
  const preset = (key: string, kind: Guard<number>, fallback?: number) =>
    modelSamples ? defaults.get(key, kind, fallback) : undefined;
  const samples = modelSamples || (options.topK ?? options.topP ?? options.seed) !== undefined;
  const temperature = options.temperature ?? preset('temperature', TEMPERATURE) ?? Number(samples);
  if (temperature === 0) return (logits) => logits.argmax().item();
  defaults.expect(NEUTRAL_SAMPLING, 'with { temperature: 0 } it plays no part');
  const sampling = {
    temperature,
    // transformers writes 0 for no limit.
    topK: options.topK ?? (preset('top_k', count, DEFAULT_TOP_K) || undefined),
    topP: options.topP ?? preset('top_p', SHARE),
    random: options.seed === undefined ? undefined : new Random(options.seed),
  };
  return (logits) => F.sample(logits, sampling).item();
}

/**
 * Turns tokens into text as they come. A token may end inside a character, and its leading space may depend on the
 * token before, so each is decoded together with those that gave the previous piece.
 */
export class TextStream {
  private pending: number[] = [];

  constructor(
    private readonly tokenizer: AutoTokenizer,
    private context: number[],
  ) {}

  /** The text that this token completes, which may be none. */
  push(id: number): string {
    this.pending.push(id);
    const text = this.pendingText();
    if (text === '' || text.endsWith('\ufffd')) return '';
    this.context = this.pending;
    this.pending = [];
    return text;
  }

  /** What is left at the end, without a last character that was never completed. */
  finish(): string {
    return this.pendingText().replace(/\ufffd$/, '');
  }

  private pendingText(): string {
    const { tokenizer, context, pending } = this;
    return tokenizer.readable([...context, ...pending]).slice(tokenizer.readable(context).length);
  }
}

/** A generator whose first `next()` rejects with `error`. */
export async function* failing(error: unknown): AsyncGenerator<never, void, undefined> {
  yield Promise.reject(error);
}

/** Lets timers, input and I/O run. In a browser a timeout of 0 would cost 4 ms a token. */
export function nextTurn(): Promise<unknown> {
  return new Promise((resolve) => {
    if (globalThis.setImmediate) return void globalThis.setImmediate(resolve);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}
