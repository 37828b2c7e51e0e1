// What modules and optimizers share in loading a state dict. They check all of it before they write any of it.
import { ArgumentError, internals, noGrad, scope, ShapeError, Tensor } from '../index.js';
import type { Weight } from '../index.js';
import { isPlainObject } from '../support/values.js';
import { kind, refuse, show, weight } from './arguments.js';

/** The names that did not match in `loadStateDict`. */
export interface KeyReport {
  /** Names that were wanted, but not given. */
  missingKeys: string[];
  /** Names that were given, but not wanted. */
  unexpectedKeys: string[];
}

/** @internal Tensors by name, copied so that no getter runs twice. */
export const stateDict = kind((value, op, name) => {
  if (!isPlainObject(value)) return refuse(value, op, name, 'an object of tensors by name');
  return new Map(Object.entries(value).map(([key, entry]) => [key, weight.parse(entry, op, `${name}[${show(key)}]`)]));
});

/** @internal Throws if a shape differs, or if a name does and the load is `strict`. */
export function checkState(
  op: string,
  shapes: ReadonlyMap<string, readonly number[]>,
  given: ReadonlyMap<string, Weight>,
  strict: boolean,
): KeyReport {
  const missingKeys = [...shapes.keys()].filter((key) => !given.has(key));
  const unexpectedKeys = [...given.keys()].filter((key) => !shapes.has(key));
  const problems = [
    missingKeys.length > 0 && `missing keys ${show(missingKeys)}`,
    unexpectedKeys.length > 0 && `unexpected keys ${show(unexpectedKeys)}`,
  ].filter(Boolean);
  if (strict && problems.length > 0) throw new ArgumentError(`${op}: ${problems.join('; ')}`);
  for (const [key, { shape }] of given) {
    const wanted = shapes.get(key);
    if (wanted && String(wanted) !== String(shape)) {
      throw new ShapeError(`${op}: '${key}' must have shape ${show(wanted)}, not ${show(shape)}`);
    }
  }
  return { missingKeys, unexpectedKeys };
}

/** @internal Writes each source into its target, in the target's dtype. If it throws, no target has changed. */
export function overwrite(op: string, pairs: readonly (readonly [target: Tensor, source: Weight])[]): void {
  const targets = pairs.map(([target]) => target);
  scope(() => {
    const sources = pairs.map(([, source]) => (source instanceof Tensor ? source : source.toDense()));
    noGrad(() => internals.updates.assignAll(op, targets, sources));
  });
}
