import { ArgumentError, F, FormatError } from '../../index.js';
import { parseOptions } from '../../support/kinds.js';
import { isString } from '../../support/values.js';
import { TEXT_OR_TEXTS } from '../kinds.js';
import { type Pieces, slicePieces } from '../tokenizer/layout.js';
import { headTask, listed, mapInTurns, readRows, roomFor } from './encoding.js';
import { textReader } from './reading.js';
import { TOP_OPTIONS, type TopOptions } from './scores.js';

/** A token that may stand in place of the mask. */
export interface FilledMask {
  /** The token, as the tokenizer decodes it. */
  token: string;
  /** The whole text with that token, as the tokenizer decodes it. */
  text: string;
  /** Its probability. */
  score: number;
}

/** The pipeline of 'fill-mask'. A text holds the model's mask token once. By default it gives the best five. */
export interface FillMask {
  /** One text. */
  (text: string, options?: TopOptions): Promise<FilledMask[]>;
  /** Several. */
  (texts: readonly string[], options?: TopOptions): Promise<FilledMask[][]>;
}

/** @internal */
export const fillMask = /* @__PURE__ */ headTask('fill-mask', (op, model) => {
  const { tokenizer } = model;
  const maskId = tokenizer.specialId('mask_token');
  if (maskId === undefined) throw new FormatError(`${op}: the model's tokenizer has no mask_token`);
  const room = roomFor(op, model, model.maxTokens, 1);

  /** Of a long text, the stretch around the mask. */
  function rowOf(pieces: Pieces, name: string) {
    const masks = pieces.ids.filter((id) => id === maskId).length;
    if (masks !== 1)
      throw new ArgumentError(`${op}: ${name} must hold ${tokenizer.tokenOf(maskId!)} once, not ${masks} times`);
    const start = Math.max(0, Math.min(pieces.ids.indexOf(maskId!) - (room >> 1), pieces.ids.length - room));
    const { ids, typeIds } = tokenizer.arrange(slicePieces(pieces, start, start + room));
    return { ids, typeIds, whole: pieces.ids };
  }

  const filled = (whole: number[], id: number, score: number): FilledMask => ({
    // A model may have more rows than its tokenizer has tokens.
    token: tokenizer.tokenOf(id) === undefined ? '' : tokenizer.decode([id]),
    text: tokenizer.tidyText(whole.map((other) => (other === maskId ? id : other))),
    score,
  });

  return (async (input: string | string[], options: TopOptions = {}, ...surplus: never[]) => {
    TEXT_OR_TEXTS.parse(input, op, 'text');
    const { signal, topK = 5 } = parseOptions(op, TOP_OPTIONS, options, surplus);
    const read = textReader(tokenizer, signal);
    const rows = await mapInTurns([...listed(input).entries()], signal, async ([at, text]) =>
      rowOf(await read(text), isString(input) ? 'text' : `text[${at}]`),
    );
    const results = await readRows(
      rows,
      signal,
      (batch) =>
        model.logitsOfBatch(op, batch, (hidden) =>
          F.stack(batch.map(({ ids }, at) => hidden.index(at, ids.indexOf(maskId)))),
        ),
      (logits, { whole }) => {
        const { values, indices } = logits.softmax().topk(Math.min(topK, logits.size));
        const scores = values.toTypedArray('float32');
        return Array.from(indices.toTypedArray('int32'), (id, at) => filled(whole, id, scores[at]));
      },
    );
    return isString(input) ? results[0] : results;
  }) as FillMask;
});
