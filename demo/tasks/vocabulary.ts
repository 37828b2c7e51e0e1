import type { Tokenizer } from 'fourlane/models';

const UNKNOWN_TOKEN = /^(\[UNK\]|<unk>)$/;
const LEAST_KNOWN_SHARE = 0.6;

const LONG_LATIN_WORD = /\p{Script=Latin}{4,}/gu;
const SAMPLE = { characters: 20_000, leastWords: 6, leastWholeShare: 0.5 };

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
  const isUnknown = (id: number) => UNKNOWN_TOKEN.test(tokenizer.decode([id]).trim());
  return (text) => {
    // Emoji are no letters, but they too are all the same to a model that lacks them.
    if (lettersIn(text) === 0) return tokenizer.encode(text).some(isUnknown);
    // A word of one letter cannot be told from a spelled one.
    const words = text.replace(/(?<![\p{L}\p{M}])\p{Script=Latin}(?![\p{L}\p{M}])/gu, '');
    const read = tokenizer.encode(words).reduce((sum, id) => sum + knownLetters(id), 0);
    return read < LEAST_KNOWN_SHARE * lettersIn(words);
  };
}

/**
 * Whether the model knows most words of a text only in scraps, as an English one does those of German or Spanish. Any
 * one line may have rare words, so this is a test for a whole text.
 */
export function isKnownInScraps(tokenizer: Tokenizer, text: string): boolean {
  const words = text.slice(0, SAMPLE.characters).match(LONG_LATIN_WORD) ?? [];
  const oneToken = tokenizer.encode('').length + 1;
  const whole = words.filter((word) => tokenizer.encode(word).length <= oneToken);
  return words.length >= SAMPLE.leastWords && whole.length < SAMPLE.leastWholeShare * words.length;
}
