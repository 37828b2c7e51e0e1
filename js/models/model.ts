import { ArgumentError, DeletedError, noGrad, Owner, scope, type Tensor } from '../index.js';
import { Weights } from './weights/weights.js';

/** What all models share: they own their weights until `delete()`, and record no gradients. */
export abstract class Model extends Owner {
  readonly #weights: Weights;

  /** @internal */
  protected constructor(weights: Weights) {
    if (!(weights instanceof Weights)) throw new ArgumentError('Model: use load, such as await Bert.load(source)');
    super();
    this.#weights = weights;
  }

  /** @internal Runs one call of the model, freeing all but its result. */
  run<T>(op: string, compute: () => T): T {
    if (this.isDeleted()) throw new DeletedError(`${op}: the model has been deleted`);
    return noGrad(() => scope(compute));
  }

  /** Deletes the weights. */
  protected override release(): void {
    this.#weights.delete();
  }
}

/** Takes over `input` and passes it through each layer. Only one layer's tensors are alive at a time. */
export function throughLayers<Layer>(
  input: Tensor,
  layers: readonly Layer[],
  apply: (x: Tensor, layer: Layer, index: number) => Tensor,
): Tensor {
  return layers.reduce((x, layer, index) => {
    const next = scope(() => apply(x, layer, index));
    x.delete();
    return next;
  }, input);
}
