/** Turns text into a model's token ids, and back. */
export interface Tokenizer {
  /** The ids of `text`, with the special tokens that the model expects around it. It never truncates. */
  encode(text: string): number[];
  /** The text of `ids`, special tokens included. */
  decode(ids: ArrayLike<number>): string;
}

/** One turn of a conversation. */
export interface ChatMessage {
  /** Usually 'system', 'user' or 'assistant'. */
  role: string;
  /** What was said. */
  content: string;
}
