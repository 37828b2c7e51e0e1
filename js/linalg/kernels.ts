import { BINARIES } from 'fourlane:binaries/linalg';
import type { Tensor } from '../index.js';
import { defineExtension } from '../support/extension.js';

/** The exports of src/extensions/linalg, where each is described. Matrices are float64. */
interface Kernels {
  solve(a: Tensor, x: Tensor, systems: Tensor, count: number, uses: number, size: number, columns: number): number;
}

export const kernelsFor = defineExtension<Kernels>('linalg', BINARIES);
