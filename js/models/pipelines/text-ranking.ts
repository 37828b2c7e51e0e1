import { ArgumentError } from '../../index.js';
import { parseOptions } from '../../support/kinds.js';
import { isString } from '../../support/values.js';
import { STRINGS, TEXT_OR_TEXTS } from '../kinds.js';
import { cutRow, headTask, listed, mapInTurns, readRows } from './encoding.js';
import { textReader } from './reading.js';
import { best, TOP_OPTIONS, type TopOptions } from './scores.js';

/** A passage's place in a ranking. */
export interface RankedPassage {
  /** Its index among the passages. */
  index: number;
  /** The model's logit: the higher, the more relevant. */
  score: number;
}

/** The pipeline of 'text-ranking'. It gives the best passages first, and by default all. */
export interface RankTexts {
  /** One query. */
  (query: string, passages: readonly string[], options?: TopOptions): Promise<RankedPassage[]>;
  /** The same passages for each of several queries. */
  (queries: readonly string[], passages: readonly string[], options?: TopOptions): Promise<RankedPassage[][]>;
}

/** @internal */
export const textRanking = /* @__PURE__ */ headTask('text-classification', (op, model) => {
  const { length } = model.labels!;
  if (length !== 1) {
    const advice = "use 'text-classification' with { text, textPair }";
    throw new ArgumentError(`${op}: the model must give one score for a pair, but it has ${length} labels; ${advice}`);
  }
  return (async (query: string | string[], passages: string[], options: TopOptions = {}, ...surplus: never[]) => {
    TEXT_OR_TEXTS.parse(query, op, 'query');
    STRINGS.parse(passages, op, 'passages');
    const { signal, topK = Infinity } = parseOptions(op, TOP_OPTIONS, options, surplus);
    const texts = [...passages];
    const read = textReader(model.tokenizer, signal);
    const rankings = [];
    signal?.throwIfAborted();
    for (const text of listed(query)) {
      const rows = await mapInTurns(texts, signal, (passage) => cutRow(model, read, text, passage));
      const scores = await readRows(
        rows,
        signal,
        (batch) => model.logitsOfBatch(op, batch),
        (logit) => logit.item(),
      );
      rankings.push(best(scores, topK).map((index) => ({ index, score: scores[index] })));
    }
    return isString(query) ? rankings[0] : rankings;
  }) as RankTexts;
});
