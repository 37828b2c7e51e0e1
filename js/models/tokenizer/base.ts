import { ArgumentError, FormatError } from '../../index.js';
import { choice, count, flag, guarded, optionsOf, parseOptions, refuse } from '../../support/kinds.js';
import { isArrayOf, isCount, isList, isRecord, isString, messageOf } from '../../support/values.js';
import type { Config } from '../config.js';
import { STRINGS } from '../kinds.js';
import { cleanUp, textDecoder } from './decoder.js';
import { type TextEncoder, textEncoder } from './encoder.js';
import { arrange, type Arranged, type Layouts, layoutsOf, type Pieces, shares, slicePieces } from './layout.js';
import { namedTokens, type Recipe, type TokenizerFile } from './recipe.js';
import type { BatchOptions, ChatMessage, EncodeChatOptions, TokenBatch, Tokenizer } from './types.js';
import { type LibraryModel, modelOf } from './words.js';

const hasRole = (value: unknown): value is ChatMessage => isRecord(value) && isString(value.role);
const MESSAGES = guarded('at least one message of { role, content }', (value) => {
  // A turn that only calls tools has no content.
  const hasContent = (message: object) => Reflect.get(message, 'content') != null || 'tool_calls' in message;
  return isArrayOf(value, hasRole) && value.length > 0 && value.every(hasContent);
});
const TIMESTAMPS = /<\|\d+\.\d+\|>/g;
const SIDE = choice('left', 'right');
const BATCH_OPTIONS = optionsOf<BatchOptions>({ pairs: STRINGS, maxLength: count });
const CHAT_OPTIONS = optionsOf<EncodeChatOptions>({
  addGenerationPrompt: flag,
  variables: guarded('an object', isRecord),
});

/** All of an `AutoTokenizer` but its `load`. */
export class BaseTokenizer implements Tokenizer {
  /** @internal Those of a tokenizer_config.json. */
  readonly settings: Config;
  /** The `model` of its tokenizer.json. */
  readonly #modelSettings: TokenizerFile['model'];
  readonly #model: LibraryModel;
  readonly #specials: Set<number>;
  readonly #decode: (tokens: string[]) => string;
  readonly #encode: TextEncoder;
  readonly #layouts: Layouts;
  readonly #chat: Recipe['chat'];

