import { Template } from '@huggingface/jinja';
import { ArgumentError, FormatError } from '../../index.js';
import { isString, messageOf } from '../../support/values.js';
import { type Config, impostor } from '../config.js';
import type { Repository } from '../hub/repository.js';

/** Lays a conversation out as the model was trained to read it. */
export type ChatTemplate = (op: string, variables: Record<string, unknown>) => string;

function parse(label: string, source: string): Template {
  const trimmed = source.trim();
  const fault = trimmed === '' ? 'empty' : trimmed.includes('\0') ? 'not UTF-8 text' : impostor(trimmed);
  if (fault) throw new FormatError(`${label} is ${fault}`);
  try {
    // A byte-order mark is no part of the prompt, and Python's Jinja reads every line end as \n.
    return new Template(source.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n'));
  } catch (cause) {
    throw new FormatError(`${label} is damaged or not supported: ${messageOf(cause)}`, { cause });
  }
}

/** `stored` is a template or a list of named ones. A bad one fails at its use, since plain prompts do not need it. */
export function chatTemplate(label: string, stored: unknown): ChatTemplate {
  const source = Array.isArray(stored) ? stored.find((entry) => entry?.name === 'default')?.template : stored;
  return (op, variables) => {
    if (!isString(source)) throw new ArgumentError(`${op}: this model has no chat template; pass prompt as a string`);
    const template = parse(label, source);
    try {
      return template.render({ tools: null, documents: null, ...variables });
    } catch (cause) {
      throw new ArgumentError(`${op}: the chat template refuses this prompt: ${messageOf(cause)}`, { cause });
    }
  };
}

/** The template's own file comes before the one in `settings`, which are those of tokenizer_config.json. */
export async function loadChatTemplate(repository: Repository, settings: Config): Promise<ChatTemplate> {
  const source = await repository.text('chat_template.jinja');
  return source === undefined
    ? chatTemplate(`${settings.label}: chat_template`, settings.values.chat_template)
    : chatTemplate(`${repository.op}: chat_template.jinja`, source);
}
