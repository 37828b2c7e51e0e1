import { F, Tensor } from '../../index.js';
import type { Weights } from '../weights/weights.js';

export interface RotarySpec {
  base: number;
  interleaved: boolean;
  /** Each frequency is divided by its entry. A string names the tensor that holds them. */
  divisors?: number[] | string;
  /** Multiplies queries and keys. Only with `divisors`. */
  gain?: number;
}

/** Turns [..., tokens, headSize], whose first token is at `offset`. */
export type Rotation = (x: Tensor, offset: number) => Tensor;

export const rotaryFrequencies = (base: number, headSize: number): number[] =>
  Array.from({ length: headSize / 2 }, (_, pair) => base ** ((-2 * pair) / headSize));

export function buildRotation(
  weights: Weights,
  { base, interleaved, divisors, gain }: RotarySpec,
  headSize: number,
): Rotation {
  if (!divisors) return (x, offset) => F.rope(x, { base, interleaved, offset });
  const scales = Array.isArray(divisors) ? divisors : weights.tensor(divisors, [headSize / 2]).toArray();
  const scaled = rotaryFrequencies(base, headSize).map((frequency, pair) => frequency / scales[pair]);
  const frequencies = weights.derive([], () => Tensor.from(scaled));
  return (x, offset) => F.rope(gain ? x.mul(gain) : x, { interleaved, frequencies, offset });
}
