import { ArgumentError, FormatError, FourlaneError } from '../../index.js';
import { isRecord, isString, messageOf } from '../../support/values.js';
import { Config, impostor, parseJson } from '../config.js';
import type { Repository } from '../hub/repository.js';
import type { ChatTemplate, Recipe } from './recipe.js';
import type { Render } from './template-engine.js';

/** What a text is, if it cannot be a template. */
function faultOf(source: string): string | undefined {
  const trimmed = source.trim();
  if (trimmed === '') return 'empty';
  return /[\0\ufffd]/.test(trimmed) ? 'not UTF-8 text' : impostor(trimmed);
}

function parse(label: string, source: string, compile: (source: string) => Render): Render {
  const fault = faultOf(source);
  if (fault) throw new FormatError(`${label} is ${fault}`);
  try {
    return compile(source);
  } catch (cause) {
    throw new FormatError(`${label} is damaged or not supported: ${messageOf(cause)}`, { cause });
  }
}

/** `read` makes of `found` a template, a list of named ones or an object of them. A bad one fails only in a chat. */
async function chatOf<Found>(
  label: string,
  found: Found | undefined,
  read = (given: Found): unknown => given,
): Promise<ChatTemplate> {
  const engine = found == null ? undefined : await import('./template-engine.js');
  const parsed = new Map<string, Render>();
  function templates(): Record<string, unknown> {
    const stored = engine && read(found!);
    if (Array.isArray(stored)) return Object.fromEntries(stored.map((entry) => [entry?.name, entry?.template]));
    return isRecord(stored) ? stored : { default: stored };
  }
  function render(op: string, variables: Record<string, unknown>): string {
    const { tool_use: forTools, default: usual } = templates();
    const source = (variables.tools && forTools) || usual;
    if (!isString(source)) throw new ArgumentError(`${op}: this model has no chat template; pass prompt as a string`);
    if (!parsed.has(source)) parsed.set(source, parse(label, source, engine!.compile));
    try {
      return parsed.get(source)!({ tools: null, documents: null, ...variables });
    } catch (cause) {
      throw new ArgumentError(`${op}: the chat template refuses this prompt: ${messageOf(cause)}`, { cause });
    }
  }
  return { render };
}

export const chatIn = ({ label, values }: Config, key = 'chat_template'): Promise<ChatTemplate> =>
  chatOf(`${label}: ${key}`, values[key]);

/** A file that cannot be a template is kept out of the cache, and yet does not stop the load. */
async function readTemplate(repository: Repository, file: string): Promise<string | undefined> {
  let faulty: string | undefined;
  const check = (source: string) => {
    if (!faultOf(source)) return;
    faulty = source;
    throw new FormatError(`it is ${faultOf(source)}`);
  };
  return repository.text(file, check).catch((error) => {
    if (faulty === undefined || !(error instanceof FourlaneError)) throw error;
    return faulty;
  });
}

/** The template's own file comes first, then `settings`, which are tokenizer_config.json, and then a processor's. */
async function loadChat(repository: Repository, settings: Config): Promise<ChatTemplate> {
  const source = await readTemplate(repository, 'chat_template.jinja');
  if (source !== undefined) return chatOf(`${repository.op}: chat_template.jinja`, source);
  if (settings.has('chat_template')) return chatIn(settings);
  const label = `${repository.op}: chat_template.json`;
  const json = await readTemplate(repository, 'chat_template.json');
  return chatOf(label, json, (text) => new Config(label, parseJson(label, text)).values.chat_template);
}

export const withChat = async (repository: Repository, recipe: Recipe): Promise<Recipe> => ({
  ...recipe,
  chat: await loadChat(repository, recipe.settings),
});
