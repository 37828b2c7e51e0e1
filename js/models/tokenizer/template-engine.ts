// Jinja as Python has it. A page fetches this file only for a model that has a chat template.
import { Template } from '@huggingface/jinja';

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

export type Render = (variables: Record<string, unknown>) => string;

export function compile(source: string): Render {
  // A byte-order mark is no part of the prompt, and Python's Jinja reads every line end as \n.
  const template = new Template(source.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n'));
  mendStrips(template.parsed);
  return (variables) => template.render({ ...variables, _strip: strip });
}
