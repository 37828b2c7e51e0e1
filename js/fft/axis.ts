// A transform along one axis, and its gradient.
import { ArgumentError, internals, ShapeError, Tensor } from '../index.js';
import { countOf } from '../support/values.js';
import { kernelsFor } from './kernels.js';
import { linear } from './linear.js';
import { BATCH, DOUBLES, INVERSE, REAL, tablesFor } from './plans.js';

/** Which of a transform and its inverse is divided by the length; `'ortho'` divides both by its square root. */
export type Norm = 'backward' | 'forward' | 'ortho';

/** The kernel's indices have 32 bits. */
const LONGEST = 2 ** 27;
/** Fewer rows would leave too many lanes idle if they went side by side. */
const SMALLEST_BATCH = 3;
/** Beyond this, the convolution for a large prime factor would err ten times as much as one rounding to float32. */
const LONGEST_CONVOLVED_IN_FLOAT32 = 2 ** 15;

export const binsOf = (length: number): number => Math.floor(length / 2) + 1;

/** `x`, cut or padded with zeros to `length` along `axis`, which counts from the end. */
export function resized(x: Tensor, axis: number, length: number): Tensor {
  const missing = length - x.shape.at(axis)!;
  if (missing <= 0) return missing === 0 ? x : x.narrow(axis, 0, length);
  return x.pad([...Array<number>(2 * (-axis - 1)).fill(0), 0, missing]);
}

/** How many bins of the whole spectrum each bin of a real signal's stands for, as [bins, 1]. */
function multiplicities(length: number, { dtype }: Tensor): Tensor {
  const counts = new Float32Array(binsOf(length)).fill(2, 1);
  counts[0] = 1;
  if (length % 2 === 0) counts[length / 2] = 1;
  return Tensor.from(counts, { shape: [counts.length, 1], dtype });
}

/** Along the last axis, which has the size that `kind` and `length` ask for. */
function transformRows(op: string, x: Tensor, kind: number, length: number, scale: number): Tensor {
  function kernel(input: Tensor): Tensor {
    if (input.dtype === 'float32' && length > LONGEST_CONVOLVED_IN_FLOAT32 && kernelsFor(op).isConvolved(length)) {
      return kernel(input.to('float64')).to('float32');
    }
    const batch = input.shape.slice(0, kind === REAL ? -1 : -2);
    const row = kind === (REAL | INVERSE) ? [length] : [kind === REAL ? binsOf(length) : length, 2];
    const output = internals.extensions.uninitialized(op, [...batch, ...row], input.dtype);
    const rows = countOf(batch);
    if (rows === 0) return output;
    const plan = kind | (input.dtype === 'float64' ? DOUBLES : 0) | (rows >= SMALLEST_BATCH ? BATCH : 0);
    const tables = tablesFor(op, plan, length);
    kernelsFor(op).transform(plan, length, tables, input, output, rows, scale);
    tables.delete();
    return output;
  }
  return linear(op, x, kernel, (gradient) => {
    const back = (input: Tensor) => transformRows(op, input, kind ^ INVERSE, length, scale);
    if (kind === REAL) return back(gradient.div(multiplicities(length, gradient)));
    return kind & REAL ? back(gradient).mul(multiplicities(length, gradient)) : back(gradient);
  });
}

/** The transform `kind` along `axis`, which counts from the first, of a signal whose length is `n` if that is given. */
export function transformAxis(
  op: string,
  x: Tensor,
  kind: number,
  axis: number,
  n: number | undefined,
  norm: Norm,
): Tensor {
  const size = x.shape[axis];
  const takesBins = kind === (REAL | INVERSE);
  const length = n ?? (takesBins ? 2 * (size - 1) : size);
  if (length < 1) throw new ShapeError(`${op}: axis ${axis} has size ${size}, which leaves no point to transform`);
  if (length > LONGEST) throw new ArgumentError(`${op}: a transform may have ${LONGEST} points, not ${length}`);
  const isDivided = norm === (kind & INVERSE ? 'backward' : 'forward');
  const scale = 1 / (norm === 'ortho' ? Math.sqrt(length) : isDivided ? length : 1);

  const last = x.ndim - (kind === REAL ? 1 : 2);
  const swapped = (input: Tensor) => (axis === last ? input : input.transpose(axis, last));
  const rows = resized(swapped(x), last - x.ndim, takesBins ? binsOf(length) : length);
  return swapped(transformRows(op, rows, kind, length, scale));
}

/** The same along the last axis, with the usual scale. */
export const transformLast = (op: string, x: Tensor, kind: number, n: number, norm: Norm = 'backward'): Tensor =>
  transformAxis(op, x, kind, x.ndim - (kind === REAL ? 1 : 2), n, norm);
