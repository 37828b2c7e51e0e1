import { Tensor } from '../../index.js';
import { parseOptions } from '../../support/kinds.js';
import { TEXT_OR_TEXTS } from '../kinds.js';
import { Bert } from '../text/bert.js';
import { listed, mapInTurns, readRows } from './encoding.js';
import { textReader } from './reading.js';
import { CALL_OPTIONS, type CallOptions, requireModel, type Task } from './task.js';

/** The pipeline of 'feature-extraction': what `Bert.embed` gives, a row for each text. The caller deletes it. */
export type ExtractFeatures = (texts: string | readonly string[], options?: CallOptions) => Promise<Tensor>;

/** @internal */
export const featureExtraction: Task<Bert, ExtractFeatures> = {
  load: (source, options) => Bert.load(source, options),
  bind(op, model) {
    requireModel(op, model, { Bert });
    return async (texts, options = {}, ...surplus: never[]) => {
      TEXT_OR_TEXTS.parse(texts, op, 'texts');
      const { signal } = parseOptions(op, CALL_OPTIONS, options, surplus);
      const read = textReader(model.tokenizer, signal);
      const rows = await mapInTurns(listed(texts), signal, async (text) => {
        const pieces = await read(model.sentenceOf(text), model.maxTokens);
        return model.sentenceRow(model.tokenizer.arrange(pieces).ids);
      });
      // They wait outside the heap, so that an abort leaves nothing there.
      const vectors = await readRows(
        rows,
        signal,
        (batch) => model.embedBatch(op, batch),
        (vector) => vector.toTypedArray('float32'),
      );
      return rows.length > 0 ? Tensor.from(vectors) : model.embed([]);
    };
  },
};
