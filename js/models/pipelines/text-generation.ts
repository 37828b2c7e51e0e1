import { parseOptions } from '../../support/kinds.js';
import { isArrayOf } from '../../support/values.js';
import type { Generation } from '../generation/generation.js';
import { GENERATE_OPTIONS, type GenerateOptions } from '../generation/options.js';
import type { FinishReason } from '../generation/tokens.js';
import { CausalLM } from '../text/causal-lm.js';
import { isMessage } from '../text/chat.js';
import type { ChatMessage } from '../tokenizer/types.js';
import { requireModel, type Task } from './task.js';

/** A text that a model has made. */
export interface GeneratedText {
  /** Without the prompt. */
  text: string;
  /** Why it ended. */
  finishReason: FinishReason;
}

/** The pipeline of 'text-generation', whose prompt may be a conversation too, and of 'text2text-generation'. */
export interface GenerateText<Prompt = string | readonly ChatMessage[]> {
  /** One prompt. */
  (prompt: Prompt, options?: GenerateOptions): Promise<GeneratedText>;
  /** Several, each as if it were alone. */
  (prompts: readonly Prompt[], options?: GenerateOptions): Promise<GeneratedText[]>;
}

interface Generator<Prompt> {
  generate(prompt: Prompt, options: GenerateOptions): Generation;
}

/** @internal */
export function generating<Prompt>(op: string, model: Generator<Prompt>): GenerateText<Prompt> {
  async function textOf(pieces: Generation): Promise<GeneratedText> {
    let text = '';
    for await (const piece of pieces) text += piece;
    return { text, finishReason: pieces.finishReason! };
  }
  return (async (input: Prompt | Prompt[], options: GenerateOptions = {}, ...surplus: never[]) => {
    parseOptions(op, GENERATE_OPTIONS, options, surplus);
    const isOne = !Array.isArray(input) || (input.length > 0 && isArrayOf(input, isMessage));
    if (isOne) return textOf(model.generate(input as Prompt, options));
    const generations = Array.from(input, (prompt) => model.generate(prompt, options));
    const results = [];
    for (const pieces of generations) results.push(await textOf(pieces));
    return results;
  }) as GenerateText<Prompt>;
}

/** @internal */
export const textGeneration: Task<CausalLM, GenerateText> = {
  load: (source, options) => CausalLM.load(source, options),
  bind(op, model) {
    requireModel(op, model, { CausalLM });
    return generating(op, model);
  },
};
