// The parameters that linear layers, products and convolutions share.
import { Elementwise } from '../runtime/border.js';
import { kind, oneOf } from '../runtime/parameters.js';
import { CompressedTensor } from '../tensor/compressed.js';
import { alive, parseTensor, tensor } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';

/** A dense, sparse or quantized tensor. */
export type Weight = Tensor | CompressedTensor;

const ACTIVATIONS = ['relu', 'gelu', 'geluTanh', 'geluQuick', 'geluFast', 'silu', 'sigmoid', 'tanh'] as const;

/** An activation that a product can apply as it writes its result. */
export type Activation = (typeof ACTIVATIONS)[number];

/** What a product does in the same pass: activation(product + bias + residual). */
export interface FusedOptions {
  /** One value per output feature or channel. */
  bias?: Tensor | null;
  /** Applied last. */
  activation?: Activation | null;
  /** Added before the activation. */
  residual?: Tensor | null;
}

/** @internal */
export const anyWeight = kind<Weight>((value, op, name) =>
  value instanceof CompressedTensor ? alive(value, op, name) : parseTensor(value, op, name),
);

/** @internal */
export const bias = tensor('bias');

/** @internal */
export const epilogue = [
  oneOf(Object.fromEntries(ACTIVATIONS.map((name) => [name, Elementwise[name]])))('activation'),
  tensor('residual'),
] as const;
