import { ArgumentError } from '../errors.js';
import { PadMode as PadModes } from '../runtime/border.js';
import { integer, integers, kind, listOf, oneOf, shape } from '../runtime/parameters.js';
import type { Dims, Kind, ShapeLike } from '../runtime/parameters.js';
import { define, named } from '../runtime/signature.js';
import type { Optional } from '../runtime/signature.js';
import { isList, show } from '../runtime/values.js';
import { indices } from '../tensor/indices.js';
import { compute, computeAll, input, operation, scalar, tensors, wired } from '../tensor/operation.js';
import type { Scalar } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';

/** A function whose list may also be given as its entries. */
function spreadable(op: 'reshape' | 'expand' | 'permute', list: Kind<number[]>, name: string) {
  const withList = operation(op, [input, list(name)]);
  return named(op, (x: Tensor, ...rest: unknown[]) =>
    typeof rest[0] === 'number' ? withList(x, rest) : withList(x, ...rest),
  );
}

type WithSizes = (input: Tensor, ...shape: [shape: ShapeLike] | number[]) => Tensor;
type AlongAxis = Optional<number, { dim?: number }>;

const firstAxis = integer('dim', 0);

/** The same elements under another shape, in which one size may be -1. A view where the strides allow, else a copy. */
export const reshape: WithSizes = spreadable('reshape', shape, 'shape');

/** A view that repeats axes of size 1, and may add leading ones. A size of -1 keeps that axis. */
export const expand: WithSizes = spreadable('expand', shape, 'shape');

/** A view whose axis i is the input's axis `dims[i]`. */
export const permute: (input: Tensor, ...dims: [dims: readonly number[]] | number[]) => Tensor = spreadable(
  'permute',
  integers,
  'dims',
);

/** Merges the axes from `startDim` (0) to `endDim` (-1), both included. */
export const flatten: (
  input: Tensor,
  ...rest: [startDim: number, endDim: number] | Optional<number, { startDim?: number; endDim?: number }>
) => Tensor = operation('flatten', [input], [integer('startDim', 0), integer('endDim', -1)], 2);

/** A view without the axes of size 1: all of them, or those among `dims`. */
export const squeeze: (input: Tensor, ...rest: Optional<Dims, { dims?: Dims; dim?: Dims }>) => Tensor = define(
  'squeeze',
  [input],
  [integers('dims')],
  (x, dims) =>
    dims?.length === 0 ? compute('squeeze', 'expand', [x, x.shape]) : compute('squeeze', 'squeeze', [x, dims]),
);

/** A view with a new axis of size 1 at `dim`. */
export const unsqueeze: (input: Tensor, dim: number) => Tensor = operation('unsqueeze', [input, integer('dim')]);

/** A view with two axes swapped. */
export const transpose: (input: Tensor, dim0: number, dim1: number) => Tensor = operation('transpose', [
  input,
  integer('dim0'),
  integer('dim1'),
]);

/** A view of `length` entries of the axis `dim`, from `start`. */
export const narrow: (input: Tensor, dim: number, start: number, length: number) => Tensor = operation('narrow', [
  input,
  integer('dim'),
  integer('start'),
  integer('length'),
]);

/** A view of the diagonal of the axes `dim1` (0) and `dim2` (1), as the last axis. A positive `offset` is above it. */
export const diagonal: (
  input: Tensor,
  ...rest: Optional<number, { offset?: number; dim1?: number; dim2?: number }>
) => Tensor = operation('diagonal', [input], [integer('offset', 0), integer('dim1', 0), integer('dim2', 1)]);

const partSizes = kind((value, op, name) => (isList(value) ? indices : integer).parse(value, op, name));

/** Views along `dim` (0): of one size, the last perhaps shorter, or of the sizes in a list. */
export const split: (input: Tensor, size: number | readonly number[], ...rest: AlongAxis) => Tensor[] = define(
  'split',
  [input, partSizes('size')],
  [firstAxis],
  (x, size, dim) =>
    typeof size === 'number'
      ? computeAll('split', 'split', [x, size, dim])
      : computeAll('split', 'splitWithSizes', [x, size, dim]),
);

/** At most `chunks` views of equal size along `dim` (0), the last perhaps shorter. */
export const chunk: (input: Tensor, chunks: number, ...rest: AlongAxis) => Tensor[] = define(
  'chunk',
  [input, integer('chunks')],
  [firstAxis],
  (...args) => computeAll('chunk', 'chunk', args),
);

type Join = (tensors: readonly Tensor[], ...rest: AlongAxis) => Tensor;

/** Joins tensors along an axis that they have, `dim` (0). Their dtypes promote. */
export const cat: Join = operation('cat', [tensors('tensors')], [firstAxis]);

/** Joins tensors of one shape along a new axis, `dim` (0). */
export const stack: Join = operation('stack', [tensors('tensors')], [firstAxis]);

/** A copy with `dims` reversed. For a view, use `index('::-1')`. */
export const flip: (input: Tensor, dims: Dims) => Tensor = operation('flip', [input, integers('dims')]);

/** Shifts the entries of `dims`, or of the flattened tensor, wrapping around. */
export const roll: (input: Tensor, shifts: Dims, ...rest: Optional<Dims, { dims?: Dims; dim?: Dims }>) => Tensor =
  operation('roll', [input, integers('shifts')], [integers('dims')]);

/** Repeats the whole tensor `repeats[i]` times along each of its last axes. */
export const tile: (input: Tensor, repeats: Dims) => Tensor = operation('tile', [input, integers('repeats')]);

type PadMode = 'constant' | 'reflect' | 'replicate' | 'circular';

/**
 * Pads by pairs of amounts, from the last axis backwards: `[left, right, top, bottom]`. A negative amount crops. The
 * default `mode`, `'constant'`, fills with `value` (0).
 */
export const pad: (
  input: Tensor,
  pad: readonly number[],
  ...rest: Optional<PadMode, { mode?: PadMode; value?: Scalar }>
) => Tensor = define(
  'pad',
  [input, listOf(integer, 'an array of amounts')('pad')],
  [oneOf(PadModes satisfies Record<PadMode, number>)('mode', PadModes.constant), scalar('value')],
  (x, amounts, mode, value) => {
    if (amounts.length % 2 !== 0) throw new ArgumentError(`pad: pad must hold pairs of amounts, not ${show(amounts)}`);
    const [before, after] = [0, 1].map((side) => amounts.filter((_, place) => place % 2 === side));
    return compute('pad', 'pad', [x, before, after, mode, value === undefined ? value : wired(value)]);
  },
);

type Triangle = (input: Tensor, ...rest: Optional<number, { diagonal?: number }>) => Tensor;

/** Zeroes what lies above the `diagonal` (0, the main one) of the last two axes. */
export const tril: Triangle = operation('tril', [input], [integer('diagonal', 0)]);

/** Zeroes what lies below the `diagonal` (0, the main one) of the last two axes. */
export const triu: Triangle = operation('triu', [input], [integer('diagonal', 0)]);
