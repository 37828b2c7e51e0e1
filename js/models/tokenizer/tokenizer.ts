import { Tokenizer as Pipeline } from '@huggingface/tokenizers';
import { FormatError } from '../../index.js';
import { refuse } from '../../support/kinds.js';
import { isCount, isList, isRecord, isString, messageOf } from '../../support/values.js';
import { Config } from '../config.js';
import type { ChatMessage, Tokenizer } from '../text/types.js';
import { type AddedToken, tokenFinder } from './added-tokens.js';
import type { ChatTemplate } from './chat-template.js';
import { mendDecoder, normalizer, preTokenizer } from './steps.js';

/** The content of a tokenizer.json. */
export interface TokenizerFile extends Record<string, unknown> {
  added_tokens: AddedToken[];
  model: Record<string, unknown>;
}

/** Settings give a token as its text, or as an object with flags. */
export function contentOf(token: unknown): string | undefined {
  const text = isRecord(token) ? token.content : token;
  return isString(text) ? text : undefined;
}

/** The tokens that have a role, such as 'eos_token', with their texts. */
export function namedTokens(settings: Config): Record<string, string> {
  const { extra_special_tokens: extra } = settings.values;
  const entries = Object.entries(settings.values).filter(([key]) => key.endsWith('_token'));
  const texts = [...entries, ...Object.entries(isRecord(extra) ? extra : {})].map(([key, token]) => [
    key,
    contentOf(token),
  ]);
  return Object.fromEntries(texts.filter(([, text]) => text));
}

/** Gives a function from a word to its tokens. */
function wordEncoder({ model: values }: TokenizerFile, pipeline: Pipeline): (word: string) => string[] {
  const settings = new Config('model', values);
  const model = pipeline.model!;
  if (!settings.has('merges')) {
    settings.expect({ byte_fallback: false });
    return (word) => model([word]);
  }
  settings.expect({ dropout: 0, continuing_subword_prefix: '' });
  if (values.unk_token || values.byte_fallback || values.end_of_word_suffix) return (word) => model([word]);
  // A character that has no token is dropped before merging, so its neighbours may merge.
  const isKnown = (text: string) => model.tokens_to_ids.has(text);
  return (word) => model([values.ignore_merges && isKnown(word) ? word : [...word].filter(isKnown).join('')]);
}

/** Gives a function from a text to its tokens, without those that the model expects around it. */
function textEncoder(file: TokenizerFile, pipeline: Pipeline, settings: Config): (text: string) => string[] {
  const normalize = normalizer(file.normalizer, pipeline.normalizer);
  const cutIntoWords = preTokenizer(file.pre_tokenizer, pipeline.pre_tokenizer);
  const encodeWord = wordEncoder(file, pipeline);
  const splitsSpecials = settings.flag('split_special_tokens', false);
  const [raw, normalized] = [new Map<string, AddedToken>(), new Map<string, AddedToken>()];
  for (const token of file.added_tokens) {
    if (token.special && splitsSpecials) continue;
    if (token.normalized ?? !token.special) normalized.set(normalize(token.content), token);
    else raw.set(token.content, token);
  }
  const [findRaw, findNormalized] = [raw, normalized].map(tokenFinder);
  return (text) =>
    // Half a surrogate pair becomes U+FFFD, as it does in UTF-8.
    findRaw(text.replace(/\p{Cs}/gu, '\ufffd'))
      .flatMap((part) => (isString(part) ? findNormalized(normalize(part)) : [part]))
      .flatMap((part, at) => (isString(part) ? cutIntoWords(part, at === 0).flatMap(encodeWord) : part.content));
}

/** A model's tokenizer, with what the models need beyond the public interface. */
export class TextTokenizer implements Tokenizer {
  readonly #pipeline: Pipeline;
  readonly #tokenize: (text: string) => string[];

  /** `settings` are those of a tokenizer_config.json. Whatever `describe` throws counts as damage too. */
  constructor(
    label: string,
    describe: () => TokenizerFile,
    readonly settings: Config,
  ) {
    try {
      const file = describe();
      const clean_up_tokenization_spaces = settings.values.clean_up_tokenization_spaces ?? false;
      this.#pipeline = new Pipeline(file, { clean_up_tokenization_spaces });
      this.#tokenize = textEncoder(file, this.#pipeline, settings);
      mendDecoder(file.decoder, this.#pipeline.decoder);
    } catch (cause) {
      throw new FormatError(`${label}: the tokenizer is damaged or not supported: ${messageOf(cause)}`, { cause });
    }
  }

  encode(text: string): number[] {
    if (!isString(text)) refuse(text, 'tokenizer.encode', 'text', 'a string');
    const tokens = this.#tokenize(text);
    return this.#idsOf(this.#pipeline.post_processor?.post_process(tokens, null, true).tokens ?? tokens);
  }

  decode(ids: ArrayLike<number>): string {
    if (!isList(ids)) refuse(ids, 'tokenizer.decode', 'ids', 'an array of token ids');
    const list = Array.from(ids, (id: unknown, at) => {
      const value = typeof id === 'bigint' ? Number(id) : id;
      if (!this.#knows(value)) refuse(value, 'tokenizer.decode', `ids[${at}]`, 'an id of the vocabulary');
      return value as number;
    });
    return list.length > 0 ? this.#pipeline.decode(list) : '';
  }

  /** The text as a reader sees it: no special tokens, and none of the ids that only pad a model's vocabulary. */
  readable(ids: number[]): string {
    const known = ids.filter((id) => this.#knows(id));
    const options = { skip_special_tokens: true, clean_up_tokenization_spaces: false };
    return known.length > 0 ? this.#pipeline.decode(known, options) : '';
  }

  /** The id of the token that the settings name as, say, 'eos_token'. */
  specialId(key: string): number | undefined {
    return this.#pipeline.token_to_id(namedTokens(this.settings)[key]);
  }

  /** A conversation in a chat template, up to where the model's answer begins. */
  encodeChat(op: string, template: ChatTemplate, messages: readonly ChatMessage[]): number[] {
    const text = template(op, { ...namedTokens(this.settings), messages, add_generation_prompt: true });
    return this.#idsOf(this.#tokenize(text));
  }

  #idsOf(tokens: string[]): number[] {
    return tokens.map((token) => this.#pipeline.token_to_id(token) ?? this.#pipeline.model!.unk_token_id!);
  }

  #knows(id: unknown): boolean {
    return isCount(id) && this.#pipeline.id_to_token(id) !== undefined;
  }
}