  /** Only `load` makes one. */
  protected constructor(recipe: unknown) {
    const { label, describe, settings, chat } = recipe as Recipe;
    this.settings = settings;
    this.#chat = chat;
    try {
      const file = describe();
      this.#modelSettings = file.model;
      const model = (this.#model = modelOf(file));
      this.#specials = new Set(file.added_tokens.filter((token) => token.special).map((token) => token.id));
      this.#encode = textEncoder(file, model, settings);
      this.#layouts = layoutsOf(file.post_processor, (token) => this.idOf(token) ?? model.unk_token_id!);
      this.#decode = textDecoder(file);
    } catch (cause) {
      throw new FormatError(`${label}: the tokenizer is damaged or not supported: ${messageOf(cause)}`, { cause });
    }
  }

  /** @internal */
  static from(recipe: Recipe): BaseTokenizer {
    return new this(recipe);
  }

  /** The ids of `text`, with the special tokens that the model expects around it. It never truncates. */
  encode(text: string): number[];
  encode(text: string, second?: unknown): number[] {
    if (!isString(text)) refuse(text, 'tokenizer.encode', 'text', 'a string');
    // Anything else may be the index that `map` passes.
    if (isString(second)) {
      throw new ArgumentError('tokenizer.encode: it takes one text; for two, use batch([first], { pairs: [second] })');
    }
    const ids = this.encodePlain(text);
    return ([] as number[]).concat(...this.#layouts[0].map((slot) => ('ids' in slot ? slot.ids : ids)));
  }

  /** The text of `ids`, special tokens included. */
  decode(ids: ArrayLike<number>): string {
    if (!isList(ids)) refuse(ids, 'tokenizer.decode', 'ids', 'an array of token ids');
    const list = Array.from(ids, (id: unknown, at) => {
      const value = typeof id === 'bigint' ? Number(id) : id;
      if (!this.#knows(value)) refuse(value, 'tokenizer.decode', `ids[${at}]`, 'an id of the vocabulary');
      return value as number;
    });
    return this.#tidy(this.#textOf(list));
  }

  /**
   * Encodes texts, or pairs of texts, into rows of one length. A tokenizer with no pad token pads with its end token,
   * which the mask hides all the same.
   */
  batch(texts: readonly string[], options: BatchOptions = {}, ...surplus: never[]): TokenBatch {
    const op = 'tokenizer.batch';
    STRINGS.parse(texts, op, 'texts');
    const { pairs, maxLength = Infinity } = parseOptions(op, BATCH_OPTIONS, options, surplus);
    if (pairs && pairs.length !== texts.length) {
      throw new ArgumentError(`${op}: there are ${texts.length} texts, but ${pairs.length} pairs`);
    }
    const specials = this.specialCount(pairs ? 2 : 1);
    if (maxLength < specials)
      refuse(maxLength, op, 'options.maxLength', `at least ${specials}, for the special tokens`);
    const padsLeft = this.isLeft('padding_side');
    const rows = texts.map((text, row) => {
      const whole = (pairs ? [text, pairs[row]] : [text]).map((part) => this.pieces(part));
      return this.arrangeCut(whole, maxLength);
    });
    const width = rows.reduce((most, { ids }) => Math.max(most, ids.length), 0);
    const padded = <T>(listOf: (row: Arranged) => T[], filler: () => T) =>
      rows.map(listOf).map((list) => {
        const padding = Array.from({ length: width - list.length }, filler);
        return padsLeft ? padding.concat(list) : list.concat(padding);
      });
    const padId = this.specialId('pad_token') ?? this.specialId('eos_token') ?? 0;
    return {
      ids: padded(
        (row) => row.ids,
        () => padId,
      ),
      mask: padded(
        (row) => row.ids.map((): number => 1),
        () => 0,
      ),
      typeIds: padded(
        (row) => row.typeIds,
        () => 0,
      ),
      offsets: padded(
        (row) => row.offsets,
        (): [number, number] => [0, 0],
      ),
    };
  }

  /** The ids of a conversation in the model's chat template, up to where the answer begins. */
  encodeChat(messages: readonly ChatMessage[], options: EncodeChatOptions = {}, ...surplus: never[]): number[] {
    const op = 'tokenizer.encodeChat';
    MESSAGES.parse(messages, op, 'messages');
    return this.encodePlain(this.chatText(op, messages, parseOptions(op, CHAT_OPTIONS, options, surplus)));
  }

  /** @internal A conversation as the chat template lays it out. */
  chatText(op: string, messages: readonly ChatMessage[], options: EncodeChatOptions = {}): string {
    const { addGenerationPrompt: add_generation_prompt = true, variables } = options;
    const tokens = namedTokens(this.settings);
    if (!this.#chat) throw new ArgumentError(`${op}: this model has no chat template`);
    return this.#chat.render(op, { ...tokens, add_generation_prompt, ...variables, messages });
  }

  /** @internal The ids of `text`, with no special tokens added. */
  encodePlain(text: string): number[] {
    return this.#encode(text, false).ids;
  }

  /** @internal As `encodePlain`, with each token's place in `text` and its word. */
  pieces(text: string): Pieces {
    return this.#encode(text, true);
  }

  /** @internal Puts the special tokens around the pieces of one text or two, or around slices of them. */
  arrange(first: Pieces, second?: Pieces): Arranged {
    return arrange(this.#layouts, second ? [first, second] : [first]);
  }

  /** @internal As `arrange`, within `maxLength` tokens. */
  arrangeCut(texts: Pieces[], maxLength: number): Arranged {
    const lengths = texts.map(({ ids }) => ids.length);
    const kept = shares(maxLength - this.specialCount(texts.length), lengths);
    const starts = lengths.map((length, at) => (this.isLeft('truncation_side') ? length - kept[at] : 0));
    return arrange(
      this.#layouts,
      texts.map((text, at) => slicePieces(text, starts[at], starts[at] + kept[at])),
    );
  }

  /** @internal How many special tokens go around one text, or around two. */
  specialCount(texts: number): number {
    return this.#layouts[texts - 1].flatMap((slot) => ('ids' in slot ? slot.ids : [])).length;
  }

  /** @internal */
  isLeft(key: 'truncation_side' | 'padding_side'): boolean {
    return this.settings.get(key, SIDE, 'right') === 'left';
  }

  /** @internal The text as a reader sees it: no special tokens, and none of the ids that only pad a vocabulary. */
  readable(ids: number[]): string {
    return this.#textOf(ids.filter((id) => this.#knows(id) && !this.#specials.has(id)));
  }

  /** @internal The id of the token that the settings name as, say, 'eos_token'. */
  specialId(key: string): number | undefined {
    return this.idOf(namedTokens(this.settings)[key]);
  }

  /** @internal */
  idOf(token: string): number | undefined {
    return this.#model.tokens_to_ids.get(token);
  }

  /** @internal As `decode`, which may tidy the spaces before punctuation, but of the tokens that `readable` keeps. */
  tidyText(ids: number[]): string {
    return this.#tidy(this.readable(ids));
  }

  /** @internal Whether a token within a word has a mark, as WordPiece's ##. */
  get marksSubwords(): boolean {
    return Boolean(this.#modelSettings.continuing_subword_prefix);
  }

  /** @internal */
  tokenOf(id: number): string | undefined {
    return this.#model.vocab[id];
  }

  /** @internal The most tokens that the settings allow, or Infinity. transformers writes 1e30 for no limit. */
  get modelMaxLength(): number {
    const limit = this.settings.number('model_max_length', Infinity);
    return limit > 1e20 ? Infinity : limit;
  }

  /** BPE keeps the spaces that the text had, so there transformers passes over this setting. */
  #tidy(text: string): string {
    return this.settings.values.clean_up_tokenization_spaces && !this.#modelSettings.merges ? cleanUp(text) : text;
  }

  #textOf(ids: number[]): string {
    const text = this.#decode(ids.map((id) => this.tokenOf(id)!));
    return this.settings.values.tokenizer_class === 'WhisperTokenizer' ? text.replace(TIMESTAMPS, '') : text;
  }

  #knows(id: unknown): boolean {
    return isCount(id) && this.tokenOf(id) !== undefined;
  }
}
