// What an optimizer keeps for a parameter, when its `update` or LBFGS chooses what that is.
import { ArgumentError, noGrad, scope, Tensor } from '../../index.js';
import { numberKind, refuse, requireAlive, show } from '../arguments.js';

/** What an optimizer may keep for a parameter. */
export type StateValue = Tensor | number | boolean | null | undefined | StateValue[];

/** @internal */
export type State = Record<string, StateValue>;

/** @internal */
export type Entry = [key: string, value: Tensor | number | boolean];

/** @internal Any name is a key like another, `__proto__` too. */
export const emptyState = (): State => Object.create(null) as State;

function flatten(key: string, value: unknown, entries: Entry[], isNested = false): void {
  if (value instanceof Tensor) entries.push([key, value]);
  else if (typeof value === 'number' || typeof value === 'boolean') entries.push([`${key}:${typeof value}`, value]);
  else if (Array.isArray(value) && !isNested) {
    entries.push([`${key}:length`, value.length]);
    for (const [index, item] of value.entries()) flatten(`${key}.${index}`, item, entries, true);
  } else if (value != null || isNested) {
    refuse(value, 'step', key, 'a tensor, a number, a boolean or an array of those');
  }
}

/** @internal The values under their keys in the state dict. A key says after a colon what is not a tensor. */
export function entriesOf(states: readonly State[]): Entry[] {
  const entries: Entry[] = [];
  states.forEach((state, index) => {
    for (const [name, value] of Object.entries(state)) {
      if (!/^[^.:]+$/.test(name)) refuse(name, 'step', "a name in an optimizer's state", 'free of dots and colons');
      flatten(`state.${index}.${name}`, value, entries);
    }
  });
  return entries;
}

/** @internal */
export const tensorsOf = (states: readonly State[]): Tensor[] =>
  states.flatMap((state) => Object.values(state).flat()).filter((value) => value instanceof Tensor);

/** @internal The inverse of `entriesOf`, with copies of the tensors. */
export function statesFrom(op: string, count: number, given: readonly (readonly [string, Tensor])[]): State[] {
  const states = Array.from({ length: count }, emptyState);
  const length = numberKind(
    'the length of an array',
    (value) => Number.isInteger(value) && value >= 0 && value < given.length,
  );
  const isList = (key: string) => Number(key.endsWith(':length'));
  for (const [key, saved] of [...given].sort(([a], [b]) => isList(b) - isList(a))) {
    const [, index, name, place, type] =
      /^state\.(\d+)\.([^.:]+)(?:\.(\d+))?(?::(number|boolean|length))?$/.exec(key) ?? [];
    const state = states[Number(index)] as State | undefined;
    const list = state?.[name];
    const fits =
      place === undefined
        ? list === undefined
        : Array.isArray(list) && Number(place) < list.length && type !== 'length';
    if (!state || !fits || (type && saved.ndim > 0)) throw new ArgumentError(`${op}: unexpected keys ${show([key])}`);
    let value: StateValue = type ? saved.item() : saved.detach().clone();
    if (type === 'boolean') value = value !== 0;
    if (type === 'length') value = Array<StateValue>(length.parse(value, op, key)).fill(null);
    if (place === undefined) state[name] = value;
    else (list as StateValue[])[Number(place)] = value;
  }
  states.forEach((state, index) => {
    for (const [name, value] of Object.entries(state)) {
      const place = Array.isArray(value) ? value.indexOf(null) : -1;
      if (place >= 0) throw new ArgumentError(`${op}: missing keys ['state.${index}.${name}.${place}']`);
    }
  });
  return states;
}

/** @internal A copy of `state` with each value converted, also those in arrays. */
export const mapState = (state: State, convert: (value: StateValue) => StateValue): State =>
  Object.assign(
    emptyState(),
    Object.fromEntries(
      Object.entries(state).map(([name, value]) => [name, Array.isArray(value) ? value.map(convert) : convert(value)]),
    ),
  );

/**
 * @internal Runs `change`, which may write to the tensors of `written` and alter `states` at will, and adopts what
 * the states then hold. If it throws, all is put back, which takes no memory.
 */
export function allOrNothing<T>(states: readonly State[], written: readonly Tensor[], change: () => T): T {
  return scope(() => {
    const before = states.map((state) => mapState(state, (value) => value));
    const owned = new Set(tensorsOf(states));
    const copies = new Map(noGrad(() => written.map((values) => [values, values.clone()] as const)));
    try {
      const result = change();
      for (const values of tensorsOf(states)) owned.add(values);
      for (const [key, value] of entriesOf(states)) if (value instanceof Tensor) requireAlive('step', value, key);
      return result;
    } catch (error) {
      for (const values of tensorsOf(states)) if (!copies.has(values)) owned.add(values);
      noGrad(() => copies.forEach((copy, values) => values.isDeleted() || values.assign(copy)));
      const restored = (value: StateValue) =>
        value instanceof Tensor && value.isDeleted() ? copies.get(value)?.keep() : value;
      states.forEach((state, index) => {
        for (const name of Object.keys(state)) delete state[name];
        Object.assign(state, mapState(before[index], restored));
      });
      throw error;
    } finally {
      for (const values of tensorsOf(states)) owned.delete(values.keep());
      for (const values of owned) values.delete();
    }
  });
}
