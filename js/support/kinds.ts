// The kinds of argument, for every entry but the core, whose js/runtime/parameters.ts explains them.
import { ArgumentError, internals } from '../index.js';
import type { Guard, OptionsKind } from '../runtime/parameters.js';
import { isCount, show, tagOf } from './values.js';

export type { Guard, OptionsKind };

/** @internal */
export const {
  anyWeight,
  callback,
  finite,
  flag,
  fraction,
  integer,
  integers,
  positive,
  random,
  real,
  tensor,
  tensors,
  text,
} = internals.kinds;

/** @internal */
export const { define, guarded, kind, listOf, numberKind, oneOf, optionsOf, signature } = internals.parsing;

/** @internal Its type is written out, or the compiler would not know that a call ends the function. */
export const refuse: typeof internals.parsing.refuse = internals.parsing.refuse;

/** @internal One of these very values. */
export function choice<const T extends string | number>(...choices: readonly T[]): Guard<T> {
  const list = choices.map((value) => show(value)).join(', ');
  return guarded(choices.length === 1 ? list : `one of ${list}`, (value) => choices.includes(value as T));
}

/** @internal */
export const count = /* @__PURE__ */ numberKind('a whole number from 0', isCount);

/** @internal */
export const abortSignal = /* @__PURE__ */ guarded<AbortSignal>(
  'an AbortSignal',
  (value) => tagOf(value) === 'AbortSignal',
);

/** @internal */
export function refuseSurplus(op: string, surplus: readonly unknown[], advice = 'it takes one'): void {
  if (surplus.length > 0) throw new ArgumentError(`${op}: too many arguments; ${advice}`);
}

/** @internal Parses the last argument of `op`, which is an object of options. */
export function parseOptions<Options>(
  op: string,
  parser: OptionsKind<Options>,
  options: unknown,
  surplus: readonly unknown[],
): Options {
  refuseSurplus(op, surplus, `options go in one object, ${parser.known}`);
  return parser.parse(options, op, 'options');
}
