// A model, as onnxruntime-common's InferenceSession drives it.
import type { InferenceSession, InferenceSessionHandler, SessionHandler, Tensor } from 'onnxruntime-common';
import { ArgumentError, DeletedError, DTypeError, scope, ShapeError } from '../index.js';
import type { OnnxModel, ValueInfo } from '../onnx/index.js';
import { show } from '../support/values.js';
import { NO_PROFILER } from './options.js';
import { fromFeed, toResult } from './tensors.js';

export class Session implements InferenceSessionHandler {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly outputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly #model: OnnxModel;
  readonly #inputs: Map<string, ValueInfo>;
  readonly #sizes: Map<unknown, number>;

  /** Takes over the model. `sizes` fixes named sizes of its inputs and outputs. */
  constructor(model: OnnxModel, sizes: Map<string, number>) {
    this.#model = model;
    this.#inputs = new Map(model.inputs.map((input) => [input.name, input]));
    this.#sizes = sizes;
    this.inputNames = model.inputs.map(({ name }) => name);
    this.outputNames = model.outputs.map(({ name }) => name);
    this.inputMetadata = model.inputs.map((input) => this.#metadataOf(input));
    this.outputMetadata = model.outputs.map((output) => this.#metadataOf(output));
  }

  async run(
    feeds: SessionHandler.FeedsType,
    fetches: SessionHandler.FetchesType,
    { terminate }: InferenceSession.RunOptions,
  ): Promise<SessionHandler.ReturnType> {
    if (this.#model.isDeleted()) throw new DeletedError('run: the session has been released');
    if (terminate) throw new ArgumentError('run: terminate is set, so nothing was run');
    return scope(() => {
      const inputs = Object.entries(feeds).map(([name, feed]) => [name, this.#input(name, feed)]);
      const outputs = Object.keys(fetches);
      const results = this.#model.run(Object.fromEntries(inputs), { outputs });
      return Object.fromEntries(outputs.map((name) => [name, toResult(name, results[name], fetches[name])]));
    });
  }

  async dispose(): Promise<void> {
    this.#model.delete();
  }

  startProfiling(): void {
    throw new ArgumentError(`startProfiling: ${NO_PROFILER}`);
  }

  endProfiling(): void {
    throw new ArgumentError(`endProfiling: ${NO_PROFILER}`);
  }

  #metadataOf({ name, dtype, shape, isSequence }: ValueInfo): InferenceSession.ValueMetadata {
    if (isSequence) return { name, isTensor: false };
    return {
      name,
      isTensor: true,
      type: dtype as Tensor.Type,
      shape: shape.map((size) => this.#sizes.get(size) ?? size),
    };
  }

  /** The model checks the dtype, and the sizes that the file fixes. */
  #input(name: string, feed: Tensor) {
    const input = this.#inputs.get(name);
    if (!input) throw new ArgumentError(`run: there is no input ${show(name)}, only ${show(this.inputNames)}`);
    if (input.isSequence)
      throw new DTypeError(`run: the input ${show(name)} is a sequence; run the model with fourlane/onnx`);
    const tensor = fromFeed(name, feed, input.dtype);
    for (const [axis, size] of input.shape.entries()) {
      const fixed = this.#sizes.get(size);
      if (fixed === undefined || fixed === feed.dims[axis]) continue;
      const reason = `freeDimensionOverrides fixes ${show(size)} at ${fixed}`;
      throw new ShapeError(`run: the input ${show(name)} has shape ${show(feed.dims)}, but ${reason}`);
    }
    return tensor;
  }
}
