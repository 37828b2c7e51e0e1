import { ArgumentError } from '../errors.js';
import { Handle } from './handle.js';
import { Owned, switchList } from './owned.js';
import { originalOf } from './proxies.js';
import { tagOf } from './values.js';
import { callback } from './parameters.js';
import { requireNoSurplus } from './signature.js';

/** @internal Returns `result`, unless it is a promise: what follows an `await` would run after `op` has ended. */
export function requireSynchronous<T>(op: string, result: T): T {
  if (typeof (result as PromiseLike<T> | undefined)?.then !== 'function') return result;
  // The function goes on without its tensors. This error is the one to report, not the rejection that may follow.
  Promise.resolve(result).catch(() => undefined);
  throw new ArgumentError(`${op}: fn returned a promise, but must be synchronous; await outside ${op}`);
}

function contentsOf(container: object): Iterable<unknown> {
  if (ArrayBuffer.isView(container) || container instanceof Handle) return [];
  const tag = tagOf(container);
  if (tag === 'Map') return Array.from(container as Map<unknown, unknown>).flat();
  return tag === 'Set' ? (container as Set<unknown>) : Object.values(container);
}

/** Moves whatever `result` holds from one list to the other. A loop, since it may be cyclic or very deep. */
function handOver(result: unknown, inner: Owned[], outer: Owned[]): void {
  const take = (given: Owned) => {
    const value = originalOf(given);
    if (!value.isOnList(inner)) return false;
    value.leaveList();
    value.joinList(outer);
    return true;
  };
  if (result instanceof Handle) return void take(result);
  const found = new Set([result]);
  for (const value of found) {
    if (inner.length === 0) return;
    if (typeof value !== 'object' || value === null || (value instanceof Owned && !take(value))) continue;
    for (const item of contentsOf(value)) if (typeof item === 'object') found.add(item);
  }
}

/** An owner's `release` may throw; the rest are deleted even so. */
function deleteAll(list: Owned[]): void {
  const errors: unknown[] = [];
  while (list.length > 0) {
    const last = list[list.length - 1];
    try {
      last.delete();
    } catch (error) {
      errors.push(error);
    }
    last.leaveList();
  }
  if (errors.length > 0) throw errors[0];
}

/**
 * Runs `fn`, then deletes every tensor, layer and model that it made, also if it throws. What it returns (bare, or
 * inside arrays, objects, Maps and Sets) passes to the enclosing scope, or to the caller. `keep()` exempts a tensor.
 *
 * @throws {@link ArgumentError} if `fn` returns a promise.
 */
export function scope<T>(fn: () => T, ...surplus: []): T {
  callback.parse(fn, 'scope', 'fn');
  requireNoSurplus('scope', 'fn', surplus);
  const inner: Owned[] = [];
  const outer = switchList(inner);
  try {
    const result = requireSynchronous('scope', fn());
    handOver(result, inner, outer);
    return result;
  } finally {
    switchList(outer);
    deleteAll(inner);
  }
}
