import { DeletedError, type Tensor } from '../../index.js';
import { type CacheShape, KeyValueCache } from '../blocks/key-value-cache.js';

/** A prompt is read this many tokens at a time, so that memory stays small and the event loop runs. */
const PROMPT_STEP = 128;

/** Feeds a growing sequence to a decoder, and keeps what that has read in a cache. No scope deletes it. */
export class Reader {
  readonly #held: number[] = [];
  readonly #cache: KeyValueCache;

  /**
   * `lastLogits` reads ids on from the cache. Unless the model is `causal`, a prompt cannot be read in parts. A reader
   * that goes on to further texts names the `longest`, so that its cache need not move for each of them.
   */
  constructor(
    private readonly op: string,
    private readonly model: CacheShape & { causal: boolean },
    private readonly lastLogits: (ids: number[], cache: KeyValueCache) => Tensor,
    private readonly longest?: number,
  ) {
    this.#cache = new KeyValueCache(model).keep();
  }

  /** Forgets all that `prompt` does not start with, and counts what is left. Its last token is read anew. */
  rewind(prompt: readonly number[]): number {
    let shared = 0;
    while (this.model.causal && shared < prompt.length - 1 && prompt[shared] === this.#held[shared]) shared++;
    this.#held.length = shared;
    this.#cache.truncate(shared);
    return shared;
  }

  /**
   * Reads on in `ids`, which will not grow past `limit`. Once it has read them all, it gives the logits of the next
   * token, as [vocabulary]. Call it in a scope.
   */
  read(ids: readonly number[], limit: number): Tensor | undefined {
    const cache = this.#cache;
    if (cache.isDeleted()) throw new DeletedError(`${this.op}: it was deleted while it was answering`);
    const fresh = ids.slice(cache.length, this.model.causal ? cache.length + PROMPT_STEP : undefined);
    cache.reserve(ids.length, this.longest ?? limit);
    const logits = this.lastLogits(fresh, cache);
    for (const id of fresh) this.#held.push(id);
    return cache.length < ids.length ? undefined : logits.flatten();
  }

  delete(): void {
    this.#cache.delete();
  }
}
