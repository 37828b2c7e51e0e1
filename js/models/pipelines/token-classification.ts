import { parseOptions } from '../../support/kinds.js';
import { isString } from '../../support/values.js';
import { TEXT_OR_TEXTS } from '../kinds.js';
import type { Bert } from '../text/bert.js';
import { type Pieces, slicePieces } from '../tokenizer/layout.js';
import type { AutoTokenizer } from '../tokenizer/tokenizer.js';
import { headTask, listed, mapInTurns, readRows, roomFor, windowStarts } from './encoding.js';
import { textReader } from './reading.js';
import { CALL_OPTIONS, type CallOptions } from './task.js';

/** A run of words of one class. */
export interface Entity {
  /** The class, without the `B-` or `I-` before it. */
  label: string;
  /** The mean of its words' probabilities. */
  score: number;
  /** `text.slice(start, end)`. */
  word: string;
  /** Where it begins in the text. */
  start: number;
  /** Where it ends. */
  end: number;
}

/** The pipeline of 'token-classification'. It leaves out the words of the class 'O'. */
export interface ClassifyTokens {
  /** One text. */
  (text: string, options?: CallOptions): Promise<Entity[]>;
  /** Several. */
  (texts: readonly string[], options?: CallOptions): Promise<Entity[][]>;
}

/** A token's likeliest class. */
type Guess = Pick<Entity, 'label' | 'score'>;
type Word = Omit<Entity, 'word'>;

/** Windows that overlap by a quarter. Each speaks for its own stretch, which ends halfway through an overlap. */
function windowsOf({ tokenizer }: Bert, pieces: Pieces, room: number) {
  const overlap = room >> 2;
  return windowStarts(pieces.ids.length, room, overlap).map((start, at, { length }) => {
    const { ids, typeIds, sequences } = tokenizer.arrange(slicePieces(pieces, start, start + room));
    const [first, last] = [sequences.indexOf(0), sequences.lastIndexOf(0)];
    const from = at === 0 ? first : first + (overlap >> 1);
    const to = at === length - 1 ? last + 1 : first + room - overlap + (overlap >> 1);
    return { ids, typeIds, own: `${from}:${to}` };
  });
}

/** transformers' rule for whether a token goes on with the word before it. */
function continuesWord(tokenizer: AutoTokenizer, text: string, id: number, [start, end]: number[]): boolean {
  if (tokenizer.marksSubwords) return [...tokenizer.tokenOf(id)!].length !== [...text.slice(start, end)].length;
  return start > 0 && !text.slice(start - 1, start + 1).includes(' ');
}

/** A word has the class of its first token. */
function wordsOf(tokenizer: AutoTokenizer, text: string, { ids, offsets }: Pieces, guesses: Guess[]): Word[] {
  const unknown = tokenizer.specialId('unk_token');
  const words: Word[] = [];
  offsets.forEach(([start, end], at) => {
    if (at > 0 && ids[at] !== unknown && continuesWord(tokenizer, text, ids[at], offsets[at])) words.at(-1)!.end = end;
    else words.push({ ...guesses[at], start, end });
  });
  return words;
}

function entitiesOf(text: string, words: Word[]): Entity[] {
  const classOf = ({ label }: Word) => label.replace(/^[BI]-/, '');
  const runs: Word[][] = [];
  words.forEach((word, at) => {
    if (at > 0 && !word.label.startsWith('B-') && classOf(word) === classOf(words[at - 1])) runs.at(-1)!.push(word);
    else runs.push([word]);
  });
  const entities = runs.map((run) => {
    const [{ label, start }, { end }] = [run[0], run.at(-1)!];
    const score = run.reduce((sum, word) => sum + word.score, 0) / run.length;
    return { label: label.slice(label.indexOf('-') + 1), score, word: text.slice(start, end), start, end };
  });
  return entities.filter(({ label }) => label !== 'O');
}

/** @internal */
export const tokenClassification = /* @__PURE__ */ headTask('token-classification', (op, model) => {
  const { tokenizer, labels } = model;
  const room = roomFor(op, model, model.maxTokens, 1);
  return (async (input: string | string[], options: CallOptions = {}, ...surplus: never[]) => {
    TEXT_OR_TEXTS.parse(input, op, 'text');
    const { signal } = parseOptions(op, CALL_OPTIONS, options, surplus);
    const read = textReader(tokenizer, signal);
    const jobs = await mapInTurns(listed(input), signal, async (text) => {
      const pieces = await read(text);
      return { text, pieces, windows: windowsOf(model, pieces, room) };
    });
    const guesses = await readRows(
      jobs.flatMap(({ windows }) => windows),
      signal,
      (batch) => model.logitsOfBatch(op, batch),
      (logits, { own }) => {
        const { values, indices } = logits.index(own).softmax().max(1);
        const ids = indices.toTypedArray('int32');
        return Array.from(values.toTypedArray('float32'), (score, at) => ({ label: labels![ids[at]], score }));
      },
    );
    let done = 0;
    const results = jobs.map(({ text, pieces, windows }) => {
      const own = guesses.slice(done, (done += windows.length)).flat();
      return entitiesOf(text, wordsOf(tokenizer, text, pieces, own));
    });
    return isString(input) ? results[0] : results;
  }) as ClassifyTokens;
});
