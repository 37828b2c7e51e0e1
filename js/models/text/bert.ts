import { F, scope, ShapeError, Tensor } from '../../index.js';
import { guarded, optionsOf, parseOptions, refuseSurplus } from '../../support/kinds.js';
import { isArrayOf, isString, show } from '../../support/values.js';
import { ENCODERS, familyOf } from '../families/table.js';
import { Repository } from '../hub/repository.js';
import { Model } from '../model.js';
import { checkModelOptions, type ModelOptions, type ModelSource } from '../options.js';
import { Weights } from '../weights/weights.js';
import { buildEncoder, type Encoder, type EncoderSpec } from './encoder.js';
import { loadSentenceSettings, type SentenceSettings } from './sentence-settings.js';
import { loadTokenizer } from '../tokenizer/files.js';
import type { AutoTokenizer } from '../tokenizer/tokenizer.js';
import { type TokenIds, tokenTensor } from './token-ids.js';

/** Options of `Bert.forward`. */
export interface BertForwardOptions {
  /** Of shape [batch, tokens]: true or 1 for a real token, false or 0 for padding. */
  mask?: Tensor | readonly (readonly (number | boolean)[])[];
}

/** `embed` runs this many tokens at a time: enough for full speed, with little memory. */
const BATCH_TOKENS = 512;
const FORWARD_OPTIONS = optionsOf<BertForwardOptions>({
  mask: guarded('a tensor or nested arrays', (value) => value instanceof Tensor || Array.isArray(value)),
});
const TEXTS = guarded('a string or an array of strings', (value) => isString(value) || isArrayOf(value, isString));

/**
 * A BERT encoder, and the sentence embeddings that are built on it.
 *
 * @example
 * const bert = await Bert.load('sentence-transformers/all-MiniLM-L6-v2');
 * const vectors = bert.embed(['A cat sleeps.', 'A kitten naps.']);
 */
export class Bert extends Model {
  /** The model's own tokenizer. */
  readonly tokenizer: AutoTokenizer;
  /** The length of an embedding. */
  readonly hiddenSize: number;
  /** `embed` cuts a text to this many tokens. */
  readonly maxTokens: number;
  readonly #encode: Encoder;
  readonly #positions: number;
  readonly #settings: SentenceSettings;

  private constructor(weights: Weights, spec: EncoderSpec, tokenizer: AutoTokenizer, settings: SentenceSettings) {
    super(weights);
    this.tokenizer = tokenizer;
    this.hiddenSize = spec.width;
    const limit =
      settings.maxTokens < Infinity ? settings.maxTokens : tokenizer.settings.number('model_max_length', Infinity);
    this.maxTokens = Math.min(limit, spec.positions);
    this.#encode = buildEncoder(spec, weights);
    this.#positions = spec.positions;
    this.#settings = settings;
  }

  /** Loads a model of `model_type: bert` from a folder, a URL or the Hugging Face hub. The caller deletes it. */
  static async load(source: ModelSource, options: ModelOptions = {}, ...surplus: never[]): Promise<Bert> {
    checkModelOptions('Bert.load', options, surplus);
    const repository = await Repository.open('Bert.load', source, options);
    const config = await repository.config('config.json', { required: true });
    const family = familyOf(ENCODERS, config);
    const spec = family.fromConfig(config);
    const settings = await loadSentenceSettings(repository);
    const tokenizer = await loadTokenizer(repository, config, family.tokenizerClass);
    return Weights.load(repository, spec.layout, (weights) => new Bert(weights, spec, tokenizer, settings));
  }

  /** The last hidden state: [batch, tokens] to [batch, tokens, hiddenSize]. */
  forward(ids: TokenIds, options: BertForwardOptions = {}, ...surplus: never[]): Tensor {
    parseOptions('Bert.forward', FORWARD_OPTIONS, options, surplus);
    return this.run('Bert.forward', () => {
      const tokens = tokenTensor('Bert.forward', ids, this.#positions);
      if (!options.mask) return this.#encode(tokens);
      const mask = options.mask instanceof Tensor ? options.mask : Tensor.from(options.mask);
      if (String(mask.shape) !== String(tokens.shape)) {
        throw new ShapeError(`Bert.forward: mask has shape ${show(mask.shape)}, but ids has ${show(tokens.shape)}`);
      }
      return this.#encode(tokens, mask.to('bool').index(':', null, null));
    });
  }

  /** Of shape [texts, hiddenSize]: each text truncated, pooled and normalized as the model's own files say. */
  embed(texts: string | readonly string[], ...surplus: never[]): Tensor {
    TEXTS.parse(texts, 'Bert.embed', 'texts');
    refuseSurplus('Bert.embed', surplus);
    return this.run('Bert.embed', () => {
      const rows = (isString(texts) ? [texts] : texts).map((text) => this.#tokenize(text));
      const embeddings = Tensor.zeros([rows.length, this.hiddenSize]);
      // Longest first, so that a batch holds texts of about one length and needs little padding.
      const order = [...rows.keys()].sort((a, b) => rows[b].length - rows[a].length);
      for (let done = 0; done < order.length;) {
        const batch = order.slice(done, (done += Math.ceil(BATCH_TOKENS / rows[order[done]].length)));
        scope(() => void embeddings.set([batch], this.#embedBatch(batch.map((index) => rows[index]))));
      }
      return embeddings;
    });
  }

  #tokenize(text: string): number[] {
    const { prompt, lowerCase } = this.#settings;
    const whole = (prompt + text).trim();
    const ids = this.tokenizer.encode(lowerCase ? whole.toLowerCase() : whole);
    return ids.length > this.maxTokens ? [...ids.slice(0, this.maxTokens - 1), ids.at(-1)!] : ids;
  }

  /** The first row is the longest. */
  #embedBatch(rows: number[][]): Tensor {
    const [longest] = rows;
    const ids = Tensor.from(
      rows.map((row) => longest.map((_, at) => row[at] ?? 0)),
      { dtype: 'int32' },
    );
    const isPadded = rows.at(-1)!.length < longest.length;
    const mask = isPadded ? Tensor.from(rows.map((row) => [[longest.map((_, at) => at < row.length)]])) : undefined;
    const hidden = this.#encode(ids, mask);
    const pooled =
      this.#settings.pooling === 'cls'
        ? hidden.index(':', 0)
        : F.stack(rows.map((row, index) => hidden.index(index, `:${row.length}`).mean(0)));
    return this.#settings.normalize ? F.normalize(pooled) : pooled;
  }
}
