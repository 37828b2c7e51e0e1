// Cuts one word into tokens of the vocabulary.
import { BPE, Unigram, WordPiece } from '@huggingface/tokenizers';
import { utf8 } from '../../support/bytes.js';
import { choice } from '../../support/kinds.js';
import { Config } from '../config.js';
import { MARK } from './descriptions.js';
import { kindOf, type TokenizerFile } from './recipe.js';
import { spanOf, traced } from './traced.js';

/** Takes a token, and the code units of the word that it stands for. */
export type Emit = (id: number, start: number, end: number) => void;
export type WordEncoder = (word: string, emit: Emit) => void;
export type LibraryModel = BPE | Unigram | WordPiece;

const byteToken = (byte: number) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`;

/** `cut` gives parts that spell the word. Those that are no tokens become bytes, or else the unknown token. */
function spelled(model: LibraryModel, values: Config['values'], cut: (word: string) => string[]): WordEncoder {
  const { tokens_to_ids: ids, unk_token_id: unknown, fuse_unk: fuses } = model;
  const fallsBack = Boolean(values.byte_fallback);
  return (word, emit) => {
    let [start, end] = [0, 0];
    const emitUnknown = () => start < end && unknown !== undefined && emit(unknown, start, end);
    for (const part of cut(word)) {
      const id = ids.get(part);
      const bytes = id === undefined && fallsBack && Array.from(utf8(part), (b) => ids.get(byteToken(b)));
      const known = bytes || [id];
      const isUnknown = known.includes(undefined) || (fuses && id === unknown);
      if (!isUnknown || !fuses) {
        emitUnknown();
        start = end;
      }
      // The last part may have a suffix that the word lacks.
      end = Math.min(end + part.length, word.length);
      if (isUnknown) continue;
      for (const token of known) emit(token!, start, end);
      start = end;
    }
    emitUnknown();
  };
}

/**
 * SentencePiece merges a whole text as one word. No merge crosses a place that no token spans, so cutting it before
 * its words changes nothing, and lets the library remember them.
 */
function byWords(tokens: string[], merge: (word: string) => string[]): (text: string) => string[] {
  const beforeMarks = new Set<string>();
  tokens.forEach((token) => {
    for (let at = 0; (at = token.indexOf(MARK, at + 1)) > 0;) beforeMarks.add(token[at - 1]);
  });
  return (text) => {
    const starts = [0];
    for (let at = 0; (at = text.indexOf(MARK, at + 1)) > 0;) if (!beforeMarks.has(text[at - 1])) starts.push(at);
    return starts.flatMap((start, at) => merge(text.slice(start, starts[at + 1])));
  };
}

function wordPieces(model: LibraryModel, prefixLength: number): WordEncoder {
  return (word, emit) => {
    let end = 0;
    for (const token of model.encode([word])) {
      const [id, start] = [model.tokens_to_ids.get(token) ?? model.unk_token_id!, end];
      end = id === model.unk_token_id ? word.length : start + token.length - (start && prefixLength);
      emit(id, start, end);
    }
  };
}

/** The vocabulary, with the added tokens in it. */
export function modelOf(file: TokenizerFile): LibraryModel {
  const [kind, values] = [kindOf(file), file.model as never];
  new Config('model', values).get('type', choice('BPE', 'Unigram', 'WordPiece', 'WordLevel'), undefined);
  const model = kind === 'Unigram' ? new Unigram(values, '') : new (kind === 'WordPiece' ? WordPiece : BPE)(values);
  for (const { id, content } of file.added_tokens) model.tokens_to_ids.set((model.vocab[id] = content), id);
  return model;
}

/** `values` are the `model` of a tokenizer.json, and `model` is what the library made of them. */
export function wordEncoder(values: Config['values'], model: LibraryModel): WordEncoder {
  const settings = new Config('model', values);
  if (!settings.has('merges')) {
    settings.expect({ byte_fallback: false });
    if (Array.isArray(values.vocab)) return spelled(model, values, (word) => (model as Unigram).tokenize(word));
    if (!settings.has('continuing_subword_prefix')) return spelled(model, values, (word) => [word]);
    return wordPieces(model, String(values.continuing_subword_prefix).length);
  }
  settings.expect({ dropout: 0, continuing_subword_prefix: '' });
  const isKnown = (text: string) => model.tokens_to_ids.has(text);
  const merge = (word: string) => (model as unknown as { bpe(word: string): string[] }).bpe(word);
  const cut = values.byte_fallback && !values.end_of_word_suffix ? byWords(model.vocab, merge) : merge;
  const merged = spelled(model, values, (word) => (values.ignore_merges && isKnown(word) ? [word] : cut(word)));
  if (values.unk_token || values.byte_fallback || values.end_of_word_suffix) return merged;
  return (word, emit) => {
    // A character that has no token is dropped before merging, so its neighbours may merge.
    const kept = values.ignore_merges && isKnown(word) ? word : [...word].filter(isKnown).join('');
    if (kept === word) return merged(word, emit);
    // The original then counts the tokens' bytes from the word's start, as if nothing were missing.
    const { origins } = traced(word);
    const byByte = [...new Set(origins)].flatMap((span) => Array.from(utf8(word.slice(...span)), () => span));
    let done = 0;
    merged(kept, (id, start, end) => emit(id, ...spanOf(byByte, done, (done += utf8(kept.slice(start, end)).length))));
  };
}
