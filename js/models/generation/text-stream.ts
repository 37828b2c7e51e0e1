import type { AutoTokenizer } from '../tokenizer/tokenizer.js';

/**
 * Turns tokens into text as they come. A token may end inside a character, and its leading space may depend on the
 * token before, so each is decoded together with those that gave the previous piece.
 */
export class TextStream {
  private pending: number[] = [];

  constructor(
    private readonly tokenizer: AutoTokenizer,
    private context: number[],
  ) {}

  /** The text that this token completes, which may be none. */
  push(id: number): string {
    this.pending.push(id);
    const text = this.pendingText();
    if (text === '' || text.endsWith('\ufffd')) return '';
    this.context = this.pending;
    this.pending = [];
    return text;
  }

  /** What is left at the end, without a last character that was never completed. */
  finish(): string {
    return this.pendingText().replace(/\ufffd$/, '');
  }

  private pendingText(): string {
    const { tokenizer, context, pending } = this;
    return tokenizer.readable([...context, ...pending]).slice(tokenizer.readable(context).length);
  }
}
