// What a tokenizer is built from, whether a folder or a GGUF file gave it.
import { isRecord, isString } from '../../support/values.js';
import type { Config } from '../config.js';
import type { AddedToken } from './added-tokens.js';
import { stepsOf } from './steps.js';

/** The content of a tokenizer.json. */
export interface TokenizerFile extends Record<string, unknown> {
  added_tokens: AddedToken[];
  model: Record<string, unknown>;
}

export interface ChatTemplate {
  /** Lays a conversation out as the model was trained to read it. */
  render(op: string, variables: Record<string, unknown>): string;
}

export interface Recipe {
  /** Starts the message if the tokenizer cannot be built. */
  label: string;
  /** Whatever it throws counts as damage. */
  describe(): TokenizerFile;
  /** Those of a tokenizer_config.json. */
  settings: Config;
  chat?: ChatTemplate;
}

/** Settings give a token as its text, or as an object with flags. */
export function contentOf(token: unknown): string | undefined {
  const text = isRecord(token) ? token.content : token;
  return isString(text) ? text : undefined;
}

/** The tokens that have a role, such as 'eos_token', with their texts. */
export function namedTokens(settings: Config): Record<string, string> {
  const { extra_special_tokens: extra } = settings.values;
  const entries = Object.entries(settings.values).filter(([key]) => key.endsWith('_token'));
  const texts = [...entries, ...Object.entries(isRecord(extra) ? extra : {})].map(([key, token]) => [
    key,
    contentOf(token),
  ]);
  return Object.fromEntries(texts.filter(([, text]) => text));
}

/** The tokens that are special without a role. */
export const extraTokens = ({ values }: Config): unknown[] =>
  [values.extra_special_tokens, values.additional_special_tokens].filter(Array.isArray).flat();

/** 'bytes' is BPE over a symbol for each byte, as GPT-2 has it. */
export type ModelKind = 'WordPiece' | 'Unigram' | 'BPE' | 'bytes';

/** Older files do not name their model's type. */
export function kindOf({ model, decoder }: TokenizerFile): ModelKind {
  if (!model.merges) return Array.isArray(model.vocab) ? 'Unigram' : 'WordPiece';
  return stepsOf(decoder).some(({ type }) => type === 'ByteLevel') ? 'bytes' : 'BPE';
}
