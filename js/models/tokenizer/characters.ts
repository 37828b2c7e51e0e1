// Classes of characters as the original tokenizers, written in Rust, have them. Each goes inside a pattern's brackets.
import runs from './fixed-categories.json';

/** Unlike JavaScript's \s it has U+0085, and lacks U+FEFF. */
export const SPACE = String.raw`\p{White_Space}`;
export const WORD = String.raw`\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}`;

/**
 * A category as BERT's steps know it, which is from an old version of Unicode. The file has the lengths of the runs of
 * code points outside and inside it, in turn. tests/fixtures/models/generate_categories.py writes it.
 */
export function fixedCategory(name: keyof typeof runs): string {
  let next = 0;
  const edges = runs[name].map((length) => (next += length));
  return edges.map((edge, at) => (at % 2 ? `-\\u{${(edge - 1).toString(16)}}` : `\\u{${edge.toString(16)}}`)).join('');
}

export const trimStart = (text: string): string => text.replace(/^\p{White_Space}+/u, '');

/** Looking behind keeps the time linear where long runs of spaces are not at the end. */
export const trimEnd = (text: string): string => text.replace(/(?<!\p{White_Space})\p{White_Space}+$/u, '');
