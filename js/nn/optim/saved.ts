// Numbers in a state dict, which holds only tensors so that a file can hold it.
import { scope, Tensor } from '../../index.js';

/** @internal */
export type Savable = number | boolean | readonly number[];

/** @internal */
export const isSavable = (value: unknown): value is Savable =>
  typeof value === 'boolean' || [value].flat().every((entry) => typeof entry === 'number');

/** @internal */
export const shapeOf = (value: Savable): number[] => (typeof value === 'object' ? [value.length] : []);

/** @internal Owns the tensors that a state dict lends out for numbers. Each key keeps its tensor. */
export class NumberTensors {
  readonly #tensors = new Map<string, Tensor>();

  of(key: string, value: Savable): Tensor {
    return scope(() => {
      const current = Tensor.from(value, typeof value === 'boolean' ? 'bool' : 'float64');
      const known = this.#tensors.get(key);
      if (known?.isDeleted() === false && known.size === current.size) return known.assign(current);
      known?.delete();
      this.#tensors.set(key, current.keep());
      return current;
    });
  }

  release(): void {
    for (const values of this.#tensors.values()) values.delete();
  }
}
