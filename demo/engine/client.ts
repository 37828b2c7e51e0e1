import { STALL_SECONDS } from '../common/arrival.js';
import { FAILED_TO_START, failedToStart } from '../common/problem.js';
import type { Context, Reply, Request, Watch } from '../common/protocol.js';
import type * as tasks from '../tasks/index.js';

type Tasks = typeof tasks;
type Name = keyof Tasks;
type UpdateOf<N extends Name> = Parameters<Tasks[N]>[1] extends Context<infer Update> ? Update : never;

const SLOW_START = 'The library is taking long to arrive. Still trying.';

interface Pending extends Watch<unknown> {
  resolve(result: unknown): void;
  reject(reason: unknown): void;
}

/** A worker with fourlane in it. It starts with its first task. */
export class Engine {
  #worker?: Worker;
  /** Runs until the worker has loaded its script and its binary. */
  #stallTimer?: ReturnType<typeof setInterval>;
  #lastId = 0;
  readonly #pending = new Map<number, Pending>();

  run<N extends Name>(
    task: N,
    argument: Parameters<Tasks[N]>[0],
    watch: Watch<UpdateOf<N>> = {},
  ): Promise<Awaited<ReturnType<Tasks[N]>>> {
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      watch.signal?.throwIfAborted();
      this.#send({ id, task, argument });
      this.#pending.set(id, { ...watch, resolve, reject } as Pending);
      watch.signal?.addEventListener('abort', () => {
        if (this.#pending.delete(id)) this.#send({ id, cancel: true });
        reject(watch.signal?.reason);
        // A start that hangs would hold up the next task too.
        if (this.#stallTimer && this.#pending.size === 0) this.stop();
      });
    });
  }

  /** Ends the worker, whatever it is doing, and with it all that it holds. */
  stop(reason: Error = new DOMException('Stopped', 'AbortError')): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#endStallTimer();
    for (const { reject } of this.#pending.values()) reject(reason);
    this.#pending.clear();
  }

  #send(request: Request): void {
    if (!this.#worker) {
      this.#worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
      this.#worker.onmessage = ({ data }: MessageEvent<Reply>) => this.#receive(data);
      this.#worker.onerror = ({ message }) => this.stop(this.#stallTimer ? failedToStart() : new Error(message));
      this.#stallTimer = setInterval(() => {
        for (const { onProgress } of this.#pending.values()) onProgress?.({ label: SLOW_START });
      }, 1000 * STALL_SECONDS);
    }
    this.#worker.postMessage(request);
  }

  #endStallTimer(): void {
    clearInterval(this.#stallTimer);
    this.#stallTimer = undefined;
  }

  #receive(reply: Reply): void {
    const pending = this.#pending.get(reply.id);
    this.#endStallTimer();
    if ('started' in reply) return;
    if ('notice' in reply) return pending?.onNotice?.(reply.notice);
    if ('progress' in reply) return pending?.onProgress?.(reply.progress);
    if ('update' in reply) return pending?.onUpdate?.(reply.update);
    if ('error' in reply && reply.error.name === FAILED_TO_START) return this.stop(failedToStart());
    this.#pending.delete(reply.id);
    if ('error' in reply) pending?.reject(Object.assign(new Error(), reply.error));
    else pending?.resolve(reply.result);
  }
}
