// What a value is, and how a message shows it.
import { internals } from '../index.js';

/** @internal */
export const { isList, isPlainObject, tagOf } = internals.values;

export const isRecord = (value: unknown): value is Record<string, unknown> => tagOf(value) === 'Object';

export const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;

export const isArrayOf = <T>(value: unknown, accepts: (item: unknown) => item is T): value is T[] =>
  Array.isArray(value) && value.findIndex((item) => !accepts(item)) < 0;

export const isString = (value: unknown): value is string => typeof value === 'string';

export const keysOf = <Table extends object>(table: Table) => Object.keys(table) as (keyof Table & string)[];

/** A value as a message shows it. Names of tensors and files are long, and their ends matter, so they get more room. */
export function show(value: unknown): string {
  if (isString(value) && value.length <= 200) return `'${value}'`;
  if (!isArrayOf(value, isString)) return internals.values.show(value);
  return `[${value.slice(0, 10).map(show).join(', ')}${value.length > 10 ? ', ...' : ''}]`;
}

export const messageOf = (error: unknown): string => (error as Error | undefined)?.message ?? show(error);

/** The elements of a tensor of this shape. A file may declare sizes whose product is infinite before it meets a 0. */
export const countOf = (shape: readonly number[]): number =>
  shape.includes(0) ? 0 : shape.reduce((count, size) => count * size, 1);
