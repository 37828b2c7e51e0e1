/**
 * Linear algebra after `torch.linalg`, on Eigen. `ready()` loads its binary where this entry has been imported.
 *
 * @module fourlane/linalg
 */
export { cholesky } from './cholesky.js';
export { eig, eigh, eigvals, eigvalsh } from './eigenvalues.js';
export type { EigenResult, EighOptions } from './eigenvalues.js';
export { LinAlgError } from './errors.js';
export { lstsq, matrixRank, pinv } from './least-squares.js';
export type { LstsqResult, RankOptions } from './least-squares.js';
export { det, lu, slogdet } from './lu.js';
export type { LuResult, SlogdetResult } from './lu.js';
export { cond, cross, matrixNorm, norm, vectorNorm } from './norms.js';
export type { LinalgNormOptions, NormOrder } from './norms.js';
export { matrixExp, matrixPower } from './powers.js';
export { qr } from './qr.js';
export type { QrMode, QrResult } from './qr.js';
export { choleskySolve, inv, solve, solveTriangular } from './solve.js';
export type { SolveOptions, TriangularOptions } from './solve.js';
export { svd, svdvals } from './svd.js';
export type { SvdResult } from './svd.js';
