// What the tasks of an encoder share.
import { ArgumentError, scope, type Tensor } from '../../index.js';
import { show } from '../../support/values.js';
import type { HeadKind } from '../options.js';
import { batchesOf, type Row } from '../text/batches.js';
import { Bert } from '../text/bert.js';
import { pause } from '../turns.js';
import type { Read } from './reading.js';
import { requireModel, type Task } from './task.js';

/** A task that needs an encoder with this head. */
export function headTask<Call>(head: HeadKind, bind: (op: string, model: Bert) => Call): Task<Bert, Call> {
  return {
    async load(source, options) {
      if ((options.head ?? head) === head) return Bert.load(source, { ...options, head });
      throw new ArgumentError(`pipeline: this task takes the head '${head}', not ${show(options.head)}`);
    },
    bind(op, model) {
      requireModel(op, model, { Bert });
      if (model.head === head) return bind(op, model);
      const loaded = model.head ? `the head '${model.head}'` : 'no head';
      throw new ArgumentError(`${op}: the model was loaded with ${loaded}; pass { head: '${head}' } to Bert.load`);
    },
  };
}

/** One input or several, as an array that the caller can no longer change. */
export const listed = <T>(input: T | readonly T[]): T[] => (Array.isArray(input) ? [...input] : [input as T]);

/** As `map`, one item after the other. */
export async function mapInTurns<T, U>(
  items: T[],
  signal: AbortSignal | undefined,
  make: (item: T) => Promise<U>,
): Promise<U[]> {
  signal?.throwIfAborted();
  const made = [];
  for (const item of items) made.push(await make(item));
  return made;
}

/** Runs the rows batch by batch, and gives what `read` takes from each row's part of the output, in the rows' order. */
export async function readRows<R extends Row, T>(
  rows: readonly R[],
  signal: AbortSignal | undefined,
  run: (batch: R[]) => Tensor,
  read: (output: Tensor, row: R) => T,
): Promise<T[]> {
  const results = new Array<T>(rows.length);
  for (const batch of batchesOf(rows)) {
    scope(() => {
      const output = run(batch.map((index) => rows[index]));
      batch.forEach((index, at) => (results[index] = read(output.index(at), rows[index])));
    });
    await pause(signal);
  }
  return results;
}

/** A text or a pair, cut to what the model reads at once. */
export async function cutRow({ tokenizer, maxTokens }: Bert, read: Read, text: string, pair?: string): Promise<Row> {
  const enough = tokenizer.isLeft('truncation_side') ? Infinity : maxTokens;
  // Of two texts, it matters which is the longer.
  const texts = [await read(text, pair === undefined ? enough : Infinity)];
  if (pair !== undefined) texts.push(await read(pair, Math.max(enough, texts[0].ids.length)));
  const { ids, typeIds } = tokenizer.arrangeCut(texts, maxTokens);
  return { ids, typeIds };
}

/** How many of `limit` tokens the special ones leave for one text, or for two. */
export function roomFor(op: string, { tokenizer }: Bert, limit: number, texts: 1 | 2): number {
  const room = limit - tokenizer.specialCount(texts);
  if (room >= texts) return room;
  throw new ArgumentError(`${op}: the model reads ${limit} tokens, which leaves no room beside its special ones`);
}

/** Where the windows of `size` tokens begin that cover `length`, each sharing `overlap` with the one before. */
export function windowStarts(length: number, size: number, overlap: number): number[] {
  const starts = length > 0 ? [0] : [];
  for (let start = 0; start + size < length;) starts.push((start += size - overlap));
  return starts;
}
