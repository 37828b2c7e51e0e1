import { Seq2SeqLM } from '../text/seq2seq-lm.js';
import { requireModel, type Task } from './task.js';
import { type GenerateText, generating } from './text-generation.js';

/** @internal */
export const text2textGeneration: Task<Seq2SeqLM, GenerateText<string>> = {
  load: (source, options) => Seq2SeqLM.load(source, options),
  bind(op, model) {
    requireModel(op, model, { Seq2SeqLM });
    return generating(op, model);
  },
};
