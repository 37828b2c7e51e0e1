// Operators that read or change a shape.
import { F, ShapeError, Tensor } from '../../index.js';
import { countOf, show } from '../../support/values.js';
import { Host, hostVector, MOST_ON_HOST } from '../values.js';
import { flattened, wrapAxis } from './axes.js';
import { typedLike } from './dtypes.js';
import { choice, flag, int, numbers, operator, type Operators, required } from './operator.js';

function reshaped(from: readonly number[], to: readonly number[], allowsZero: boolean): number[] {
  if (!allowsZero && to.lastIndexOf(0) >= from.length)
    throw new ShapeError(`${show(from)} has no size for ${show(to)}`);
  return to.map((size, axis) => (size === 0 && !allowsZero ? from[axis] : size));
}

/** Without `axes`, all those of size 1 go. */
function squeezed(shape: readonly number[], axes: readonly number[] = []): number[] {
  const gone = axes.map((axis) => wrapAxis(axis, shape.length));
  if (gone.some((axis) => shape[axis] !== 1))
    throw new ShapeError(`axes ${show(axes)} of ${show(shape)} are not of size 1`);
  return shape.filter((size, axis) => (axes.length > 0 ? !gone.includes(axis) : size !== 1));
}

function unsqueezed(shape: readonly number[], axes: readonly number[]): number[] {
  const added = new Set(axes.map((axis) => wrapAxis(axis, shape.length + axes.length)));
  if (added.size < axes.length) throw new ShapeError(`axes ${show(axes)} name one twice`);
  const result = [...shape];
  for (const axis of [...added].sort((a, b) => a - b)) result.splice(axis, 0, 1);
  return result;
}

const withShape = ({ dtype, values }: Host, shape: readonly number[]) =>
  shape.length <= 1 ? new Host(dtype, shape, values) : undefined;

function expanded(x: Tensor, shape: readonly number[]): Tensor {
  const all = [...x.shape.slice(0, Math.max(x.ndim - shape.length, 0)), ...shape];
  if (shape.some((size) => size < 0)) throw new ShapeError(`${show(shape)} has a negative size`);
  return x.expand(all.map((size, axis) => (size === 1 ? (x.shape[axis + x.ndim - all.length] ?? 1) : size)));
}

function expandedOnHost({ dtype, values }: Host, shape: readonly number[]): Host | undefined {
  const isShort = shape.length === 1 && shape[0] >= 0 && shape[0] <= MOST_ON_HOST;
  return isShort && values.length === 1 ? hostVector(Array<number>(shape[0]).fill(values[0]), dtype) : undefined;
}

function tiled(x: Tensor, repeats: readonly number[]): Tensor {
  if (repeats.length !== x.ndim) throw new ShapeError(`repeats ${show(repeats)} do not suit ${show(x.shape)}`);
  return x.tile(repeats);
}

function depthToSpace(x: Tensor, side: number, mode: 'DCR' | 'CRD'): Tensor {
  if (mode === 'CRD') return x.pixelShuffle(side);
  const [batch, depth, height, width] = x.shape;
  const blocks = x.reshape([batch, side, side, depth / side ** 2, height, width]).permute([0, 3, 4, 1, 5, 2]);
  return blocks.reshape([batch, depth / side ** 2, height * side, width * side]);
}

function spaceToDepth(x: Tensor, side: number): Tensor {
  const [batch, depth, height, width] = x.shape;
  const blocks = x.reshape([batch, depth, height / side, side, width / side, side]).permute([0, 3, 5, 1, 2, 4]);
  return blocks.reshape([batch, depth * side ** 2, height / side, width / side]);
}

export const SHAPES: Operators = {
  Identity: operator({ since: 1, inputs: ['value'], run: ([x]) => [x] }),
  Shape: operator({
    since: 1,
    inputs: ['shaped'],
    attributes: { start: int(0), end: int() },
    run: ([x], { start, end }) => hostVector(x.shape.slice(start, end)),
  }),
  Size: operator({ since: 1, inputs: ['shaped'], run: ([x]) => new Host('int64', [], [countOf(x.shape)]) }),
  Reshape: operator({
    since: 5,
    inputs: ['tensor', 'numbers'],
    attributes: { allowzero: flag(false) },
    run: ([x, shape], { allowzero }) => x.reshape(reshaped(x.shape, shape, allowzero)),
    onHost([x, { values: shape }]) {
      const sizes = shape.map((size) => (size === -1 ? x.values.length : size));
      return countOf(sizes) === x.values.length ? withShape(x, sizes) : undefined;
    },
  }),
  Flatten: operator({
    since: 1,
    inputs: ['tensor'],
    attributes: { axis: int(1) },
    run: ([x], { axis }) => flattened(x, axis),
  }),
  Squeeze: [
    operator({
      since: 1,
      inputs: ['tensor'],
      attributes: { axes: numbers() },
      run: ([x], { axes }) => x.reshape(squeezed(x.shape, axes)),
      onHost: ([x], { axes }) => withShape(x, squeezed(x.shape, axes)),
    }),
    operator({
      since: 13,
      inputs: ['tensor', 'numbers?'],
      run: ([x, axes]) => x.reshape(squeezed(x.shape, axes)),
      onHost: ([x, axes]) => withShape(x, squeezed(x.shape, axes?.values)),
    }),
  ],
  Unsqueeze: [
    operator({
      since: 1,
      inputs: ['tensor'],
      attributes: { axes: required(numbers()) },
      run: ([x], { axes }) => x.reshape(unsqueezed(x.shape, axes)),
      onHost: ([x], { axes }) => withShape(x, unsqueezed(x.shape, axes)),
    }),
    operator({
      since: 13,
      inputs: ['tensor', 'numbers'],
      run: ([x, axes]) => x.reshape(unsqueezed(x.shape, axes)),
      onHost: ([x, axes]) => withShape(x, unsqueezed(x.shape, axes.values)),
    }),
  ],
  Transpose: operator({
    since: 1,
    inputs: ['tensor'],
    attributes: { perm: numbers() },
    run: ([x], { perm }) => typedLike(x.permute(perm ?? [...x.shape.keys()].reverse()), x),
  }),
  Expand: operator({
    since: 8,
    inputs: ['tensor', 'numbers'],
    run: ([x, shape]) => expanded(x, shape),
    onHost: ([x, shape]) => expandedOnHost(x, shape.values),
  }),
  Concat: operator({
    since: 4,
    inputs: ['tensor'],
    rest: 'tensor',
    attributes: { axis: required(int()) },
    run: (parts, { axis }) => F.cat(parts, axis),
    onHost: (parts, { axis }) =>
      (axis === 0 || axis === -1) && parts.every(({ shape, dtype }) => shape.length === 1 && dtype === parts[0].dtype)
        ? hostVector(
            parts.flatMap(({ values }) => values),
            parts[0].dtype,
          )
        : undefined,
  }),
  Tile: operator({ since: 6, inputs: ['tensor', 'numbers'], run: ([x, repeats]) => tiled(x, repeats) }),
  DepthToSpace: operator({
    since: 1,
    inputs: ['tensor'],
    attributes: { blocksize: required(int()), mode: choice('DCR', 'CRD') },
    run: ([x], { blocksize, mode }) => depthToSpace(x, blocksize, mode),
  }),
  SpaceToDepth: operator({
    since: 1,
    inputs: ['tensor'],
    attributes: { blocksize: required(int()) },
    run: ([x], { blocksize }) => spaceToDepth(x, blocksize),
  }),
};
