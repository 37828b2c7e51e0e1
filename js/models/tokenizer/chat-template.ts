import { Template } from '@huggingface/jinja';
import { ArgumentError, FormatError, FourlaneError } from '../../index.js';
import { isRecord, isString, messageOf } from '../../support/values.js';
import { Config, impostor, parseJson } from '../config.js';
import type { Repository } from '../hub/repository.js';
import type { Chat, Recipe } from './recipe.js';

/** What a text is, if it cannot be a template. */
function faultOf(source: string): string | undefined {
  const trimmed = source.trim();
  if (trimmed === '') return 'empty';
  return /[\0\ufffd]/.test(trimmed) ? 'not UTF-8 text' : impostor(trimmed);
}

/** Python's strip, lstrip and rstrip with the characters to remove, an argument that the library passes over. */
function strip(method: string, text: string, characters: string): string {
  let [start, end] = [0, text.length];
  while (method !== 'rstrip' && start < end && characters.includes(text[start])) start++;
  while (method !== 'lstrip' && start < end && characters.includes(text[end - 1])) end--;
  return text.slice(start, end);
}

/** Turns the calls of those methods in a syntax tree into calls of `strip`. */
function mendStrips(node: unknown): void {
  if (!node || typeof node !== 'object') return;
  Object.values(node).forEach(mendStrips);
  const { callee, args } = node as { callee?: { object: unknown; property?: { value: string } }; args: unknown[] };
  const method = callee?.property?.value ?? '';
  if (!/^[lr]?strip$/.test(method) || args.length !== 1) return;
  args.unshift({ type: 'StringLiteral', value: method }, callee!.object);
  Object.assign(node, { callee: { type: 'Identifier', value: '_strip' } });
}

function parse(label: string, source: string): Template {
  const fault = faultOf(source);
  if (fault) throw new FormatError(`${label} is ${fault}`);
  try {
    // A byte-order mark is no part of the prompt, and Python's Jinja reads every line end as \n.
    const template = new Template(source.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n'));
    mendStrips(template.parsed);
    return template;
  } catch (cause) {
    throw new FormatError(`${label} is damaged or not supported: ${messageOf(cause)}`, { cause });
  }
}

/** `read` gives a template, a list of named ones or an object of them. A bad one fails only in a chat. */
function chatOf(label: string, read: () => unknown): Chat {
  const parsed = new Map<string, Template>();
  function templates(): Record<string, unknown> {
    const stored = read();
    if (Array.isArray(stored)) return Object.fromEntries(stored.map((entry) => [entry?.name, entry?.template]));
    return isRecord(stored) ? stored : { default: stored };
  }
  function render(op: string, variables: Record<string, unknown>): string {
    const { tool_use: forTools, default: usual } = templates();
    const source = (variables.tools && forTools) || usual;
    if (!isString(source)) throw new ArgumentError(`${op}: this model has no chat template; pass prompt as a string`);
    if (!parsed.has(source)) parsed.set(source, parse(label, source));
    try {
      return parsed.get(source)!.render({ tools: null, documents: null, ...variables, _strip: strip });
    } catch (cause) {
      throw new ArgumentError(`${op}: the chat template refuses this prompt: ${messageOf(cause)}`, { cause });
    }
  }
  return { render };
}

export function chatIn({ label, values }: Config, key = 'chat_template'): Chat {
  const stored = values[key];
  return chatOf(`${label}: ${key}`, () => stored);
}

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
async function loadChat(repository: Repository, settings: Config): Promise<Chat> {
  const source = await readTemplate(repository, 'chat_template.jinja');
  if (source !== undefined) return chatOf(`${repository.op}: chat_template.jinja`, () => source);
  if (settings.has('chat_template')) return chatIn(settings);
  const label = `${repository.op}: chat_template.json`;
  const json = await readTemplate(repository, 'chat_template.json');
  return chatOf(label, () =>
    json === undefined ? json : new Config(label, parseJson(label, json)).values.chat_template,
  );
}

export const withChat = async (repository: Repository, recipe: Recipe): Promise<Recipe> => ({
  ...recipe,
  chat: await loadChat(repository, recipe.settings),
});
