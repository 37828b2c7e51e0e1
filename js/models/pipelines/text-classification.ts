import { parseOptions, refuse } from '../../support/kinds.js';
import { isRecord, isString } from '../../support/values.js';
import { cutRow, headTask, listed, mapInTurns, readRows } from './encoding.js';
import { textReader } from './reading.js';
import { bestLabels, type LabelScore, TOP_OPTIONS, type TopOptions } from './scores.js';

/** A text to classify, or two that are read together, such as a premise and a hypothesis. */
export type TextOrPair =
  | string
  | {
      /** The first text. */
      text: string;
      /** The second. An empty one is none. */
      textPair?: string;
    };

/** The pipeline of 'text-classification'. `topK` is 1 by default. */
export interface ClassifyText {
  /** The likeliest classes of one input. */
  (input: TextOrPair, options?: TopOptions): Promise<LabelScore[]>;
  /** Those of each. */
  (inputs: readonly TextOrPair[], options?: TopOptions): Promise<LabelScore[][]>;
}

function textsOf(op: string, input: unknown, name: string): [text: string, pair?: string] {
  if (isString(input)) return [input];
  const { text, textPair = '', ...others } = isRecord(input) ? input : { text: undefined };
  // As in transformers, an empty second text is none.
  if (isString(text) && isString(textPair) && Object.keys(others).length === 0) return [text, textPair || undefined];
  return refuse(input, op, name, 'a string, or { text, textPair } with strings and no other keys');
}

/** @internal */
export const textClassification = /* @__PURE__ */ headTask('text-classification', (op, model) => {
  return (async (input: unknown, options: TopOptions = {}, ...surplus: never[]) => {
    const isMany = Array.isArray(input);
    const texts = listed(input).map((item, at) => textsOf(op, item, isMany ? `input[${at}]` : 'input'));
    const { signal, topK = 1 } = parseOptions(op, TOP_OPTIONS, options, surplus);
    const read = textReader(model.tokenizer, signal);
    const rows = await mapInTurns(texts, signal, ([text, pair]) => cutRow(model, read, text, pair));
    const results = await readRows(
      rows,
      signal,
      (batch) => model.logitsOfBatch(op, batch),
      (logits) => bestLabels(model, logits.index(null), topK)[0],
    );
    return isMany ? results : results[0];
  }) as ClassifyText;
});
