import { Tensor } from '../index.js';
import type { Optional } from '../index.js';
import { flag } from '../support/kinds.js';
import { entry, floatType, natural } from './arguments.js';
import type { FloatType } from './arguments.js';

/** The options of a window. */
export interface WindowOptions {
  /** True, the default, suits `stft`: the symmetric window of `n + 1` points without its last. */
  periodic?: boolean;
  /** float32 by default. */
  dtype?: FloatType;
}

type Window = (n: number, ...rest: Optional<boolean, WindowOptions>) => Tensor;

/** The sum of `weights[k] * cos(k * angle)`, where the angle goes once round. */
function cosineWindow(name: string, weights: number[]): Window {
  return entry(name, [natural('n')], [flag('periodic', true), floatType], (_, n, periodic, dtype) => {
    if (n < 2) return Tensor.ones([n], dtype);
    const angles = Tensor.arange(n, { dtype: 'float64' }).mul((2 * Math.PI) / (periodic ? n : n - 1));
    const terms = weights.map((weight, k) => angles.mul(k).cos().mul(weight));
    return terms.reduce((sum, term) => sum.add(term)).to(dtype);
  });
}

/** The window of `torch.hann_window`. */
export const hannWindow: Window = cosineWindow('hannWindow', [0.5, -0.5]);

/** The window of `torch.hamming_window`. */
export const hammingWindow: Window = cosineWindow('hammingWindow', [0.54, -0.46]);

/** The window of `torch.blackman_window`. */
export const blackmanWindow: Window = cosineWindow('blackmanWindow', [0.42, -0.5, 0.08]);
