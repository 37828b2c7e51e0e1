// The constants of one graph.
import { internals, Tensor } from '../index.js';
import { isStored, type Stored } from './graph.js';
import { asNumbers, asTensor, deleteValue, fromStored, Host, suitsHost, type Value } from './values.js';

/** Where a contiguous tensor starts. */
export const addressOf = (tensor: Tensor): number => internals.extensions.describe('run', tensor).address >>> 0;

/** A weight stays in the file's bytes until it is asked for, so one that a pass replaces is never held twice for long. */
export class Constants {
  readonly #held: Map<string, Stored | Value>;
  #made = 0;

  constructor(
    stored: Map<string, Stored>,
    /** Those of the graph around this one. */
    readonly outer?: Constants,
    /** The names that are looked up there. Any other may be one that this graph gives a meaning of its own. */
    readonly captured: ReadonlySet<string> = new Set(),
  ) {
    this.#held = new Map(stored);
  }

  owns(name: string): boolean {
    return this.#held.has(name);
  }

  has(name: string): boolean {
    return this.owns(name) || (this.captured.has(name) && this.outer!.has(name));
  }

  /** It stays this object's. */
  get(name: string): Value | undefined {
    const held = this.#held.get(name);
    if (held === undefined) return this.captured.has(name) ? this.outer!.get(name) : undefined;
    return held !== null && isStored(held) ? this.set(name, fromStored(held)) : held;
  }

  /** The dtype and shape of a dense constant, which this does not load. */
  describe(name: string): { dtype: string; shape: readonly number[] } | undefined {
    const held = this.#held.get(name);
    if (held === undefined) return this.captured.has(name) ? this.outer!.describe(name) : undefined;
    if (held instanceof Tensor || held instanceof Host) return held;
    return held !== null && isStored(held) ? { dtype: held.type, shape: held.shape } : undefined;
  }

  /** The constant of that name if it is a dense tensor. */
  tensor(name: string): Tensor | undefined {
    const value = this.get(name);
    return value instanceof Tensor || value instanceof Host ? asTensor(value) : undefined;
  }

  /** Takes over `value`. */
  set(name: string, value: Value): Value {
    if (value instanceof Tensor && suitsHost(value)) {
      value = Object.assign(new Host(value.dtype, value.shape, asNumbers(value)), { tensor: value });
    }
    if (value instanceof Host) (value.tensor ??= asTensor(value)).keep();
    else for (const handle of [value].flat()) handle?.keep();
    this.#held.set(name, value);
    return value;
  }

  /** Takes over `value` under a new name, which it returns. No file's name starts with a zero byte and a space. */
  add(value: Value): string {
    const name = `\0 ${this.#depth()} ${this.#made++}`;
    this.set(name, value);
    return name;
  }

  names(): string[] {
    return [...this.#held.keys()];
  }

  remove(name: string): void {
    const held = this.#held.get(name);
    if (held && !isStored(held)) deleteValue(held);
    this.#held.delete(name);
  }

  clear(): void {
    for (const name of this.names()) this.remove(name);
  }

  #depth(): number {
    return this.outer ? this.outer.#depth() + 1 : 0;
  }
}
