import { scope, Tensor } from '../index.js';
import type { Random } from '../index.js';
import { requireAlive, signature, tensor } from './arguments.js';
import type { FloatDType } from './arguments.js';
import { Module } from './module.js';

/** How a layer makes its parameters. */
export interface InitOptions {
  /** Default: `'float32'`. */
  dtype?: FloatDType;
  /** The stream that the first values are drawn from. Default: the one that `Random.seed` seeds. */
  random?: Random;
}

/** @internal */
export const parseInput = signature('forward', [tensor('input')], []);

/** A module that maps one tensor to another. */
export abstract class Layer extends Module {
  /** Applies the layer. The caller owns the result. */
  override forward(input: Tensor, ...surplus: []): Tensor {
    parseInput([input, ...surplus]);
    requireAlive('forward', this, 'the module');
    return this.compute(input);
  }

  /** What `forward` does once its argument is checked. */
  protected abstract compute(input: Tensor): Tensor;
}

/** @internal Runs a step of a constructor. If it throws, nobody gets the module, so the module is deleted. */
export function building<T>(module: Module, step: () => T): T {
  try {
    return scope(step);
  } catch (error) {
    module.delete();
    throw error;
  }
}

/** @internal Gives a module under construction a parameter that starts at `value` throughout. */
export function addFilled(module: Module, name: string, shape: number[], value: number, dtype: FloatDType): Tensor {
  return building(module, () => module.addParameter(name, Tensor.full(shape, value, dtype)));
}

/** @internal PyTorch's first values for the weight and the bias of a product that sums over `fanIn` inputs. */
export function uniformByFanIn(shape: readonly number[], fanIn: number, options: InitOptions): Tensor {
  const bound = 1 / Math.sqrt(fanIn);
  return Tensor.uniform(shape, { min: -bound, max: bound, ...options });
}

/** @internal A new handle to the same values and graph. */
export function anotherHandle(values: Tensor): Tensor {
  return values.to(values.dtype);
}
