import type { Tokenizer } from 'fourlane/models';

const UNKNOWN_TOKEN = /^(\[UNK\]|<unk>)$/;
const LEAST_KNOWN_SHARE = 0.6;

const lettersIn = (text: string) => text.match(/\p{L}/gu)?.length ?? 0;

/** A token of one letter is spelling, except where that letter is a word, or may be one, as a Japanese particle is. */
function lettersKnownIn(piece: string): number {
  if (UNKNOWN_TOKEN.test(piece)) return 0;
  if (lettersIn(piece) !== 1) return lettersIn(piece);
  return /[\p{sc=Han}가-힣]/u.test(piece) ? 1 : /[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(piece) ? 0.5 : 0;
}

/**
 * Gives a test of whether a text is mostly unknown to a model. Its tokenizer turns such a text into the unknown token,
 * as an English one does with Thai, or spells it letter by letter, as it does with Russian.
 */
export function foreignTextTest(tokenizer: Tokenizer): (text: string) => boolean {
  const known = new Map(tokenizer.encode('').map((id) => [id, 0]));
  function knownLetters(id: number): number {
    if (!known.has(id)) {
      known.set(id, lettersKnownIn(tokenizer.decode([id]).trim()));
    }
    return known.get(id)!;
  }
  return (text) => {
    // A word of one letter cannot be told from a spelled one.
    const words = text.replace(/(?<![\p{L}\p{M}])\p{Script=Latin}(?![\p{L}\p{M}])/gu, '');
    const read = tokenizer.encode(words).reduce((sum, id) => sum + knownLetters(id), 0);
    return read < LEAST_KNOWN_SHARE * lettersIn(words);
  };
}
