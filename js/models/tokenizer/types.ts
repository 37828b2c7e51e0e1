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

/** Options of `AutoTokenizer.batch`. */
export interface BatchOptions {
  /** A second text for each of the first, such as the passage that goes with a question. */
  pairs?: readonly string[];
  /** Cuts each row to this many tokens, the longer text of a pair first. Special tokens count, and stay. */
  maxLength?: number;
}

/** What `AutoTokenizer.batch` gives: a row for each text, all padded to the longest. */
export interface TokenBatch {
  /** The tokens' ids. */
  ids: number[][];
  /** 1 for a real token, 0 for padding. */
  mask: number[][];
  /** The segment that the model is told each token is in. For BERT it is 1 in the second text of a pair. */
  typeIds: number[][];
  /** Where each token is in its JavaScript string, as `slice` takes it. [0, 0] for padding and added special tokens. */
  offsets: [start: number, end: number][][];
}

/** Options of `AutoTokenizer.encodeChat`. */
export interface EncodeChatOptions {
  /** Whether to end with the start of the model's answer. True by default. */
  addGenerationPrompt?: boolean;
  /** More variables for the template, such as `tools`, or Qwen3's `enable_thinking`. */
  variables?: Record<string, unknown>;
}
