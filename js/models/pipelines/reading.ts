// Tokenizes the texts of one call a stretch at a time, so that the event loop runs however long they are.
import type { BaseTokenizer } from '../tokenizer/base.js';
import type { Pieces } from '../tokenizer/layout.js';
import type { Span } from '../tokenizer/traced.js';
import { pause } from '../turns.js';

/** Gives `tokenizer.pieces(text)`, or only its beginning once that has `enough` tokens. */
export type Read = (text: string, enough?: number) => Promise<Pieces>;

/** So many characters are tokenized between two pauses. */
const STRETCH = 8192;
/** A word so far from both ends of a stretch has the tokens that it has in the whole text. */
const MARGIN = 256;

/** The last token that begins a word by `limit`, and is the first to begin at its place; or -1. */
function lastWordStart({ offsets, words }: Pieces, limit: number): number {
  for (let at = words.length - 1; at > 0; at--) {
    const [start] = offsets[at];
    if (start <= limit && start > offsets[at - 1][0] && words[at] !== words[at - 1]) return at;
  }
  return -1;
}

export function textReader(tokenizer: BaseTokenizer, signal: AbortSignal | undefined): Read {
  let sincePause = Infinity;
  return async (text, enough = Infinity) => {
    const all: Pieces = { ids: [], offsets: [], words: [] };
    // The tokens before `done` are in `all`. A stretch begins some words before that, at `base`.
    let [base, done, size] = [0, 0, STRETCH];
    do {
      const stretch = text.slice(base, done + size);
      if ((sincePause += stretch.length + MARGIN) > STRETCH) {
        await pause(signal);
        sincePause = 0;
      }
      const part = tokenizer.pieces(stretch);
      const isLast = done + size >= text.length;
      const end = isLast ? part.ids.length : lastWordStart(part, stretch.length - MARGIN);
      const first = part.offsets.findIndex(([start]) => base + start >= done);
      if (!isLast && (first < 0 || end <= first)) {
        // One word fills the stretch.
        size *= 4;
        continue;
      }
      const firstWord = (all.words.at(-1) ?? -1) + 1;
      for (let at = first; at >= 0 && at < end; at++) {
        all.ids.push(part.ids[at]);
        all.offsets.push(part.offsets[at].map((offset) => base + offset) as Span);
        all.words.push(firstWord + part.words[at] - part.words[first]);
      }
      if (isLast) break;
      const [next] = part.offsets[end];
      done = base + next;
      base += part.offsets[lastWordStart(part, next - MARGIN)]?.[0] ?? 0;
      size = STRETCH;
    } while (all.ids.length < enough);
    return all;
  };
}
