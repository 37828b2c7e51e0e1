// From a model's tokens to the pieces of text that a caller iterates over.
import type { AutoTokenizer } from '../tokenizer/tokenizer.js';
import { type GenerateOptions, STOPS } from './options.js';
import { StopFinder } from './stops.js';
import { TextStream } from './text-stream.js';
import { type Continuation, type FinishReason, nextTokens } from './tokens.js';

/** The tokens of one text. */
export interface Usage {
  /** All that the model was given. In a chat they include the history. */
  promptTokens: number;
  /** Those of them that a chat's cache held already. */
  cachedTokens: number;
  /** Those that it made, without an end token. */
  completionTokens: number;
}

/** A text as it is made, in pieces of whole characters. */
export interface Generation extends AsyncGenerator<string, void, undefined> {
  /** Set when the text has come to its end. It stays undefined after a break, an abort or an error. */
  readonly finishReason: FinishReason | undefined;
  /** Set with `finishReason`. */
  readonly usage: Usage | undefined;
}

/** @internal */
export type TextPieces = AsyncGenerator<string, { finishReason: FinishReason; usage: Usage }, undefined>;

/** @internal `before` are the last tokens of a text that this one continues, and so may need a space after. */
export async function* textPieces(
  continuation: Continuation,
  options: GenerateOptions,
  tokenizer: AutoTokenizer,
  before: number[] = [],
): TextPieces {
  const stops = [options.stop ?? continuation.defaults.get('stop_strings', STOPS, [])].flat();
  const [stream, finder] = [new TextStream(tokenizer, before), new StopFinder(stops)];
  const usage = { promptTokens: continuation.prompt.length, cachedTokens: 0, completionTokens: 0 };
  // A special token is no part of the text, so a stop string that names one is met by its id.
  const specials = stops.flatMap((stop) => tokenizer.idOf(stop) ?? []).filter((id) => tokenizer.readable([id]) === '');
  const tokens = nextTokens({ ...continuation, endTokens: [...continuation.endTokens, ...specials] }, options);
  for (;;) {
    const { done, value } = await tokens.next();
    const piece = done ? finder.push(stream.finish()) + finder.finish() : finder.push(stream.push(value));
    if (!done) usage.completionTokens++;
    if (piece) yield piece;
    if (finder.hasStopped) return { finishReason: 'stop', usage };
    if (done) return { finishReason: value, usage };
  }
}

/** @internal Calls `start` at once, so that it reads its arguments at the call. What it throws, iterating throws. */
export function generation(start: () => TextPieces): Generation {
  let pieces: TextPieces | undefined;
  let failure: unknown;
  try {
    pieces = start();
  } catch (error) {
    failure = error;
  }
  async function* all(): AsyncGenerator<string, void, undefined> {
    if (!pieces) throw failure;
    Object.assign(result, yield* pieces);
  }
  const result = Object.assign(all(), { finishReason: undefined, usage: undefined });
  return result;
}
