import { ArgumentError, scope, ShapeError } from '../index.js';
import type { Dims, Optional, Tensor } from '../index.js';
import { showShape } from '../support/extension-functions.js';
import { choice, integer } from '../support/kinds.js';
import { axesOf, complexes, dimList, entry, integerList, positiveInteger, signal } from './arguments.js';
import { transformAxis } from './axis.js';
import type { Norm } from './axis.js';
import { INVERSE, REAL } from './plans.js';

/** The options of a transform along one axis. */
export interface TransformOptions {
  /** The length of the signal. The input is cut or padded with zeros to fit it. */
  n?: number;
  /** The axis, by default the last. It never counts a complex tensor's axis of 2. */
  dim?: number;
  /** By default `'backward'`: the inverse is divided by the length. */
  norm?: Norm;
}

/** The options of a transform along several axes. */
export interface TransformsOptions {
  /** The signal's length along each axis, as `n` is for one; -1 keeps an axis as it is. */
  s?: readonly number[];
  /** The axes. They never count a complex tensor's axis of 2. */
  dims?: Dims;
  /** PyTorch's name for `dims`. */
  dim?: Dims;
  /** By default `'backward'`: the inverse is divided by the count of points. */
  norm?: Norm;
}

type AlongAxis = (input: Tensor, ...rest: Optional<number, TransformOptions>) => Tensor;
type AlongAxes = (input: Tensor, ...rest: Optional<readonly number[], TransformsOptions>) => Tensor;

const norms = choice<Norm>('backward', 'forward', 'ortho')('norm', 'backward');
const inputOf = (kind: number) => (kind === REAL ? signal : complexes)('input');
const rankOf = (x: Tensor, kind: number) => (kind === REAL ? x.ndim : x.ndim - 1);

function alongAxis(name: string, kind: number): AlongAxis {
  return entry(name, [inputOf(kind)], [positiveInteger('n'), integer('dim', -1), norms], (op, x, n, dim, norm) =>
    transformAxis(op, x, kind, axesOf(op, [dim], rankOf(x, kind))[0], n, norm),
  );
}

function alongAxes(name: string, kind: number, usualDims?: number[]): AlongAxes {
  return entry(name, [inputOf(kind)], [integerList('s'), dimList('dims'), norms], (op, x, sizes, dims, norm) => {
    const rank = rankOf(x, kind);
    const lastDims = Array.from({ length: sizes?.length ?? rank }, (_, place) => -1 - place).reverse();
    const axes = axesOf(op, dims ?? usualDims ?? lastDims, rank);
    if (sizes && (sizes.length !== axes.length || sizes.some((size) => size < 1 && size !== -1))) {
      throw new ArgumentError(
        `${op}: s must have a length or -1 for each of ${axes.length} axes, not ${showShape(sizes)}`,
      );
    }
    if (axes.length === 0 && kind & REAL) throw new ShapeError(`${op}: dims must name an axis`);

    // Only the last axis has the real transform, which comes first, or in the inverse last.
    const steps = axes.map((axis, place) => ({
      axis,
      n: sizes?.[place] === -1 ? undefined : sizes?.[place],
      kind: place === axes.length - 1 ? kind : kind & INVERSE,
    }));
    if (kind !== (REAL | INVERSE)) steps.reverse();
    let result = x;
    for (const step of steps) {
      const before = result;
      result = scope(() => transformAxis(op, before, step.kind, step.axis, step.n, norm));
      if (before !== x) before.delete();
    }
    return result === x ? x.clone() : result;
  });
}

const PLANE = [-2, -1];

/** The discrete Fourier transform of a complex tensor along one axis, of any length. */
export const fft: AlongAxis = alongAxis('fft', 0);

/** The inverse of {@link fft}. */
export const ifft: AlongAxis = alongAxis('ifft', INVERSE);

/** The transform of a real signal: its `floor(n / 2) + 1` complex bins from frequency 0 up. */
export const rfft: AlongAxis = alongAxis('rfft', REAL);

/** The inverse of {@link rfft}. `n` is by default `2 * (bins - 1)`, so pass it for a signal of odd length. */
export const irfft: AlongAxis = alongAxis('irfft', REAL | INVERSE);

/** {@link fft} along the last two axes. */
export const fft2: AlongAxes = alongAxes('fft2', 0, PLANE);

/** The inverse of {@link fft2}. */
export const ifft2: AlongAxes = alongAxes('ifft2', INVERSE, PLANE);

/** {@link rfft} along the last axis, and {@link fft} along the one before it. */
export const rfft2: AlongAxes = alongAxes('rfft2', REAL, PLANE);

/** The inverse of {@link rfft2}. Pass `s` if the last axis was of odd length. */
export const irfft2: AlongAxes = alongAxes('irfft2', REAL | INVERSE, PLANE);

/** {@link fft} along `dims`: by default all axes, or the last as many as `s` has lengths. */
export const fftn: AlongAxes = alongAxes('fftn', 0);

/** The inverse of {@link fftn}. */
export const ifftn: AlongAxes = alongAxes('ifftn', INVERSE);
