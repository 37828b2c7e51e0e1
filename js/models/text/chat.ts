import { ArgumentError, DeletedError, Owner } from '../../index.js';
import { guarded, optionsOf, text as textKind } from '../../support/kinds.js';
import { isArrayOf, isRecord, isString } from '../../support/values.js';
import { type Generation, generation, type TextPieces } from '../generation/generation.js';
import { type GenerateOptions, readGenerateOptions } from '../generation/options.js';
import type { Reader } from '../generation/reader.js';
import type { ChatMessage } from '../tokenizer/types.js';

/** Options of `CausalLM.chat`. */
export interface ChatOptions {
  /** The first message, which tells the model how to answer. */
  system?: string;
}

/** @internal */
export const CHAT_OPTIONS = /* @__PURE__ */ optionsOf<ChatOptions>({ system: textKind });

/** @internal */
export const isMessage = (value: unknown): value is ChatMessage =>
  isRecord(value) && isString(value.role) && isString(value.content);
const MESSAGES = /* @__PURE__ */ guarded('an array of { role, content }', (value) => isArrayOf(value, isMessage));

/** The model's side: answers `messages`, reading on from what the reader holds. */
type Answer = (op: string, messages: readonly ChatMessage[], options: GenerateOptions, reader: Reader) => TextPieces;

/**
 * A conversation, which keeps the model's cache from turn to turn. `CausalLM.chat` makes one; the caller deletes it.
 *
 * @example
 * const chat = lm.chat({ system: 'Answer briefly.' });
 * for await (const piece of chat.send('Name a fruit.')) console.log(piece);
 */
export class Chat extends Owner {
  /** The turns so far. It may be changed between turns, say to drop the oldest; what then differs is read again. */
  messages: ChatMessage[];
  readonly #answer: Answer;
  readonly #reader: Reader;
  #running?: GenerateOptions;

  /** @internal */
  constructor({ system }: ChatOptions, answer: Answer, reader: Reader) {
    super();
    this.messages = system === undefined ? [] : [{ role: 'system', content: system }];
    this.#answer = answer;
    this.#reader = reader;
  }

  /**
   * Answers `text`, in pieces. Both join `messages` when the answer ends, or as far as it came at a `break`. After an
   * abort or an error, `messages` is as it was.
   */
  send(text: string, options: GenerateOptions = {}, ...surplus: never[]): Generation {
    return generation(() => {
      textKind.parse(text, 'chat.send', 'text');
      return this.#turn({ role: 'user', content: text }, readGenerateOptions('chat.send', options, surplus));
    });
  }

  /** Deletes the cache. */
  protected override release(): void {
    this.#reader.delete();
  }

  async *#turn(question: ChatMessage, options: GenerateOptions): TextPieces {
    const op = 'chat.send';
    this.#requireAlive();
    // An aborted turn is over, even if nobody has asked it for another piece.
    if (this.#running && !this.#running.signal?.aborted)
      throw new ArgumentError(`${op}: the last answer is still running; finish it, break out of it or abort it`);
    MESSAGES.parse(this.messages, op, 'chat.messages');
    const pieces = this.#answer(op, [...this.messages, question], options, this.#reader);
    const answer = { role: 'assistant', content: '' };
    let hasFailed = false;
    this.#running = options;
    try {
      for (;;) {
        const { done, value } = await pieces.next();
        if (done) return value;
        answer.content += value;
        yield value;
        options.signal?.throwIfAborted();
        this.#requireAlive();
      }
    } catch (error) {
      hasFailed = true;
      throw error;
    } finally {
      if (this.#running === options) {
        this.#running = undefined;
        if (!hasFailed && !options.signal?.aborted) this.messages.push(question, answer);
      }
    }
  }

  #requireAlive(): void {
    if (this.isDeleted()) throw new DeletedError('chat.send: the chat has been deleted');
  }
}
