// What a task's file provides.
import { ArgumentError } from '../../index.js';
import { abortSignal, optionsOf } from '../../support/kinds.js';
import type { Model } from '../model.js';
import type { ModelOptions, ModelSource } from '../options.js';

/** What every call of a pipeline takes. */
export interface CallOptions {
  /** Stops the work between two batches. The call then rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** @internal */
export const CALL_OPTIONS = /* @__PURE__ */ optionsOf<CallOptions>({ signal: abortSignal });

/** @internal One thing that a kind of model is used for. `Call` is the signature of its pipeline. */
export interface Task<Kind extends Model, Call> {
  /** Loads a model with what the task needs, such as its head. */
  load(source: ModelSource, options: ModelOptions): Promise<Kind>;
  /** Gives the pipeline's function, or throws if `model`, which may be any loaded one, cannot do the task. */
  bind(op: string, model: Kind): Call;
}

/** @internal Throws unless `model` is of one of these classes, which are given by name. */
export function requireModel(op: string, model: Model, classes: Record<string, { prototype: Model }>): void {
  if (Object.values(classes).some(({ prototype }) => Object.prototype.isPrototypeOf.call(prototype, model))) return;
  throw new ArgumentError(`${op}: the model must be a ${Object.keys(classes).join(' or a ')}`);
}
