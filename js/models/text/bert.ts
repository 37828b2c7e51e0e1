import { ArgumentError, scope, Tensor } from '../../index.js';
import { optionsOf, parseOptions, refuseSurplus } from '../../support/kinds.js';
import { isString } from '../../support/values.js';
import type { Config } from '../config.js';
import { ENCODERS, familyOf } from '../families/table.js';
import { Repository } from '../hub/repository.js';
import { TEXT_OR_TEXTS } from '../kinds.js';
import { loadModel } from '../loading.js';
import { Model, type Trainable } from '../model.js';
import { buildEncoder, type Encoder, type EncoderSpec, roomOf, WORDS } from '../networks/encoder.js';
import {
  buildHead,
  encoderLayout,
  type Head,
  type HeadPlan,
  planHead,
  provideHead,
  wordsBiasName,
} from '../networks/heads.js';
import { checkModelOptions, type HeadKind, type ModelOptions, type ModelSource } from '../options.js';
import { loadTokenizer } from '../tokenizer/files.js';
import type { AutoTokenizer } from '../tokenizer/tokenizer.js';
import { withAdapterHead } from '../tuning/adapter-head.js';
import type { Weights } from '../weights/weights.js';
import { batchesOf, padded, type Row } from './batches.js';
import { buildPooling, loadSentenceSettings, type SentenceSettings } from './sentence-settings.js';
import { PER_TOKEN, perToken, type TokenIds, tokenTensor } from './token-ids.js';

/** Options of `Bert.forward` and `Bert.logits`. */
export interface BertForwardOptions {
  /** Of shape [batch, tokens]: true or 1 for a real token, false or 0 for padding. */
  mask?: Tensor | readonly (readonly (number | boolean)[])[];
  /** Of the same shape: each token's segment, 0 by default. DistilBERT and MPNet tell no segments apart. */
  typeIds?: TokenIds;
}

/** All that a model's files say, but its weights. */
interface Description {
  config: Config;
  spec: EncoderSpec;
  plan?: HeadPlan;
  tokenizer: AutoTokenizer;
  settings: SentenceSettings;
}

const FORWARD_OPTIONS = optionsOf<BertForwardOptions>({ mask: PER_TOKEN, typeIds: PER_TOKEN });

/** Whether transformers' tokenizer would hand the model its segments. */
const givesSegments = ({ settings }: AutoTokenizer) =>
  [settings.values.model_input_names].flat().includes('token_type_ids');

/**
 * An encoder of BERT's kind, with the sentence embeddings or the head that is built on it.
 *
 * @example
 * const bert = await Bert.load('sentence-transformers/all-MiniLM-L6-v2');
 * const vectors = bert.embed(['A cat sleeps.', 'A kitten naps.']);
 */
export class Bert extends Model {
  /** The model's own tokenizer. */
  readonly tokenizer: AutoTokenizer;
  /** The length of a token's hidden state. */
  readonly hiddenSize: number;
  /** `embed` and the pipelines read this many tokens of a text at once. */
  readonly maxTokens: number;
  /** @internal The config's `problem_type`, which a fresh head has none of. */
  readonly problemType: string | undefined;
  /** The name of each class, if the model has a head that classifies. */
  readonly labels: readonly string[] | undefined;
  /** The kind of head that it was loaded with, if any. */
  readonly head: HeadKind | undefined;
  readonly #encoder: Encoder;
  readonly #head: Head | undefined;
  readonly #room: number;
  readonly #settings: SentenceSettings;
  readonly #pool: (texts: Tensor[]) => Tensor;

  private constructor(weights: Weights, description: Description) {
    super(weights);
    const { config, spec, plan, tokenizer, settings } = description;
    this.tokenizer = tokenizer;
    this.hiddenSize = spec.width;
    this.#room = roomOf(spec);
    this.maxTokens = Math.min(
      settings.maxTokens < Infinity ? settings.maxTokens : tokenizer.modelMaxLength,
      this.#room,
    );
    this.problemType = plan?.problemType;
    this.labels = plan?.labels;
    this.head = plan?.kind;
    this.#settings = settings;

    if (plan) provideHead('Bert.load', weights, spec, plan, config);
    const shape = [spec.vocabulary, spec.width];
    const names = { words: WORDS, head: spec.taskHeads.words.decoder };
    const { words, head: decoder } =
      plan?.kind === 'fill-mask'
        ? weights.wordsAndHead(names, shape, config.flag('tie_word_embeddings', true), wordsBiasName(weights, spec))
        : { words: weights.matrix(`${WORDS}.weight`, shape), head: undefined };
    this.#pool = buildPooling(weights, settings);
    this.#encoder = buildEncoder(spec, weights, words);
    this.#head = plan && buildHead(weights, spec, plan, decoder);
    // Nothing here uses a bare model's pooler, but transformers expects it in a saved one.
    if (weights.has('pooler.dense.weight')) weights.linear('pooler.dense', -1, -1);
  }

