// The kinds of argument. Each checks the JavaScript type and copies what it reads; C++ checks values and shapes.
import { ArgumentError, ShapeError } from '../errors.js';
import { isList, isPlainObject, show } from './values.js';

/** Checks what the public function `op` was given for `name`, and converts it. */
export type Parser<T> = (value: unknown, op: string, name: string) => T;

/** A parameter that parses to a T. If it is optional and left out, it is its `fallback`. */
export interface Parameter<T = unknown, Fallback = unknown> {
  name: string;
  parse: Parser<T>;
  fallback: Fallback;
}

/** Makes parameters: `integer('dim')`, or with a default `integer('dim', -1)`. */
export interface Kind<T> {
  (name: string): Parameter<T, undefined>;
  (name: string, fallback: T): Parameter<T, T>;
  parse: Parser<T>;
}

export function kind<T>(parse: Parser<T>): Kind<T> {
  return Object.assign((name: string, fallback?: T) => ({ name, parse, fallback }), { parse }) as Kind<T>;
}

/** Throws the error for an argument of the wrong kind. */
export function refuse(value: unknown, op: string, name: string, expected: string, error = ArgumentError): never {
  throw new error(`${op}: ${name} must be ${expected}, not ${show(value)}`);
}

/** A kind that converts nothing. It can also judge what is no argument, such as a setting in a file. */
export interface Guard<T> extends Kind<T> {
  /** What a value must be, in words. */
  expected: string;
  accepts: (value: unknown) => boolean;
}

/** The kind of those values that pass `accepts`. */
export function guarded<T>(expected: string, accepts: (value: unknown) => boolean): Guard<T> {
  const parse: Parser<T> = (value, op, name) => (accepts(value) ? (value as T) : refuse(value, op, name, expected));
  return Object.assign(kind(parse), { expected, accepts });
}

function isInt32(value: unknown): value is number {
  return typeof value === 'number' && (value | 0) === value;
}

export const integer = kind((value, op, name) =>
  isInt32(value) ? value : refuse(value, op, name, Number.isInteger(value) ? 'a 32-bit integer' : 'an integer'),
);
/** Any number but NaN. */
export const real = guarded<number>('a number', (value) => typeof value === 'number' && !Number.isNaN(value));
export const finite = guarded<number>('a finite number', Number.isFinite);

/** The kind of those numbers that pass `test`. */
export function numberKind(expected: string, test: (value: number) => boolean): Guard<number> {
  return guarded(expected, (value) => typeof value === 'number' && test(value));
}

export const positive = numberKind('a finite number above 0', (value) => value > 0 && value < Infinity);
export const fraction = numberKind('a number from 0 to 1', (value) => value >= 0 && value <= 1);
export const flag = guarded<boolean>('true or false', (value) => typeof value === 'boolean');
export const text = guarded<string>('a string', (value) => typeof value === 'string');
export const callback = guarded<(...args: unknown[]) => unknown>('a function', (value) => typeof value === 'function');

/** One of the keys of `meanings`; it parses to that key's value. */
export function oneOf<T>(meanings: Record<string, T>, error = ArgumentError): Kind<T> {
  const byName = new Map<unknown, T>(Object.entries(meanings));
  const expected = `one of ${Array.from(byName.keys(), (key) => show(key)).join(', ')}`;
  return kind<T>((value, op, name) => byName.get(value) ?? refuse(value, op, name, expected, error));
}

/** A plain or typed array of `entry`. An error names the entry's place. */
export function listOf<T>(entry: Kind<T>, expected: string): Kind<T[]> {
  return kind((value, op, name) => {
    if (!isList(value)) refuse(value, op, name, expected);
    const entries: T[] = [];
    for (let index = 0, count = value.length; index < count; index++) {
      entries.push(entry.parse(value[index], op, `${name}[${index}]`));
    }
    return entries;
  });
}

/** One `entry` or an array of them, as an array. */
export function oneOrMore<T>(entry: Kind<T>): Kind<T[]> {
  const list = listOf(entry, 'an array');
  return kind((value, op, name) => (isList(value) ? list.parse(value, op, name) : [entry.parse(value, op, name)]));
}

/** Parses an object of options. `known` lists their names, for messages. */
export interface OptionsKind<Options> {
  parse: Parser<Options>;
  known: string;
}

/** Options that stay one object, for a function that passes them on. Only `undefined` leaves one out. */
export function optionsOf<Options>(
  guards: Record<keyof Options, Pick<Guard<unknown>, 'parse' | 'accepts'>>,
): OptionsKind<Options> {
  const known = `{ ${Object.keys(guards).join(', ')} }`;
  const parse: Parser<Options> = (options, op, name) => {
    if (!isPlainObject(options)) refuse(options, op, name, `an object with any of ${known}`);
    for (const [key, value] of Object.entries(options)) {
      if (!Object.hasOwn(guards, key)) throw new ArgumentError(`${op}: unknown option ${show(key)}; it takes ${known}`);
      if (value !== undefined) guards[key as keyof Options].parse(value, op, key);
    }
    return options as Options;
  };
  return { parse, known };
}

export const integers = oneOrMore(integer);

/** One axis or several; a negative one counts from the end. */
export type Dims = number | readonly number[];

export const MAX_RANK = 8;

/** The size of each axis. */
export type ShapeLike = readonly number[] | readonly bigint[] | Int32Array | BigInt64Array;

/** The sizes of a tensor's axes. C++ refuses negative ones, where -1 has no meaning. */
export const shape = kind((value, op, name) => {
  if (!isList(value)) refuse(value, op, name, 'an array of sizes');
  const rank = value.length;
  if (rank > MAX_RANK) throw new ShapeError(`${op}: ${name} has ${rank} axes; the most is ${MAX_RANK}`);
  const sizes: number[] = [];
  for (let axis = 0; axis < rank; axis++) {
    const entry = value[axis];
    const size = typeof entry === 'bigint' ? Number(entry) : entry;
    if (!isInt32(size)) refuse(entry, op, `${name}[${axis}]`, 'a whole number below 2^31', ShapeError);
    sizes.push(size);
  }
  return sizes;
});
