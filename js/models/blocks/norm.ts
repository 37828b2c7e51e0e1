import { F, type Tensor } from '../../index.js';
import type { Weights } from '../weights/weights.js';

export interface NormSpec {
  /** 'rmsFromOne' stores each gain as its distance from 1. */
  norm: 'layer' | 'rms' | 'rmsFromOne';
  eps: number;
}

export type Norm = (x: Tensor) => Tensor;

/** A norm over the last axis. Without a name there is none. */
export function buildNorm(weights: Weights, { norm, eps }: NormSpec, name: string | undefined, width: number): Norm {
  if (!name) return (x) => x;
  const weight = weights.tensor(`${name}.weight`, [width]);
  if (norm === 'layer') {
    const bias = weights.tensor(`${name}.bias`, [width]);
    return (x) => F.layerNorm(x, [width], { weight, bias, eps });
  }
  const gain = norm === 'rms' ? () => weight : weights.prepared(() => weight.add(1));
  return (x) => F.rmsNorm(x, [width], { weight: gain(), eps });
}
