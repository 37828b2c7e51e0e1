import { ArgumentError, DeletedError, Owner, scope, ShapeError, Tensor } from '../../index.js';

/** @internal The sizes of a model that shape its cache. */
export interface CacheShape {
  layers: number;
  keyHeads: number;
  headSize: number;
}

/** The least room that `reserve` adds. */
const FIRST_ROOM = 256;

/** The keys and values of the tokens that a model has seen. `CausalLM.newCache` makes one; the caller deletes it. */
export class KeyValueCache extends Owner {
  readonly #model: CacheShape;
  /** Keys and values by turns, each [batch, keyHeads, maxTokens, headSize]. */
  #tensors: Tensor[] = [];
  #length = 0;
  #maxTokens = 0;
  #batch = 1;

  /** @internal */
  constructor(model: CacheShape) {
    super();
    this.#model = model;
  }

  /** How many tokens it holds. */
  get length(): number {
    return this.#length;
  }

  /** How many tokens it has room for. */
  get maxTokens(): number {
    return this.#maxTokens;
  }

  /** The memory that it takes. */
  get nbytes(): number {
    return this.#tensors.reduce((total, tensor) => total + tensor.nbytes, 0);
  }

  /** @internal Moves to tensors of another size, keeping what is held. If that fails, nothing has changed. */
  resize(maxTokens: number, batch = this.#batch): void {
    const { layers, keyHeads, headSize } = this.#model;
    const held = (tensor: Tensor) => tensor.narrow(2, 0, this.#length);
    const tensors = scope(() =>
      Array.from({ length: 2 * layers }, (_, index) => {
        const tensor = Tensor.zeros([batch, keyHeads, maxTokens, headSize]);
        if (this.#length > 0) held(tensor).assign(held(this.#tensors[index]));
        return tensor;
      }),
    );
    this.release();
    this.#tensors = tensors.map((tensor) => tensor.keep());
    this.#maxTokens = maxTokens;
    this.#batch = batch;
  }

  /** @internal Makes room for `tokens` in all. It doubles, up to `limit`, so that little is ever copied. */
  reserve(tokens: number, limit: number): void {
    if (tokens > this.#maxTokens) this.resize(Math.min(limit, Math.max(tokens + FIRST_ROOM, 2 * this.#maxTokens)));
  }

  /** @internal Forgets all but the first `length` tokens. */
  truncate(length: number): void {
    this.#length = Math.min(length, this.#length);
  }

  /** @internal Checks that it can serve this model. */
  check(op: string, model: CacheShape): void {
    if (this.isDeleted()) throw new DeletedError(`${op}: cache has been deleted`);
    if (model !== this.#model) throw new ArgumentError(`${op}: cache belongs to another model`);
  }

  /** @internal Runs a forward pass over ids of this shape. They count as held only if it succeeds. */
  extend<T>(op: string, [batch, tokens]: readonly number[], pass: () => T): T {
    if (batch !== this.#batch) {
      if (this.#length > 0) throw new ShapeError(`${op}: cache holds a batch of ${this.#batch}, but ids has ${batch}`);
      this.resize(this.#maxTokens, batch);
    }
    const result = pass();
    this.#length += tokens;
    return result;
  }

  /** @internal Writes one layer's new keys and values in place, and gives views of all so far. */
  append(layer: number, keysAndValues: Tensor[]): Tensor[] {
    return keysAndValues.map((fresh, index) => {
      if (fresh.requiresGrad) throw new ArgumentError('forward: a cache carries no gradients; call it inside noGrad');
      const stored = this.#tensors[2 * layer + index];
      stored.narrow(2, this.#length, fresh.shape[2]).assign(fresh);
      return stored.narrow(2, 0, this.#length + fresh.shape[2]);
    });
  }

  /** Deletes the keys and values. */
  protected override release(): void {
    for (const tensor of this.#tensors.splice(0)) tensor.delete();
  }
}
