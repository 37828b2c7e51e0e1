import { ArgumentError, type Tensor } from '../../index.js';
import { flag, guarded, optionsOf, parseOptions, refuse, refuseSurplus } from '../../support/kinds.js';
import { isArrayOf, isCount, isRecord, isString } from '../../support/values.js';
import { Repository } from '../hub/repository.js';
import { Model } from '../model.js';
import { checkModelOptions, type ModelOptions, type ModelSource } from '../options.js';
import type { AutoTokenizer } from '../tokenizer/tokenizer.js';
import { Weights } from '../weights.js';
import { buildDecoder, type Decoder, decoderLayout } from './decoder.js';
import { describe, type Description } from './description.js';
import { failing, GENERATE_OPTIONS, nextTurn, TextStream, tokenChooser } from './generation.js';
import { KeyValueCache } from './key-value-cache.js';
import { logitProcessors } from './logit-processors.js';
import { type TokenIds, tokenTensor } from './transformer.js';
import type { ChatMessage, GenerateOptions } from './types.js';

/** Options of `CausalLM.forward`. */
export interface CausalForwardOptions {
  /** The tokens that came before. These ids continue them, and are added to it. */
  cache?: KeyValueCache;
  /** Gives the logits of the last position alone, [batch, 1, vocabulary], which is much less work. */
  lastOnly?: boolean;
}

/** A prompt is read this many tokens at a time, so that memory stays small and the event loop runs. */
const PROMPT_STEP = 128;
/** `generate` starts with at most this much room beyond the prompt, and doubles its cache as needed. */
const FIRST_CACHE_ROOM = 256;

const isMessage = (value: unknown): value is ChatMessage =>
  isRecord(value) && isString(value.role) && isString(value.content);
const PROMPT = guarded(
  'a string, or at least one message of { role, content }',
  (value) => isString(value) || (isArrayOf(value, isMessage) && value.length > 0),
);
const FORWARD_OPTIONS = optionsOf<CausalForwardOptions>({
  cache: guarded('what newCache() returns', (value) => value instanceof KeyValueCache),
  lastOnly: flag,
});

/**
 * A language model of the GPT-2 or Llama family.
 *
 * @example
 * const lm = await CausalLM.load('HuggingFaceTB/SmolLM2-135M-Instruct', { weights: 'q8_0' });
 * for await (const piece of lm.generate([{ role: 'user', content: 'Name a fruit.' }])) console.log(piece);
 */
export class CausalLM extends Model {
  /** The model's own tokenizer. */
  readonly tokenizer: AutoTokenizer;
  /** The most tokens that the model can attend to, prompt included. */
  readonly contextLength: number;
  readonly #description: Description;
  readonly #decode: Decoder;

  private constructor(weights: Weights, description: Description) {
    super(weights);
    this.tokenizer = description.tokenizer;
    this.contextLength = description.spec.context;
    this.#description = description;
    this.#decode = buildDecoder(description.spec, weights);
  }

  /** Loads a model from a folder or a GGUF file, by path, URL or Hugging Face id. The caller deletes it. */
  static async load(source: ModelSource, options: ModelOptions = {}, ...surplus: never[]): Promise<CausalLM> {
    checkModelOptions('CausalLM.load', options, surplus);
    const repository = await Repository.open('CausalLM.load', source, options);
    const description = await describe(repository);
    return Weights.load(repository, decoderLayout(description.spec), (weights) => new CausalLM(weights, description));
  }

