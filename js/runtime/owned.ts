// Who owns what. Everything with a `delete()` is on one list: that of the scope that will delete it, or that of the
// newcomers outside any scope. Joining and leaving a list take constant time.
import { DeletedError } from '../errors.js';
import { requireDeletes } from './core.js';
import { admitProxies, originalOf } from './proxies.js';

// Safari and early Node 20 lack the symbol. This is the one that compilers of `using` fall back on.
(Symbol as { dispose?: symbol }).dispose ??= Symbol.for('Symbol.dispose');

const newcomers: Owned[] = [];
let innermost = newcomers;
let settlingIsDue = false;

/** Scopes are synchronous, so by a microtask all have ended, and what is still a newcomer is here to stay. */
function settleNewcomers(): void {
  settlingIsDue = false;
  while (newcomers.length > 0) newcomers[newcomers.length - 1].settle();
}

function scheduleSettling(): void {
  settlingIsDue = true;
  void Promise.resolve().then(settleNewcomers);
}

/** @internal Makes `list` the one that new objects join, and returns the one that was. */
export function switchList(list: Owned[]): Owned[] {
  const outer = innermost;
  innermost = list;
  return outer;
}

/** Whatever is owned like a tensor: it lives until its `delete()`, or until the scope that it was made in ends. */
export abstract class Owned {
  #list: Owned[] | undefined;
  #place = 0;

  constructor() {
    this.joinList(innermost);
  }

  /** Frees it now. A second call does nothing; any other use throws `DeletedError`. */
  abstract delete(): void;

  /** Whether it has been deleted, by `delete()` or by a scope. */
  abstract isDeleted(): boolean;

  /** Takes it out of every open scope, so that it lives until its `delete()`. */
  keep(): this {
    const original = originalOf(this);
    if (original.isDeleted()) throw new DeletedError('keep: it has been deleted');
    if (original.leaveList()) original.joinList(newcomers);
    return this;
  }

  /** Calls `delete()` at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.delete();
  }

  /** @internal A stand-in of `fuse` has this method but no fields, and is on no list. */
  isOnList(list: Owned[]): boolean {
    return #list in this && this.#list === list;
  }

  /** @internal */
  joinList(list: Owned[]): void {
    this.#list = list;
    this.#place = list.push(this) - 1;
    if (!settlingIsDue && list === newcomers) scheduleSettling();
  }

  /** @internal Returns whether it was on one. The list's last entry fills the gap. */
  leaveList(): boolean {
    const list = this.#list;
    if (list === undefined) return false;
    const last = list.pop()!;
    if (this.#place < list.length) list[(last.#place = this.#place)] = last;
    this.#list = undefined;
    return true;
  }

  /** @internal Called once it has outlived the synchronous code that made it. */
  settle(): void {
    this.leaveList();
  }
}

/**
 * The base of an object that holds tensors and is owned like one, such as a layer, a model or a cache. It calls
 * `keep()` on its parts, so that no scope takes them, and deletes them in `release`.
 */
export abstract class Owner extends Owned {
  #deleted = false;

  constructor() {
    super();
    admitProxies(this, Owned.prototype);
  }

  /** Deletes the parts. It runs once, and also if a scope ends after a subclass's constructor has thrown. */
  protected abstract release(): void;

  delete(): void {
    if (this.#deleted) return;
    requireDeletes();
    this.#deleted = true;
    this.leaveList();
    this.release();
  }

  isDeleted(): boolean {
    return this.#deleted;
  }

  // A tag keeps frameworks such as Vue from wrapping it in a reactive proxy.
  get [Symbol.toStringTag](): string {
    return 'Owner';
  }
}
