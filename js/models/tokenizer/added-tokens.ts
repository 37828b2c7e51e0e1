// Tokens that are found in a text whole, before the rest of it is cut into words.
import { trimEnd, trimStart, WORD } from './characters.js';
import { slice, type Traced } from './traced.js';

/** An entry of `added_tokens` in a tokenizer.json. */
export interface AddedToken {
  id: number;
  content: string;
  special?: boolean;
  /** Whether it is looked for in the normalized text. By default, if it is not special. */
  normalized?: boolean;
  /** Whether it counts only where no letter or digit touches it. */
  single_word?: boolean;
  /** Whether it swallows the white space before it. */
  lstrip?: boolean;
  rstrip?: boolean;
}

/** A stretch of a text, which may be an added token with the spaces that it swallows. */
export type Part = Traced & { token?: AddedToken };

const ENDS_IN_WORD = new RegExp(`[${WORD}]$`, 'u');
const STARTS_IN_WORD = new RegExp(`^[${WORD}]`, 'u');

/** A character takes up to two code units. */
const touchesWord = (text: string, start: number, end: number) =>
  ENDS_IN_WORD.test(text.slice(Math.max(0, start - 2), start)) || STARTS_IN_WORD.test(text.slice(end, end + 2));

/** Gives a function that cuts a text into the tokens, which are given by their spelling, and the texts between. */
export function tokenFinder(tokens: Map<string, AddedToken>): (source: Traced) => Part[] {
  const longestFirst = [...tokens.keys()].filter(Boolean).sort((a, b) => b.length - a.length);
  const literals = longestFirst.map((spelling) => spelling.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'));
  const pattern = new RegExp(literals.join('|') || '(?!)', 'g');
  return (source) => {
    const { text } = source;
    const parts: Part[] = [];
    let done = 0;
    for (const { 0: spelling, index } of text.matchAll(pattern)) {
      const token = tokens.get(spelling)!;
      const end = index + spelling.length;
      if (token.single_word && touchesWord(text, index, end)) continue;
      const start = token.lstrip ? done + trimEnd(text.slice(done, index)).length : index;
      parts.push(slice(source, done, start));
      done = token.rstrip ? text.length - trimStart(text.slice(end)).length : end;
      parts.push({ ...slice(source, start, done), token });
    }
    return [...parts, slice(source, done)].filter((part) => part.text);
  };
}
