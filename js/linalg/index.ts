/**
 * Linear algebra after `torch.linalg`, on Eigen. `ready()` loads its binary where this entry has been imported.
 *
 * @module fourlane/linalg
 */
export { LinAlgError } from './errors.js';
export { solve } from './solve.js';
export type { SolveOptions } from './solve.js';
