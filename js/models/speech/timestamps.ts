// Timestamps are tokens, which stand in pairs around each phrase.
import type { LogitProcessor } from '../generation/logit-processors.js';
import { STRIDE } from '../networks/whisper.js';
import type { SpecialTokens } from './prompt.js';

/** Its times are frames. */
export interface Phrase {
  ids: number[];
  start: number;
  /** Missing if the model broke off. */
  end?: number;
}

/** transformers' WhisperTimeStampLogitsProcessor. The first timestamp is at most `latestStart` steps in. */
export function timestampRules(
  { end, noTimestamps }: SpecialTokens,
  promptLength: number,
  latestStart: number,
): LogitProcessor {
  const zero = noTimestamps + 1;
  return (logits, ids) => {
    const { size } = logits;
    const forbid = (from: number, to = size) =>
      from < to && logits.narrow(0, from, Math.min(to, size) - from).fill(-Infinity);
    const made = ids.slice(promptLength);
    if (made.length === 0) {
      forbid(0, zero);
      forbid(zero + latestStart + 1);
      return logits;
    }
    const isAfterTime = made.at(-1)! >= zero;
    if (isAfterTime && (made.at(-2) ?? zero) >= zero) {
      forbid(noTimestamps);
      return logits;
    }
    // Time never runs back, and only the start of a phrase may repeat the end of the one before.
    forbid(noTimestamps, Math.max(noTimestamps, ...made) + Number(!isAfterTime));
    if (isAfterTime) forbid(0, end);
    const [words, times] = logits.split([zero, size - zero]);
    if (times.logsumexp().item() > words.max().item()) forbid(0, zero);
    return logits;
  };
}

/** The phrases in the tokens of a window that starts at frame `offset`. A last one with only its start has no ids. */
export function phrasesOf(tokens: readonly number[], { end, noTimestamps }: SpecialTokens, offset: number): Phrase[] {
  const phrases: Phrase[] = [];
  let open: Phrase | undefined;
  for (const id of tokens) {
    const time = id > noTimestamps ? offset + STRIDE * (id - noTimestamps - 1) : undefined;
    if (open && time !== undefined) [open.end, open] = [time, undefined];
    else if (!open) phrases.push((open = { ids: [], start: time ?? phrases.at(-1)?.end ?? offset }));
    if (id < end) open!.ids.push(id);
  }
  return phrases;
}
