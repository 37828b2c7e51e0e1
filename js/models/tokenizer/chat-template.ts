import { Template } from '@huggingface/jinja';
import { ArgumentError, FormatError, FourlaneError } from '../../index.js';
import { isString, messageOf } from '../../support/values.js';
import { type Config, impostor } from '../config.js';
import type { Repository } from '../hub/repository.js';

/** Lays a conversation out as the model was trained to read it. */
export type ChatTemplate = (op: string, variables: Record<string, unknown>) => string;

/** What a text is, if it cannot be a template. */
function faultOf(source: string): string | undefined {
  const trimmed = source.trim();
  if (trimmed === '') return 'empty';
  return /[\0\ufffd]/.test(trimmed) ? 'not UTF-8 text' : impostor(trimmed);
}

function parse(label: string, source: string): Template {
  const fault = faultOf(source);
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

/** A file that cannot be a template is kept out of the cache, and yet does not stop the load. */
async function readTemplate(repository: Repository): Promise<string | undefined> {
  let faulty: string | undefined;
  const check = (source: string) => {
    if (!faultOf(source)) return;
    faulty = source;
    throw new FormatError(`it is ${faultOf(source)}`);
  };
  return repository.text('chat_template.jinja', check).catch((error) => {
    if (faulty === undefined || !(error instanceof FourlaneError)) throw error;
    return faulty;
  });
}

/** The template's own file comes before the one in `settings`, which are those of tokenizer_config.json. */
export async function loadChatTemplate(repository: Repository, settings: Config): Promise<ChatTemplate> {
  const source = await readTemplate(repository);
  return source === undefined
    ? chatTemplate(`${settings.label}: chat_template`, settings.values.chat_template)
    : chatTemplate(`${repository.op}: chat_template.jinja`, source);
}
