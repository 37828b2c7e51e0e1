// Parameter groups: parsing them, and guarding their options against later writes.
import { ArgumentError } from '../../index.js';
import type { Tensor } from '../../index.js';
import { isPlainObject } from '../../support/values.js';
import type { Parameter } from '../../runtime/parameters.js';
import { listOf, parameter, refuse, show } from '../arguments.js';

/** What an optimizer trains: tensors, or groups of them, each with the options in which it differs. */
export type Trained<Options> = readonly Tensor[] | readonly ({ params: readonly Tensor[] } & Partial<Options>)[];

/** A group's parameters, borrowed, and all its options. The options may be written between steps. */
export type ParamGroup<Options> = { readonly params: readonly Tensor[] } & Options;

/** @internal */
export type Settings = Record<string, unknown>;

/** @internal An optimizer's options. */
export interface OptionTable {
  readonly name: string;
  readonly options: readonly Parameter[];
  /** Throws if options that are each right do not go together. */
  check?(settings: never): void;
}

/** @internal */
export interface Group {
  readonly params: readonly Tensor[];
  /** The place of its first parameter among all the optimizer's. */
  readonly first: number;
  /** Its options, and `params`. */
  readonly settings: Settings;
}

function optionNamed(op: string, { options }: OptionTable, key: string | symbol): Parameter {
  const option = options.find(({ name }) => name === key);
  if (option) return option;
  const known = options.map(({ name }) => name).join(', ');
  throw new ArgumentError(`${op}: unknown option ${show(key)}; a group has ${known || 'none'}`);
}

/** @internal `base` with `changes`, checked and copied. */
export function settingsFrom(op: string, table: OptionTable, base: Settings, changes: Settings = {}): Settings {
  for (const key of Object.keys(changes)) optionNamed(op, table, key);
  const settings = Object.fromEntries(
    table.options.map(({ name, parse }) => [
      name,
      parse(changes[name] === undefined ? base[name] : changes[name], op, name),
    ]),
  );
  table.check?.(settings as never);
  return settings;
}

/** @internal */
export function parseGroups(table: OptionTable, given: unknown, defaults: Settings): Group[] {
  const op = table.name;
  const isGrouped = Array.isArray(given) && isPlainObject(given[0]);
  let count = 0;
  const groups = Array.from(isGrouped ? (given as unknown[]) : [{ params: given }], (group, index) => {
    const name = `parameters[${index}]`;
    if (!isPlainObject(group)) return refuse(group, op, name, 'a group { params, … } like the first');
    const { params: list, ...options } = group;
    const params = listOf(parameter, 'an array of tensors').parse(
      list,
      op,
      isGrouped ? `${name}.params` : 'parameters',
    );
    count += params.length;
    const settings = { params: Object.freeze(params), ...settingsFrom(op, table, defaults, options) };
    return { params, first: count - params.length, settings };
  });
  if (count === 0) throw new ArgumentError(`${op}: parameters is empty`);
  if (new Set(groups.flatMap(({ params }) => params)).size < count) {
    throw new ArgumentError(`${op}: parameters lists a tensor twice`);
  }
  return groups;
}

/** @internal The group as users see it. A write to anything but an option would be lost, so it throws. */
export function viewOf(table: OptionTable, { settings }: Group): object {
  return new Proxy(settings, {
    set(_, key, value) {
      const { name, parse } = optionNamed('paramGroups', table, key);
      settings[name] = parse(value, 'paramGroups', name);
      return true;
    },
  });
}
