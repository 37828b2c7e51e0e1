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

/** Options of `CausalLM.generate`. */
export interface GenerateOptions {
  /** The most tokens to add. By default only the end token and the model's context limit it. */
  maxTokens?: number;
  /**
   * 0 always takes the likeliest token. By default the model's generation_config.json decides; where that does not ask
   * for sampling, it is 1 if `topK`, `topP` or `seed` is given, and else 0.
   */
  temperature?: number;
  /** Samples from only this many of the likeliest tokens. Where the model's config samples, its own or 50. */
  topK?: number;
  /** Samples from the fewest tokens whose probabilities add up to this. */
  topP?: number;
  /**
   * Above 1, makes the tokens of the prompt and of the text so far less likely. By default the model's
   * generation_config.json decides, and else it is 1.
   */
  repetitionPenalty?: number;
  /** The same seed gives the same text. */
  seed?: number;
  /** Stops generation, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}
