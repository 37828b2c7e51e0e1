// Takes a text through the steps of a tokenizer.json, up to the post-processor's special tokens.
import type { Config } from '../config.js';
import { type AddedToken, type Part, tokenFinder } from './added-tokens.js';
import { type Pieces, trimSpan } from './layout.js';
import type { TokenizerFile } from './recipe.js';
import { normalizer, preTokenizer, stepsOf } from './steps.js';
import { spanOf, traced } from './traced.js';
import { type Emit, type LibraryModel, wordEncoder } from './words.js';

/** Without `withOffsets` only the ids are filled in. */
export type TextEncoder = (text: string, withOffsets: boolean) => Pieces;

export function textEncoder(file: TokenizerFile, model: LibraryModel, settings: Config): TextEncoder {
  const normalize = normalizer(file.normalizer);
  const cutIntoWords = preTokenizer(file.pre_tokenizer);
  const encodeWord = wordEncoder(file.model, model);
  const trimmers = stepsOf(file.post_processor).filter((step) => step.trim_offsets);
  const splitsSpecials = settings.flag('split_special_tokens', false);
  const [raw, normalized] = [new Map<string, AddedToken>(), new Map<string, AddedToken>()];
  for (const token of file.added_tokens) {
    if (token.special && splitsSpecials) continue;
    if (token.normalized ?? !token.special) normalized.set(normalize({ text: token.content }).text, token);
    else raw.set(token.content, token);
  }
  const [findRaw, findNormalized] = [raw, normalized].map(tokenFinder);

  return (input, withOffsets) => {
    // Half a surrogate pair becomes U+FFFD, as it does in UTF-8.
    const text = input.replace(/\p{Cs}/gu, '\ufffd');
    const parts = findRaw(withOffsets ? traced(text) : { text })
      .flatMap((part) => (part.token ? part : findNormalized(normalize(part))))
      .flatMap<Part>((part, at) => (part.token ? part : cutIntoWords(part, at === 0)));
    const { ids, offsets, words }: Pieces = { ids: [], offsets: [], words: [] };
    let word = 0;
    const emit: Emit = (id, start, end) => {
      ids.push(id);
      if (!withOffsets) return;
      const part = parts[word];
      let span = spanOf(part.origins!, start, end);
      for (const step of trimmers) {
        const keepsOneSpace = step.add_prefix_space !== false && (ids.length === 1 || span[0] === 0);
        span = trimSpan(text, part.token ? part.text : model.vocab[id], span, keepsOneSpace);
      }
      offsets.push(span);
      words.push(word);
    };
    for (const part of parts) {
      if (part.token) emit(part.token.id, 0, part.text.length);
      else encodeWord(part.text, emit);
      word++;
    }
    return { ids, offsets, words };
  };
}
