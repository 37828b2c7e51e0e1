// Assigning to a field registers nothing, unlike in PyTorch. Such a program runs, but trains or saves the wrong thing.
import { internals, Owner, Tensor } from '../index.js';
import { isPlainObject } from '../support/values.js';
import { snakeCase } from './arguments.js';
import { nameOf } from './printing.js';

/** @internal What the check needs to know of a module. */
export interface Registry {
  /** Its part of that name. */
  partNamed(name: string): unknown;
  isModule(value: unknown): boolean;
  /** Whether some module holds `value`, or `value` is a module that holds this one. */
  isAccountedFor(value: object): boolean;
}

const warned = new WeakMap<object, Set<string>>();

/** A collection this large is data, such as a vocabulary. It is searched once, since `parameters()` may run each step. */
const MANY_ENTRIES = 1000;
const searched = new WeakSet<object>();

/** What a collection holds, or else the value itself. */
function entriesOf(value: unknown): unknown[] {
  const isIterable = Array.isArray(value) || value instanceof Map || value instanceof Set;
  if (!isIterable && !isPlainObject(value)) return [value];
  if (searched.has(value)) return [];
  const entries: unknown[] = isIterable
    ? [...value.values()]
    : Object.values(Object.getOwnPropertyDescriptors(value)).map((field) => field.value);
  if (entries.length > MANY_ENTRIES) searched.add(value);
  return entries;
}

function problemOf(field: string, value: unknown, registry: Registry): string | undefined {
  const isModule = registry.isModule(value);
  const name = registry.partNamed(field) ? field : snakeCase(field);
  const part = registry.partNamed(name);
  if (part && part !== value && (isModule || (value instanceof Tensor && !(part instanceof Owner)))) {
    const cure = isModule
      ? `Write module.${field} = module.setModule('${name}', …)`
      : 'To change the values, use assign() inside noGrad; to tie weights, build the layer with Linear.from(weight)';
    return `does not hold the '${name}' that is trained and saved. ${cure}`;
  }
  for (const entry of entriesOf(value)) {
    const isPart = registry.isModule(entry) || (entry instanceof Tensor && isTrainable(entry));
    if (!isPart || registry.isAccountedFor(entry as object)) continue;
    const container = Array.isArray(value) || value instanceof Set ? 'ModuleList' : 'ModuleDict';
    const [method, wrapped] =
      entry instanceof Tensor ? ['addParameter', '…'] : ['addModule', entry === value ? '…' : `new ${container}(…)`];
    return `is not registered, so it is neither trained nor saved. Write this.${field} = this.${method}('${field}', ${wrapped})`;
  }
  return undefined;
}

const isTrainable = (values: Tensor) =>
  !values.isDeleted() && values.requiresGrad && !internals.updates.isRecorded('parameters', values);

/** @internal Warns, once for each, of fields that hold what the module does not. It runs no getter. */
export function warnOfStrayFields(module: object, registry: Registry): void {
  for (const field of Object.keys(module)) {
    if (warned.get(module)?.has(field)) continue;
    const problem = problemOf(field, Object.getOwnPropertyDescriptor(module, field)!.value, registry);
    if (!problem) continue;
    warned.set(module, (warned.get(module) ?? new Set<string>()).add(field));
    console.warn(`fourlane: the field '${field}' of ${nameOf(module)} ${problem}.`);
  }
}
