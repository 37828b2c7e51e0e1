import { ArgumentError, DeletedError, noGrad, Owner, scope } from '../index.js';
import type { LoraAdapter, Module } from '../nn/index.js';
import { refuseSurplus } from '../support/kinds.js';
import { checkpointFiles } from './tuning/checkpoint.js';
import { type EncodedFiles, encodedFiles, type Files } from './tuning/files.js';
import { writeFolder } from './tuning/folder.web.js';
import { adapterFiles } from './tuning/save-adapter.js';
import { Weights } from './weights/weights.js';

/** What all models share: they own their weights until `delete()`, and can be saved. */
export abstract class Model extends Owner {
  readonly #weights: Weights;

  /** @internal */
  protected constructor(weights: Weights) {
    if (!(weights instanceof Weights)) throw new ArgumentError('Model: use load, such as await Bert.load(source)');
    super();
    this.#weights = weights;
  }

  /** With `trainable`, the parameters under transformers' names. The model owns it. It starts in evaluation mode. */
  get module(): Module | undefined {
    return this.#weights.training?.module;
  }

  /** With `trainable` and `adapter`, that adapter as `lora()` would have returned it, to train on, save or merge. */
  get adapter(): LoraAdapter | undefined {
    return this.#weights.training?.lora;
  }

  /**
   * Writes the model into a folder, in Node, as transformers' `save_pretrained` does: in float32, with any adapter
   * merged in. The values are read before this returns its promise, and the model stays as it is.
   */
  async save(folder: string | URL, ...surplus: never[]): Promise<void> {
    await writeFolder('save', folder, () => this.#files('save', surplus));
  }

  /** The files that `save` would write, in a browser too. */
  async encode(...surplus: never[]): Promise<EncodedFiles> {
    return encodedFiles(this.#files('encode', surplus));
  }

  /** As the function `saveAdapter`. By default it saves `adapter`. */
  async saveAdapter(folder: string | URL, lora = this.adapter, ...surplus: never[]): Promise<void> {
    await writeFolder('saveAdapter', folder, () => this.#files('saveAdapter', surplus, { lora }));
  }

  /** As the function `encodeAdapter`. By default it encodes `adapter`. */
  async encodeAdapter(lora = this.adapter, ...surplus: never[]): Promise<EncodedFiles> {
    return encodedFiles(this.#files('encodeAdapter', surplus, { lora }));
  }

  /** @internal Runs one call of the model, with no gradients and no dropout, freeing all but its result. */
  run<T>(op: string, compute: () => T): T {
    this.#requireAlive(op);
    return noGrad(() => this.#weights.inferring(() => scope(compute)));
  }

  /** @internal As `run`, for a forward pass: a trainable model records it, unless it is part of a `run`. */
  protected record<T>(op: string, compute: () => T): T {
    this.#requireAlive(op);
    return this.module ? scope(compute) : this.run(op, compute);
  }

  #requireAlive(op: string): void {
    if (this.isDeleted() || this.module?.isDeleted()) throw new DeletedError(`${op}: the model has been deleted`);
  }

  #files(op: string, surplus: unknown[], adapter?: { lora?: LoraAdapter }): Files {
    refuseSurplus(op, surplus, 'it takes no options');
    this.#requireAlive(op);
    const { ledger } = this.#weights;
    return adapter ? adapterFiles(op, adapter.lora, ledger) : checkpointFiles(op, ledger);
  }

  /** Deletes the weights. */
  protected override release(): void {
    this.#weights.delete();
  }
}

/** A model that was loaded with `trainable: true`. */
export type Trainable<Kind extends Model> = Kind & {
  /** Its parameters, under transformers' names. */ readonly module: Module;
};
