import type { ModelOptions, Progress } from 'fourlane/models';
import { STALL_SECONDS, stalled } from '../common/arrival.js';
import { asBytes } from '../common/format.js';
import { CACHE, LAST_WEIGHTS, type ModelAddress } from '../common/hub.js';
import type { Context } from '../common/protocol.js';
import { forVisitors } from './model-problems.js';

export type ModelRequest = ModelAddress & Pick<ModelOptions, 'weights'>;
type Reporting = Omit<Context, 'update'>;

const TICKS_A_SECOND = 10;
const NOT_KEPT =
  'This browser could not keep the model, so it will be downloaded again on your next visit. ' +
  'The disk may be full, or the window private.';

/** Tells of a load at a steady pace, so that silence shows too. Time in which this thread computes is not counted. */
function followLoading({ progress }: Reporting) {
  let latest: Progress | undefined;
  let silentTicks = 0;
  function report(): void {
    const worded = ++silentTicks > STALL_SECONDS * TICKS_A_SECOND ? stalled : String;
    if (!latest) return progress({ label: worded('Asking for the model') });
    const { file, loaded, total } = latest;
    if (loaded === total && LAST_WEIGHTS.test(file)) return progress({ label: 'Preparing the model' });
    if (loaded === total) return progress({ label: worded('Asking for the model’s next file') });
    const amount = total ? `${asBytes(loaded)} of ${asBytes(total)}` : asBytes(loaded);
    const share = total ? loaded / total : undefined;
    progress({ label: worded(`Loading ${file.split('/').at(-1)}: ${amount}`), share });
  }
  const timer = setInterval(report, 1000 / TICKS_A_SECOND);
  return {
    onProgress(step: Progress) {
      [latest, silentTicks] = [step, 0];
      // What follows a file's end may hold the thread for seconds.
      if (step.loaded === step.total) report();
    },
    end: () => clearInterval(timer),
  };
}

/** Keeps the model that was last asked for, and frees it before another is loaded. */
export class ModelSlot<M extends { delete(): void }> {
  #held?: { key: string; model: M };
  #lastUse: Promise<unknown> = Promise.resolve();

  constructor(private readonly load: (source: string, options: ModelOptions) => Promise<M>) {}

  /** Lends the model to `work`, once any cancelled work has let go of it. Errors are put in a visitor's words. */
  use<T>(request: ModelRequest, context: Reporting, work: (model: M) => Promise<T>): Promise<T> {
    const explain = (heading: string) => (error: unknown) => Promise.reject(forVisitors(error, heading));
    const result = this.#lastUse
      .then(() => this.#get(request, context).catch(explain('This model cannot be used here')))
      .then((model) => work(model).catch(explain('The model could not do that')));
    this.#lastUse = result.catch(() => undefined);
    return result;
  }

  async #get({ source, endpoint, weights }: ModelRequest, context: Reporting): Promise<M> {
    const { signal } = context;
    signal.throwIfAborted();
    const key = `${weights} ${source}`;
    if (this.#held?.key === key) return this.#held.model;
    this.#held?.model.delete();
    this.#held = undefined;
    let isKept = true;
    const onCacheError = () => void (isKept = false);
    const { onProgress, end } = followLoading(context);
    const options = { weights, endpoint, cache: CACHE, signal, onProgress, onCacheError };
    this.#held = { key, model: await this.load(source, options).finally(end) };
    if (!isKept) context.notice(NOT_KEPT);
    signal.throwIfAborted();
    return this.#held.model;
  }
}
