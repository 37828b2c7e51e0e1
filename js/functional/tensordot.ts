import { ArgumentError, ShapeError } from '../errors.js';
import { integers, kind, listOf } from '../runtime/parameters.js';
import type { Dims } from '../runtime/parameters.js';
import type { Optional } from '../runtime/signature.js';
import { isList, show } from '../runtime/values.js';
import { product } from '../tensor/arrays.js';
import { input, tensor } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';
import { composed, count } from './compose.js';

type Contracted = number | readonly [Dims, Dims];

const contracted = kind((value, op, name) => (isList(value) ? listOf(integers, '') : count).parse(value, op, name));

/** Sums products over the last `dims` (2) axes of `input` and the first of `other`, or over two lists of axes. */
export const tensordot: (input: Tensor, other: Tensor, ...rest: Optional<Contracted, { dims?: Contracted }>) => Tensor =
  composed('tensordot', [input, tensor('other')], [contracted('dims', 2)], (a, b, dims) => {
    const misfit = () =>
      new ShapeError(`dims ${JSON.stringify(dims)} do not fit ${show(a.shape)} and ${show(b.shape)}`);
    const isCount = typeof dims === 'number';
    if (!isCount && (dims.length !== 2 || dims[0].length !== dims[1].length)) {
      throw new ArgumentError('dims must be a count, or two lists of one length');
    }
    const depth = isCount ? dims : dims[0].length;
    if (depth > Math.min(a.ndim, b.ndim)) throw misfit();
    const leading = [...Array(depth).keys()];
    const trailing = leading.map((axis) => axis - depth);
    if (!isCount) [a, b] = [a.movedim(dims[0], trailing), b.movedim(dims[1], leading)];
    for (const axis of leading) {
      const [left, right] = [a.shape.at(axis - depth), b.shape[axis]];
      if (left === right) continue;
      // An axis of size 1 broadcasts, so the other can be summed first.
      if (left === 1) b = b.sum(axis, { keepdim: true }).to(b.dtype);
      else if (right === 1) a = a.sum(axis - depth, { keepdim: true }).to(a.dtype);
      else throw misfit();
    }
    const [rows, columns] = [a.shape.slice(0, a.ndim - depth), b.shape.slice(depth)];
    const inner = product(b.shape.slice(0, depth));
    return a
      .reshape(product(rows), inner)
      .matmul(b.reshape(inner, product(columns)))
      .reshape([...rows, ...columns]);
  });