  /** Loads a model to train, which has a `module`. */
  static load(source: ModelSource, options: ModelOptions & { trainable: true }): Promise<Trainable<Bert>>;
  /**
   * Loads a BERT, DistilBERT, RoBERTa, XLM-RoBERTa or MPNet from a folder, a URL or the Hugging Face hub. It passes
   * over a stored head, unless `options.head` asks for it. The caller deletes the model.
   */
  static load(source: ModelSource, options?: ModelOptions, ...surplus: never[]): Promise<Bert>;
  static async load(source: ModelSource, options: ModelOptions = {}, ...surplus: never[]): Promise<Bert> {
    checkModelOptions('Bert.load', options, surplus, ['labels', 'head']);
    const asked = { head: options.head, labels: options.labels?.slice() };
    const repository = await Repository.open('Bert.load', source, options);
    const config = await repository.config('config.json', { required: true });
    const spec = familyOf(ENCODERS, config).fromConfig(config);
    const plan = planHead('Bert.load', await withAdapterHead(repository, config, asked), config);
    const settings = await loadSentenceSettings(repository, spec.width);
    const tokenizer = await loadTokenizer(repository, config);
    const description = { config, spec, plan, tokenizer, settings };
    return loadModel(repository, encoderLayout(spec, plan), (weights) => new Bert(weights, description));
  }

  /** The last hidden state: [batch, tokens] to [batch, tokens, hiddenSize]. */
  forward(ids: TokenIds, options: BertForwardOptions = {}, ...surplus: never[]): Tensor {
    parseOptions('Bert.forward', FORWARD_OPTIONS, options, surplus);
    return this.record('Bert.forward', () => this.#hidden('Bert.forward', ids, options));
  }

  /**
   * The head's output, from `forward`'s arguments: [batch, labels] for 'text-classification', and else
   * [batch, tokens, n], where n counts the labels, an answer's start and end, or the vocabulary.
   */
  logits(ids: TokenIds, options: BertForwardOptions = {}, ...surplus: never[]): Tensor {
    parseOptions('Bert.logits', FORWARD_OPTIONS, options, surplus);
    return this.record('Bert.logits', () => {
      if (this.#head) return this.#head(this.#hidden('Bert.logits', ids, options));
      throw new ArgumentError(
        'Bert.logits: the model has no head; load it with { head }, or { labels } for a fresh one',
      );
    });
  }

  /** A row for each text, truncated, pooled and normalized as the model's files say. Most are `hiddenSize` long. */
  embed(texts: string | readonly string[], ...surplus: never[]): Tensor {
    TEXT_OR_TEXTS.parse(texts, 'Bert.embed', 'texts');
    refuseSurplus('Bert.embed', surplus);
    return this.run('Bert.embed', () => {
      const rows = (isString(texts) ? [texts] : texts).map((text) =>
        this.sentenceRow(this.tokenizer.encode(this.sentenceOf(text))),
      );
      const embeddings = Tensor.zeros([rows.length, this.#settings.size]);
      for (const batch of batchesOf(rows)) {
        const some = batch.map((index) => rows[index]);
        scope(() => void embeddings.set([batch], this.embedBatch('Bert.embed', some)));
      }
      return embeddings;
    });
  }

  /** @internal A text as `embed` tokenizes it. */
  sentenceOf(text: string): string {
    const { prompt, lowerCase } = this.#settings;
    const whole = (prompt + text).trim();
    return lowerCase ? whole.toLowerCase() : whole;
  }

  /** @internal Those of its tokens that `embed` reads. */
  sentenceRow(ids: number[]): Row {
    return { ids: ids.length > this.maxTokens ? [...ids.slice(0, this.maxTokens - 1), ids.at(-1)!] : ids };
  }

  /** @internal The embeddings of one of `batchesOf`. */
  embedBatch(op: string, rows: Row[]): Tensor {
    return this.run(op, () => {
      const hidden = this.#encoder.run(...padded(rows, false));
      return this.#pool(rows.map((row, index) => hidden.index(index, `:${row.ids.length}`)));
    });
  }

  /** @internal The logits of one of `batchesOf`, of only those hidden states that `pick` gives. */
  logitsOfBatch(op: string, rows: Row[], pick = (hidden: Tensor) => hidden): Tensor {
    const withTypes = this.#encoder.segments > 1 && givesSegments(this.tokenizer);
    return this.run(op, () => this.#head!(pick(this.#encoder.run(...padded(rows, withTypes)))));
  }

  #hidden(op: string, ids: TokenIds, options: BertForwardOptions): Tensor {
    const tokens = tokenTensor(op, ids, this.#room);
    const [mask, typeIds] = (['mask', 'typeIds'] as const).map((key) => perToken(op, key, options[key], tokens));
    const { segments } = this.#encoder;
    const types = segments > 0 ? typeIds?.to('int32') : undefined;
    const clamped = types?.clamp(0, segments - 1);
    if (clamped?.ne(typeIds!).any().item()) {
      throw new ArgumentError(`${op}: typeIds must be whole numbers below the model's type_vocab_size, ${segments}`);
    }
    return this.#encoder.run(tokens, mask?.to('bool'), types);
  }
}
