import { ArgumentError } from 'fourlane';
import { CausalLM, type Chat, type ChatMessage } from 'fourlane/models';
import { problem } from '../common/problem.js';
import type { Context } from '../common/protocol.js';
import { ModelSlot, type ModelRequest } from './model-slot.js';

export interface Turn {
  model: ModelRequest;
  /** The page keeps the conversation, so that it outlives a change of model. */
  history: ChatMessage[];
  text: string;
  /** Otherwise the text is continued, with no history. */
  isChat: boolean;
  temperature: number;
  maxTokens: number;
}

const SAMPLING = { topK: 40, topP: 0.95 };

const slot = new ModelSlot<{ lm: CausalLM; chat: Chat; delete(): void }>(async (source, options) => {
  const lm = await CausalLM.load(source, options);
  const chat = lm.chat();
  return { lm, chat, delete: () => [chat, lm].forEach((owner) => owner.delete()) };
});

function inWords(error: unknown): unknown {
  if (!(error instanceof ArgumentError)) return error;
  if (error.message.includes('no chat template')) {
    return problem('This model does not chat', 'Under Model, choose “Continue the text”.');
  }
  if (/has \d+ tokens/.test(error.message)) {
    return problem('That is more than the model can read', 'Start a new chat, or write less.');
  }
  return error;
}

/** Streams the answer in pieces. The time runs from the first piece, so it leaves out the reading of the prompt. */
export function answer({ model, history, text, isChat, ...settings }: Turn, context: Context<string>) {
  return slot.use(model, context, async ({ lm, chat }) => {
    context.progress({ label: 'Writing' });
    const options = { ...SAMPLING, ...settings, signal: context.signal };
    if (isChat) chat.messages = history;
    const pieces = isChat ? chat.send(text, options) : lm.generate(text, options);
    let start: number | undefined;
    try {
      for await (const piece of pieces) {
        start ??= performance.now();
        context.update(piece);
      }
    } catch (error) {
      throw inWords(error);
    }
    const ms = start ? performance.now() - start : 0;
    return { finishReason: pieces.finishReason!, usage: pieces.usage!, contextLength: lm.contextLength, ms };
  });
}
