import { ArgumentError, ShapeError, Tensor } from '../../index.js';
import { count, optionsOf, parseOptions, text as textKind } from '../../support/kinds.js';
import type { Memory } from '../blocks/attention.js';
import type { KeyValueCache } from '../blocks/key-value-cache.js';
import { familyOf, SEQ2SEQ } from '../families/table.js';
import { type GenerationSettings, loadGenerationSettings } from '../generation/defaults.js';
import { type Generation, generation, type TextPieces, textPieces } from '../generation/generation.js';
import { type GenerateOptions, readGenerateOptions } from '../generation/options.js';
import { Reader } from '../generation/reader.js';
import { Repository } from '../hub/repository.js';
import { loadModel } from '../loading.js';
import { Model, type Trainable } from '../model.js';
import { buildSeq2Seq, type Seq2Seq, type Seq2SeqSpec } from '../networks/seq2seq.js';
import { checkModelOptions, type ModelOptions, type ModelSource } from '../options.js';
import { loadTokenizer } from '../tokenizer/files.js';
import type { AutoTokenizer } from '../tokenizer/tokenizer.js';
import type { Weights } from '../weights/weights.js';
import { PER_TOKEN, perToken, type TokenIds, tokenTensor } from './token-ids.js';

/** Options of `Seq2SeqLM.forward`. */
export interface Seq2SeqForwardOptions {
  /** Of the shape of `ids`: 1 for a token, and 0 for padding. */
  mask?: Tensor | readonly (readonly (number | boolean)[])[];
}

/** Relative positions set no limit, but the encoder reads its text in one step, whose cost grows with the square. */
const CONTEXT_LENGTH = 4096;
/** A model that repeats itself may never come to its end token. */
const DEFAULT_MAX_TOKENS = 512;

const FORWARD_OPTIONS = optionsOf<Seq2SeqForwardOptions>({ mask: PER_TOKEN });

/**
 * A model of the T5 family, which writes one text in answer to another.
 *
 * @example
 * const t5 = await Seq2SeqLM.load('google-t5/t5-small');
 * for await (const piece of t5.generate('translate English to German: Good morning.')) console.log(piece);
 */
export class Seq2SeqLM extends Model {
  /** The model's own tokenizer. */
  readonly tokenizer: AutoTokenizer;
  /** The most tokens of the text that it reads, and of the one that it writes. */
  readonly contextLength: number = CONTEXT_LENGTH;
  /** The token that the decoder's ids begin with. */
  readonly startToken: number;
  readonly #spec: Seq2SeqSpec;
  readonly #settings: GenerationSettings;
  readonly #passes: Seq2Seq;

  private constructor(weights: Weights, spec: Seq2SeqSpec, tokenizer: AutoTokenizer, settings: GenerationSettings) {
    super(weights);
    const { defaults } = settings;
    this.tokenizer = tokenizer;
    // T5 begins with its padding token.
    this.startToken = defaults.get('decoder_start_token_id', count, defaults.get('pad_token_id', count, 0));
    this.#spec = spec;
    weights.ledger.head = { kind: 'ConditionalGeneration' };
    this.#settings = settings;
    this.#passes = buildSeq2Seq(spec, weights);
  }

  /** Loads a model to train, which has a `module`. */
  static load(source: ModelSource, options: ModelOptions & { trainable: true }): Promise<Trainable<Seq2SeqLM>>;
  /** Loads a model from a folder, by path, URL or Hugging Face id. The caller deletes it. */
  static load(source: ModelSource, options?: ModelOptions, ...surplus: never[]): Promise<Seq2SeqLM>;
  static async load(source: ModelSource, options: ModelOptions = {}, ...surplus: never[]): Promise<Seq2SeqLM> {
    checkModelOptions('Seq2SeqLM.load', options, surplus);
    const repository = await Repository.open('Seq2SeqLM.load', source, options);
    const config = await repository.config('config.json', { required: true });
    const spec = familyOf(SEQ2SEQ, config).fromConfig(config);
    const tokenizer = await loadTokenizer(repository, config);
    const settings = await loadGenerationSettings(repository, config, tokenizer);
    return loadModel(repository, spec.layout, (weights) => new Seq2SeqLM(weights, spec, tokenizer, settings));
  }

  /** The logits of the token after each of `decoderIds`, which begin with `startToken`: [batch, tokens, vocabulary]. */
  forward(ids: TokenIds, decoderIds: TokenIds, options: Seq2SeqForwardOptions = {}, ...surplus: never[]): Tensor {
    const op = 'Seq2SeqLM.forward';
    parseOptions(op, FORWARD_OPTIONS, options, surplus);
    return this.record(op, () => {
      const read = tokenTensor(op, ids, CONTEXT_LENGTH);
      const written = tokenTensor(`${op}: the decoder`, decoderIds, CONTEXT_LENGTH);
      if (written.shape[0] !== read.shape[0]) {
        throw new ShapeError(`${op}: decoderIds has a batch of ${written.shape[0]}, but ids has ${read.shape[0]}`);
      }
      const memoryMask = perToken(op, 'mask', options.mask, read)?.to('bool').index(':', null, null);
      return this.#passes.decode(written, { memories: this.#passes.encode(read, memoryMask), memoryMask });
    });
  }

  /**
   * Answers a text, in pieces of whole characters. It reads its arguments at the call, ends at an end token or at
   * `maxTokens`, by default 512, and frees all that it holds on break, abort or error.
   */
  generate(text: string, options: GenerateOptions = {}, ...surplus: never[]): Generation {
    const op = 'Seq2SeqLM.generate';
    return generation(() => {
      textKind.parse(text, op, 'text');
      const given = readGenerateOptions(op, options, surplus);
      const ids = this.run(op, () => this.tokenizer.encode(text));
      if (ids.length === 0 || ids.length > CONTEXT_LENGTH) {
        throw new ArgumentError(`${op}: text has ${ids.length} tokens, and the model takes 1 to ${CONTEXT_LENGTH}`);
      }
      return this.#answer(op, ids, { ...given, maxTokens: given.maxTokens ?? DEFAULT_MAX_TOKENS });
    });
  }

  async *#answer(op: string, ids: number[], options: GenerateOptions): TextPieces {
    const { encode, decode } = this.#passes;
    const rowOf = (tokens: number[]) => Tensor.from([tokens], { dtype: 'int32' });
    let memories: Memory[] | undefined;
    const lastLogits = (fresh: number[], cache: KeyValueCache) =>
      this.run(op, () => {
        memories ??= encode(rowOf(ids)).map(([keys, values]) => [keys.keep(), values.keep()]);
        return cache.extend(op, [1, fresh.length], () => decode(rowOf(fresh), { cache, memories }));
      });
    const reader = this.run(op, () => new Reader(op, this.#spec.decoder, lastLogits));
    try {
      const continuation = { ...this.#settings, op, prompt: [this.startToken], contextLength: CONTEXT_LENGTH, reader };
      const { finishReason, usage } = yield* textPieces(continuation, options, this.tokenizer);
      return { finishReason, usage: { ...usage, promptTokens: ids.length } };
    } finally {
      reader.delete();
      for (const tensor of memories?.flat() ?? []) tensor.delete();
    }
  }
}
