// The one loop that makes tokens, for every kind of model.
import { noGrad, scope } from '../../index.js';
import { pause } from '../turns.js';
import { logitProcessors, type LogitRules } from './logit-processors.js';
import type { GenerateOptions } from './options.js';
import type { Reader } from './reader.js';
import { tokenChooser } from './sampling.js';

/** Why a text ended: at an end token or a stop string, at `maxTokens`, or because the model's context is full. */
export type FinishReason = 'stop' | 'length' | 'context';

/** @internal A sequence that a model is to continue. */
export interface Continuation extends LogitRules {
  /** The most tokens that the sequence may have. */
  contextLength: number;
  reader: Reader;
}

/** @internal Yields each new token but an end token, and lets the event loop run between its steps. */
export async function* nextTokens(
  continuation: Continuation,
  options: GenerateOptions,
): AsyncGenerator<number, FinishReason> {
  const { op, prompt, contextLength, endTokens, defaults } = continuation;
  const choose = tokenChooser(op, options, defaults);
  const processors = logitProcessors(continuation, options);
  const wanted = prompt.length + (options.maxTokens ?? Infinity);
  const limit = Math.min(wanted, contextLength);
  const ids = [...prompt];
  const step = () => {
    const logits = continuation.reader.read(ids, limit);
    return logits && choose(processors.reduce((scores, process) => process(scores, ids), logits));
  };
  options.signal?.throwIfAborted();
  while (ids.length < limit) {
    await pause(options.signal);
    const next = noGrad(() => scope(step));
    if (next === undefined) continue;
    if (endTokens.includes(next)) return 'stop';
    ids.push(next);
    yield next;
  }
  return wanted <= contextLength ? 'length' : 'context';
}
