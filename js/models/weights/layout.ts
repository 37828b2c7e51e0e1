import type { QuantizedTensor, Tensor } from '../../index.js';

export type Matrix = Tensor | QuantizedTensor;

/** How a model finds its tensors in a file. */
export interface WeightLayout {
  /** The name that the model uses for a stored tensor, or nothing if it has no use for it. */
  rename(name: string): string | undefined;
  /** Tables of positions are added, not multiplied, so they stay float32 whatever `weights` says. */
  staysFloat?(name: string): boolean;
  /** Whether the file has this matrix as [inputs, outputs]. */
  isTransposed?(name: string): boolean;
  /** A matrix that most likely repeats another. See `Weights.dropIfCopy`. */
  likelyCopy?: string;
}
