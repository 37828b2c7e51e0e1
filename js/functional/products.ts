import { ArgumentError } from '../errors.js';
import { ComputeMode } from '../runtime/border.js';
import { kind, oneOf, real, refuse, text } from '../runtime/parameters.js';
import { define, named } from '../runtime/signature.js';
import type { Optional } from '../runtime/signature.js';
import { compute, input, operand, operation, tensor, tensors, wired } from '../tensor/operation.js';
import { isTensor } from '../tensor/tensor.js';
import type { Tensor } from '../tensor/tensor.js';
import { anyWeight, bias, epilogue } from './weights.js';
import type { FusedOptions, Weight } from './weights.js';

/** The matrix product, with vectors on either side and broadcast batches. One side may be sparse. */
export const matmul: (input: Weight, other: Weight) => Tensor = define(
  'matmul',
  [anyWeight('input'), anyWeight('other')],
  [],
  (a, b) => {
    if (isTensor(a)) return isTensor(b) ? compute('matmul', 'matmul', [a, b]) : b.multiplyDense(a, 'right');
    if (isTensor(b)) return a.multiplyDense(b, 'left');
    throw new ArgumentError('matmul: input or other must be dense; call toDense() on one');
  },
);

/**
 * activation(input @ weightᵀ + bias + residual), in one pass. `weight` is [out, in]: dense (halves too, beside a
 * float32 input), sparse or quantized.
 */
export const linear: (input: Tensor, weight: Weight, ...rest: Optional<Tensor | null, FusedOptions>) => Tensor = define(
  'linear',
  [input, anyWeight('weight')],
  [bias, ...epilogue],
  (x, weight, ...rest) =>
    isTensor(weight) ? compute('linear', 'linear', [x, weight, ...rest]) : weight.applyAsWeight(x, ...rest),
);

/** The options of `matmulInteger`. A tensor has its operand's dtype. */
export interface ZeroPoints {
  /** Subtracted from `a`: one value (0), or one for each row, as [rows] or [..., rows, 1]. */
  aZeroPoint?: Tensor | number;
  /** Subtracted from `b`: one value (0), or one for each column, as [columns] or [..., 1, columns]. */
  bZeroPoint?: Tensor | number;
}

const noOffset = wired(0);

/** (a - aZeroPoint) @ (b - bZeroPoint) for int8 or uint8 operands, exactly, as int32. Shapes are as in `matmul`. */
export const matmulInteger: (a: Tensor, b: Tensor, ...rest: Optional<Tensor | number, ZeroPoints>) => Tensor =
  operation(
    'matmulInteger',
    [tensor('a'), tensor('b')],
    [operand('aZeroPoint', noOffset), operand('bZeroPoint', noOffset)],
  );

/** The matrix of input[i] * other[j], for two vectors. */
export const outer: (input: Tensor, other: Tensor) => Tensor = operation('outer', [input, tensor('other')]);

const equation = kind((value, op, name) => {
  const letters = text.parse(value, op, name);
  if (/[^ -~]/.test(letters)) refuse(value, op, name, 'printable ASCII');
  return Array.from(letters, (letter) => letter.charCodeAt(0));
});

const contract = operation('einsum', [equation('equation'), tensors('operands')]);

/** Sums products by Einstein's notation, in an order that keeps the parts small: `F.einsum('bij,bjk->bik', a, b)`. */
export const einsum: (equation: string, ...operands: Tensor[] | [operands: readonly Tensor[]]) => Tensor = named(
  'einsum',
  (letters: string, ...rest: unknown[]) =>
    Array.isArray(rest[0]) ? contract(letters, ...rest) : contract(letters, rest),
);

const COMPUTE_MODES = {
  use_mm_for_euclid_dist_if_necessary: ComputeMode.byRows,
  use_mm_for_euclid_dist: ComputeMode.byProduct,
  donot_use_mm_for_euclid_dist: ComputeMode.byDifferences,
};

/** The options of `cdist`. */
export interface DistanceOptions {
  /** The order of the norm; 2 by default. */
  p?: number;
  /**
   * With `p` 2 and over 25 rows, distances come by default from a matrix product, which is fast but loses the digits
   * of close rows. `'donot_use_mm_for_euclid_dist'` keeps them.
   */
  computeMode?: 'use_mm_for_euclid_dist_if_necessary' | 'use_mm_for_euclid_dist' | 'donot_use_mm_for_euclid_dist';
}

/** The distance, by the norm of order `p` (2), of each row of `input` [..., P, n] from each of `other` [..., R, n]. */
export const cdist: (input: Tensor, other: Tensor, ...rest: Optional<number, DistanceOptions>) => Tensor = operation(
  'cdist',
  [input, tensor('other')],
  [real('p', 2), oneOf(COMPUTE_MODES)('computeMode', ComputeMode.byRows)],
);
