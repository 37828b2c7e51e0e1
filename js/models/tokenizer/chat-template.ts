import { Template } from '@huggingface/jinja';
import { ArgumentError, FormatError, FourlaneError } from '../../index.js';
import { isRecord, isString, messageOf } from '../../support/values.js';
import { Config, impostor, parseJson } from '../config.js';
import type { Repository } from '../hub/repository.js';

/** A template, a list of named ones, an object of them, or nothing. `label` says where it is from. */
export interface StoredTemplate {
  label: string;
  stored: unknown;
}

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

/** The templates by their names. One alone is named 'default'. */
export function templatesOf({ stored }: StoredTemplate): Record<string, unknown> {
  if (Array.isArray(stored)) return Object.fromEntries(stored.map((entry) => [entry?.name, entry?.template]));
  return isRecord(stored) ? stored : { default: stored };
}

const parsed = new WeakMap<StoredTemplate, { source: string; template: Template }>();

/** A bad template fails only here, since plain prompts do not need it. */
export function renderChat(op: string, stored: StoredTemplate, variables: Record<string, unknown>): string {
  const templates = templatesOf(stored);
  const source = (variables.tools && templates.tool_use) || templates.default;
  if (!isString(source)) throw new ArgumentError(`${op}: this model has no chat template; pass prompt as a string`);
  if (parsed.get(stored)?.source !== source) parsed.set(stored, { source, template: parse(stored.label, source) });
  try {
    return parsed.get(stored)!.template.render({ tools: null, documents: null, ...variables, _strip: strip });
  } catch (cause) {
    throw new ArgumentError(`${op}: the chat template refuses this prompt: ${messageOf(cause)}`, { cause });
  }
}

export const templateIn = ({ label, values }: Config, key = 'chat_template'): StoredTemplate => ({
  label: `${label}: ${key}`,
  stored: values[key],
});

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
export async function loadChatTemplate(repository: Repository, settings: Config): Promise<StoredTemplate> {
  const stored = await readTemplate(repository, 'chat_template.jinja');
  if (stored !== undefined) return { label: `${repository.op}: chat_template.jinja`, stored };
  if (settings.has('chat_template')) return templateIn(settings);
  const label = `${repository.op}: chat_template.json`;
  const json = await readTemplate(repository, 'chat_template.json');
  return {
    label,
    get stored() {
      return json === undefined ? json : new Config(label, parseJson(label, json)).values.chat_template;
    },
  };
}
