import { ArgumentError, type Tensor } from '../../index.js';
import { flag, guarded, optionsOf, parseOptions, refuse, refuseSurplus } from '../../support/kinds.js';
import { isArrayOf, isCount, isString } from '../../support/values.js';
import { KeyValueCache } from '../blocks/key-value-cache.js';
import { type Generation, generation, type TextPieces, textPieces } from '../generation/generation.js';
import { type GenerateOptions, readGenerateOptions } from '../generation/options.js';
import { Reader } from '../generation/reader.js';
import { Repository } from '../hub/repository.js';
import { loadModel } from '../loading.js';
import { Model, type Trainable } from '../model.js';
import { buildDecoder, type Decoder, decoderLayout } from '../networks/decoder.js';
import { checkModelOptions, type ModelOptions, type ModelSource } from '../options.js';
import type { AutoTokenizer } from '../tokenizer/tokenizer.js';
import type { ChatMessage } from '../tokenizer/types.js';
import type { Weights } from '../weights/weights.js';
import { Chat, CHAT_OPTIONS, type ChatOptions, isMessage } from './chat.js';
import { type CausalDescription, describe } from './description.js';
import { type TokenIds, tokenTensor } from './token-ids.js';

/** Options of `CausalLM.forward`. */
export interface CausalForwardOptions {
  /** The tokens that came before. These ids continue them, and are added to it. */
  cache?: KeyValueCache;
  /** Gives the logits of the last position alone, [batch, 1, vocabulary], which is much less work. */
  lastOnly?: boolean;
}

const PROMPT = guarded(
  'a string, or at least one message of { role, content }',
  (value) => isString(value) || (isArrayOf(value, isMessage) && value.length > 0),
);
const FORWARD_OPTIONS = optionsOf<CausalForwardOptions>({
  cache: guarded('what newCache() returns', (value) => value instanceof KeyValueCache),
  lastOnly: flag,
});

/**
 * A language model of the GPT-2, Llama, Qwen2, Qwen3 or Gemma 3 family.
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
  readonly #description: CausalDescription;
  readonly #decode: Decoder;

  private constructor(weights: Weights, description: CausalDescription) {
    super(weights);
    this.tokenizer = description.tokenizer;
    this.contextLength = description.spec.context;
    this.#description = description;
    weights.ledger.head = { kind: 'CausalLM' };
    this.#decode = buildDecoder(description.spec, weights);
  }

  /** Loads a model to train, which has a `module`. */
  static load(source: ModelSource, options: ModelOptions & { trainable: true }): Promise<Trainable<CausalLM>>;
  /** Loads a model from a folder or a GGUF file, by path, URL or Hugging Face id. The caller deletes it. */
  static load(source: ModelSource, options?: ModelOptions, ...surplus: never[]): Promise<CausalLM>;
  static async load(source: ModelSource, options: ModelOptions = {}, ...surplus: never[]): Promise<CausalLM> {
    checkModelOptions('CausalLM.load', options, surplus);
    const repository = await Repository.open('CausalLM.load', source, options);
    const description = await describe(repository);
    return loadModel(repository, decoderLayout(description.spec), (weights) => new CausalLM(weights, description));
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
    return this.record(op, () => {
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
  generate(prompt: string | readonly ChatMessage[], options: GenerateOptions = {}, ...surplus: never[]): Generation {
    const op = 'CausalLM.generate';
    return generation(() => {
      PROMPT.parse(prompt, op, 'prompt');
      const given = readGenerateOptions(op, options, surplus);
      const ids = this.#promptIds(op, prompt);
      // An answer starts a text of its own, while a continuation may need the space before its first word.
      return this.#readAfresh(op, ids, given, isString(prompt) ? ids.slice(-4) : []);
    });
  }

  /** Starts a conversation in the model's chat template. Each turn reads only what is new. The caller deletes it. */
  chat(options: ChatOptions = {}, ...surplus: never[]): Chat {
    const op = 'CausalLM.chat';
    parseOptions(op, CHAT_OPTIONS, options, surplus);
    const answer = this.#answer.bind(this);
    return this.run(op, () => new Chat(options, answer, this.#newReader(op, this.contextLength)));
  }

  #promptIds(op: string, prompt: string | readonly ChatMessage[]): number[] {
    const { tokenizer, defaults } = this.#description;
    const ids = isString(prompt) ? tokenizer.encode(prompt) : tokenizer.encodePlain(tokenizer.chatText(op, prompt));
    const start = defaults.values.bos_token_id;
    if (ids.length === 0 && isString(prompt) && isCount(start)) return [start];
    if (ids.length > 0 && ids.length <= this.contextLength) return ids;
    const counts = `${ids.length} tokens, and the model takes 1 to ${this.contextLength}`;
    const isFull = ids.length > 0 && !isString(prompt);
    throw new ArgumentError(
      `${op}: prompt has ${counts}${isFull ? '; the context is full, so drop older messages' : ''}`,
    );
  }

  #newReader(op: string, longest?: number): Reader {
    const { spec } = this.#description;
    const lastLogits = (ids: number[], cache: KeyValueCache) =>
      this.run(op, () => this.forward([ids], { cache, lastOnly: true }));
    return new Reader(op, spec, lastLogits, longest);
  }

  #continue(op: string, prompt: number[], options: GenerateOptions, reader: Reader, before?: number[]): TextPieces {
    const { tokenizer, defaults, endTokens } = this.#description;
    const { contextLength } = this;
    return textPieces({ op, prompt, contextLength, defaults, endTokens, reader }, options, tokenizer, before);
  }

  async *#readAfresh(op: string, prompt: number[], options: GenerateOptions, before: number[]): TextPieces {
    const reader = this.run(op, () => this.#newReader(op));
    try {
      return yield* this.#continue(op, prompt, options, reader, before);
    } finally {
      reader.delete();
    }
  }

  async *#answer(op: string, messages: readonly ChatMessage[], options: GenerateOptions, reader: Reader): TextPieces {
    const prompt = this.run(op, () => this.#promptIds(op, messages));
    // A trainable model's weights may have changed since it filled the cache.
    const cachedTokens = reader.rewind(this.module ? [] : prompt);
    const { finishReason, usage } = yield* this.#continue(op, prompt, options, reader);
    return { finishReason, usage: { ...usage, cachedTokens } };
  }
}
