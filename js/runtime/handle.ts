import { DeletedError } from '../errors.js';
import { core, onAttach, requireDeletes, restriction, tracksLeaks } from './core.js';
import type { Core } from './core.js';
import { forgetOrigin, loosenOrigin, noteOrigin } from './leaks.js';
import { Owned } from './owned.js';
import { originalOf, refuseProxy } from './proxies.js';

// Held apart, because the module has too many properties for engines to look them up quickly.
let releaseInCore: Core['release'];
onAttach(() => (releaseInCore = core.release));

/** @internal The functions that graph nodes stand for, by the key that the core knows. */
export const closures = new Map<number, unknown>();

/** @internal Lets go of those whose nodes have died. Due after whatever may free a node. */
export function sweepClosures(): void {
  while (closures.size > 0 && closures.delete(core.takeDeadClosure()));
}

function release(handle: number): void {
  if (tracksLeaks) forgetOrigin(handle);
  releaseInCore(handle);
  sweepClosures();
}

/** @internal How many handles the garbage collector has found undeleted. */
export let reclaimed = 0;

// Registering costs several times a small op, so only handles that outlive their synchronous code are registered.
const backstop = new FinalizationRegistry<number>((handle) => {
  reclaimed++;
  release(handle);
});

function originalOrRefusal(proxy: Handle, op: string): Handle {
  const original = originalOf(proxy);
  return original === proxy ? refuseProxy(op, 'the tensor') : original;
}

/** The owner of something in WebAssembly memory. */
export abstract class Handle extends Owned {
  // The only copy of the number, and 0 once released: so a stale handle cannot reach the slot's next tenant.
  #handle: number;

  /** @internal Takes over a handle that a binding has just returned. */
  constructor(handle: number) {
    super();
    this.#handle = handle;
    if (tracksLeaks) noteOrigin(handle, this);
  }

  /** The size of each axis. */
  abstract get shape(): readonly number[];

  /** @internal Its number in the core's table, or 0. Never keep it across code that a user wrote. */
  get handle(): number {
    return this.#handle;
  }

  /** @internal The handle, or a DeletedError. */
  toWire(op: string): number {
    if (!(#handle in this)) return originalOrRefusal(this, op).toWire(op);
    if (this.#handle === 0) throw new DeletedError(`${op}: the tensor has been deleted`);
    return this.#handle;
  }

  delete(): void {
    if (!(#handle in this)) return originalOrRefusal(this, 'delete').delete();
    const handle = this.#handle;
    if (handle === 0) return;
    if (restriction !== undefined) requireDeletes();
    this.#handle = 0;
    if (!this.leaveList()) backstop.unregister(this);
    release(handle);
  }

  isDeleted(): boolean {
    if (!(#handle in this)) return originalOrRefusal(this, 'Tensor').isDeleted();
    return this.#handle === 0;
  }

  /** @internal */
  override settle(): void {
    super.settle();
    if (tracksLeaks) loosenOrigin(this.#handle);
    backstop.register(this, this.#handle, this);
  }
}
