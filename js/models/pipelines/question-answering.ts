// The algorithm is that of the pipeline in transformers 4.57, with its defaults.
import { ArgumentError, type Tensor } from '../../index.js';
import { parseOptions } from '../../support/kinds.js';
import { isString } from '../../support/values.js';
import { TEXT_OR_TEXTS } from '../kinds.js';
import type { Bert } from '../text/bert.js';
import { type Pieces, slicePieces } from '../tokenizer/layout.js';
import { headTask, listed, mapInTurns, readRows, roomFor, windowStarts } from './encoding.js';
import { textReader } from './reading.js';
import { best } from './scores.js';
import { CALL_OPTIONS, type CallOptions } from './task.js';

/** A stretch of a context. */
export interface Answer {
  /** `context.slice(start, end)`. It is empty only if the context has no tokens. */
  answer: string;
  /** Its probability, summed over the likeliest spans with this text in all windows, so it may exceed 1. */
  score: number;
  /** Where it begins in the context. */
  start: number;
  /** Where it ends. */
  end: number;
}

/** The pipeline of 'question-answering'. */
export interface AnswerQuestions {
  /** One question. */
  (question: string, context: string, options?: CallOptions): Promise<Answer>;
  /** Several, about one context or about one each. */
  (questions: readonly string[], contexts: string | readonly string[], options?: CallOptions): Promise<Answer[]>;
  /** One question about each of several contexts. */
  (question: string, contexts: readonly string[], options?: CallOptions): Promise<Answer[]>;
}

interface Window {
  ids: number[];
  typeIds: number[];
  /** The part of the context that it holds, and where in the row that begins. */
  part: Pieces;
  first: number;
}

type ScoredSpan = Omit<Answer, 'answer'>;

const WINDOW_TOKENS = 384;
const OVERLAP_TOKENS = 128;
const ANSWER_TOKENS = 15;
const SPANS_A_WINDOW = 12;

function windowMaker(op: string, model: Bert): (question: Pieces, context: Pieces) => Window[] {
  const limit = Math.min(model.maxTokens, WINDOW_TOKENS);
  const room = roomFor(op, model, limit, 2);
  const overlap = Math.min(limit >> 1, OVERLAP_TOKENS, room - 1);
  return (question, context) => {
    // A question so long that the windows would hardly move on is cut.
    const asked = slicePieces(question, 0, Math.max(room - context.ids.length, Math.floor(0.75 * (room - overlap))));
    const size = room - asked.ids.length;
    return windowStarts(context.ids.length, size, overlap).map((start) => {
      const part = slicePieces(context, start, start + size);
      const { ids, typeIds, sequences } = model.tokenizer.arrange(asked, part);
      return { ids, typeIds, part, first: sequences.indexOf(1) };
    });
  };
}

/** A window's likeliest spans, widened to whole words. The class token, which stands for no answer, takes its share. */
function spansOf(logits: Tensor, { ids, part: { offsets, words }, first }: Window, classId?: number): ScoredSpan[] {
  const { length } = words;
  const others = [...ids.keys()].filter((at) => ids[at] === classId && (at < first || at >= first + length));
  const rivals = [...words.map((_, at) => first + at), ...others];
  const [starts, ends]: number[][] = logits.index(rivals).transpose(0, 1).softmax().toArray();
  const spans = words.flatMap((_, from) =>
    ends
      .slice(from, Math.min(from + ANSWER_TOKENS, length))
      .map((end, more) => [from, from + more, starts[from] * end]),
  );
  const scores = spans.map(([, , score]) => score);
  return best(scores, SPANS_A_WINDOW).map((index) => {
    const [from, to, score] = spans[index];
    return { score, start: offsets[words.indexOf(words[from])][0], end: offsets[words.lastIndexOf(words[to])][1] };
  });
}

/** Spans that read alike pool their scores, in the place of the first. */
function bestAnswer(context: string, spans: ScoredSpan[]): Answer {
  const answers = new Map<string, Answer>();
  for (const span of spans) {
    const answer = context.slice(span.start, span.end);
    const same = answers.get(answer.toLowerCase());
    if (same) same.score += span.score;
    else answers.set(answer.toLowerCase(), { answer, ...span });
  }
  return [...answers.values()].sort((a, b) => b.score - a.score)[0] ?? { answer: '', score: 0, start: 0, end: 0 };
}

function pairsOf(op: string, question: string | string[], context: string | string[]): string[][] {
  if (isString(question)) return listed(context).map((text) => [question, text]);
  if (isString(context)) return question.map((text) => [text, context]);
  if (question.length === context.length) return question.map((text, at) => [text, context[at]]);
  throw new ArgumentError(`${op}: there are ${question.length} questions, but ${context.length} contexts`);
}

/** @internal */
export const questionAnswering = /* @__PURE__ */ headTask('question-answering', (op, model) => {
  const { tokenizer } = model;
  tokenizer.settings.expect({ padding_side: 'right' }, 'it would put the context before the question');
  const windowsOf = windowMaker(op, model);
  const classId = tokenizer.specialId('cls_token');
  return (async (question: string, context: string, options: CallOptions = {}, ...surplus: never[]) => {
    const pairs = pairsOf(
      op,
      TEXT_OR_TEXTS.parse(question, op, 'question'),
      TEXT_OR_TEXTS.parse(context, op, 'context'),
    );
    const { signal } = parseOptions(op, CALL_OPTIONS, options, surplus);
    const read = textReader(tokenizer, signal);
    const shared = isString(context) ? await read(context) : undefined;
    const windows = await mapInTurns(pairs, signal, async ([asked, text]) =>
      windowsOf(await read(asked, WINDOW_TOKENS), shared ?? (await read(text))),
    );
    const spans = await readRows(
      windows.flat(),
      signal,
      (batch) => model.logitsOfBatch(op, batch),
      (logits, window) => spansOf(logits, window, classId),
    );
    let done = 0;
    const answers = pairs.map(([, text], at) =>
      bestAnswer(text, spans.slice(done, (done += windows[at].length)).flat()),
    );
    return isString(question) && isString(context) ? answers[0] : answers;
  }) as AnswerQuestions;
});