  /** Room for the keys and values of `maxTokens` tokens, which `forward` fills in place. */
  newCache(maxTokens: number, ...surplus: never[]): KeyValueCache {
    if (!isCount(maxTokens) || maxTokens < 1 || maxTokens > this.contextLength) {
      refuse(maxTokens, 'CausalLM.newCache', 'maxTokens', `a whole number from 1 to ${this.contextLength}`);
    }
    refuseSurplus('CausalLM.newCache', surplus);
    return this.run('CausalLM.newCache', () => {
      const cache = new KeyValueCache(this.#description.spec);
      cache.resize(maxTokens);
      return cache;
    });
  }

  /** The logits of the token after each position: [batch, tokens] to [batch, tokens, vocabulary]. */
  forward(ids: TokenIds, options: CausalForwardOptions = {}, ...surplus: never[]): Tensor {
    const op = 'CausalLM.forward';
    const { cache, lastOnly = false } = parseOptions(op, FORWARD_OPTIONS, options, surplus);
    return this.run(op, () => {
      cache?.check(op, this.#description.spec);
      const tokens = tokenTensor(op, ids, cache ? cache.maxTokens - cache.length : this.contextLength);
      const pass = () => this.#decode(tokens, cache, lastOnly);
      return cache ? cache.extend(op, tokens.shape, pass) : pass();
    });
  }

  /**
   * Continues a text, or answers a conversation in the model's chat template, in pieces of whole characters.
   * It reads its arguments at the call, ends at an end token, at `maxTokens` or at the context's limit, and frees its
   * cache on break, abort or error.
   */
  generate(
    prompt: string | readonly ChatMessage[],
    options: GenerateOptions = {},
    ...surplus: never[]
  ): AsyncGenerator<string, void, undefined> {
    try {
      PROMPT.parse(prompt, 'CausalLM.generate', 'prompt');
      parseOptions('CausalLM.generate', GENERATE_OPTIONS, options, surplus);
      const ids = this.#promptIds(prompt);
      // An answer starts a text of its own, while a continuation may need the space before its first word.
      const text = new TextStream(this.#description.tokenizer, isString(prompt) ? ids.slice(-4) : []);
      return this.#pieces(ids, { ...options }, text);
    } catch (error) {
      return failing(error);
    }
  }

  async *#pieces(ids: number[], options: GenerateOptions, text: TextStream): AsyncGenerator<string, void, undefined> {
    for await (const id of this.#nextTokens(ids, options)) {
      const piece = text.push(id);
      if (piece) yield piece;
    }
    const rest = text.finish();
    if (rest) yield rest;
  }

  #promptIds(prompt: string | readonly ChatMessage[]): number[] {
    const op = 'CausalLM.generate';
    const { tokenizer, generation } = this.#description;
    const ids = isString(prompt) ? tokenizer.encode(prompt) : tokenizer.encodePlain(tokenizer.chatText(op, prompt));
    const start = generation.values.bos_token_id;
    if (ids.length === 0 && isString(prompt) && isCount(start)) return [start];
    if (ids.length > 0 && ids.length <= this.contextLength) return ids;
    throw new ArgumentError(`${op}: prompt has ${ids.length} tokens, and the model takes 1 to ${this.contextLength}`);
  }

  async *#nextTokens(prompt: number[], options: GenerateOptions): AsyncGenerator<number, void> {
    const op = 'CausalLM.generate';
    const { spec, generation, endTokens } = this.#description;
    const choose = tokenChooser(options, generation);
    const processors = logitProcessors(options, generation, { promptLength: prompt.length, endTokens });
    // Where tokens attend to later ones, the prompt cannot be read in parts.
    const step = spec.causal ? PROMPT_STEP : prompt.length;
    const limit = Math.min(prompt.length + (options.maxTokens ?? Infinity), this.contextLength);
    const ids = [...prompt];
    options.signal?.throwIfAborted();
    const cache = this.run(op, () => this.newCache(Math.min(limit, prompt.length + FIRST_CACHE_ROOM)).keep());
    try {
      while (ids.length < limit) {
        await nextTurn();
        options.signal?.throwIfAborted();
        const next = this.run(op, () => {
          if (ids.length > cache.maxTokens) cache.resize(Math.min(limit, 2 * cache.maxTokens));
          const logits = this.forward([ids.slice(cache.length, cache.length + step)], { cache, lastOnly: true });
          if (cache.length < ids.length) return undefined;
          return choose(processors.reduce((scores, process) => process(scores, ids), logits.flatten()));
        });
        if (next === undefined) continue;
        if (endTokens.includes(next)) return;
        ids.push(next);
        yield next;
      }
    } finally {
      cache.delete();
    }
  }
}
