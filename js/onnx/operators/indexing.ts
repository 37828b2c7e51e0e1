// Operators that read or write at places which a tensor names.
import { F, fuse, ShapeError, Tensor } from '../../index.js';
import { countOf, show } from '../../support/values.js';
import { asTensor, Host } from '../values.js';
import { placesAlong, wrapAxis } from './axes.js';
import { typedLike } from './dtypes.js';
import { choice, int, operator, type Operators } from './operator.js';

/** Negative indices count from the end. One that is out of range stays, for the message. */
const wrapIndices = fuse((indices, size) =>
  indices.add(size).where(indices.lt(0).logicalAnd(indices.add(size).ge(0)), indices),
);

function gather(x: Tensor, indices: Tensor | Host, given: number): Tensor {
  const axis = wrapAxis(given, x.ndim);
  const size = x.shape[axis];
  const shape = [...x.shape.slice(0, axis), ...indices.shape, ...x.shape.slice(axis + 1)];
  if (indices instanceof Host && indices.values.length === 1) {
    const [index] = indices.values;
    if (index >= -size && index < size) return x.narrow(axis, index, 1).reshape(shape);
  }
  return x.indexSelect(axis, wrapIndices(asTensor(indices), size).flatten()).reshape(shape);
}

function gatherOnHost({ dtype, shape, values }: Host, indices: Host, axis: number): Host | undefined {
  const found = indices.values.map((index) => values.at(index));
  const isPlain = shape.length === 1 && (axis === 0 || axis === -1) && !found.includes(undefined);
  return isPlain ? new Host(dtype, indices.shape, found as number[]) : undefined;
}

function gatherND(x: Tensor, indices: Tensor, batchAxes: number): Tensor {
  const outer = indices.shape.slice(0, -1);
  const batches = x.shape.slice(0, batchAxes).map((_, axis) => placesAlong(outer, axis));
  return x.index(...batches, ...indices.unbind(-1));
}

const reduction = choice('none', 'add', 'mul', 'max', 'min');
const COMBINATIONS = { add: 'sum', mul: 'prod', max: 'amax', min: 'amin' } as const;
type Reduction = 'none' | keyof typeof COMBINATIONS;

const scatter = (x: Tensor, axis: number, places: Tensor, updates: Tensor, how: Reduction) =>
  how === 'none' ? x.scatter(axis, places, updates) : x.scatterReduce(axis, places, updates, COMBINATIONS[how]);

const scatterElements = (since: number) =>
  operator({
    since,
    inputs: ['tensor', 'tensor', 'tensor'],
    attributes: { axis: int(0), reduction },
    run: ([x, indices, updates], { axis, reduction: how }) =>
      scatter(x, axis, wrapIndices(indices, x.shape[wrapAxis(axis, x.ndim)]), updates, how),
  });

function scatterND(x: Tensor, indices: Tensor, updates: Tensor, how: Reduction): Tensor {
  const coordinates = indices.unbind(-1);
  if (how === 'none') return x.clone().set(coordinates, updates);
  const outer = x.shape.slice(0, coordinates.length);
  const [rows, width] = [countOf(outer), countOf(x.shape.slice(outer.length))];
  // Looking the rows up checks each coordinate against its own axis.
  const places = Tensor.arange(0, rows, 1, 'int32')
    .reshape(outer)
    .index(...coordinates);
  const shape = [places.size, width];
  const spread = places.reshape([places.size, 1]).expand(shape);
  return scatter(x.reshape([rows, width]), 0, spread, updates.reshape(shape), how).reshape(x.shape);
}

function tensorScatter(cache: Tensor, update: Tensor, starts: Tensor | undefined, axis: number, wraps: boolean) {
  const offsets = starts?.reshape(update.shape.map((size, each) => (each === 0 ? size : 1)));
  const places = placesAlong(update.shape, axis).add(offsets ?? 0);
  return cache.scatter(axis, (wraps ? places.remainder(cache.shape.at(axis)!) : places).expand(update.shape), update);
}

function oneHot(indices: Tensor, depth: number, values: Tensor, given: number): Tensor {
  if (values.size !== 2) throw new ShapeError(`values must hold two values, not ${show(values.shape)}`);
  const axis = wrapAxis(given, indices.ndim + 1);
  const classes = wrapIndices(indices.to('int64'), depth).unsqueeze(axis);
  const places = placesAlong(
    classes.shape.map((size, each) => (each === axis ? depth : size)),
    axis,
  );
  const [off, on] = values.flatten().unbind();
  return F.where(classes.eq(places), on, off);
}

function reverseSequence(x: Tensor, lengths: Tensor, batchAxis: number, timeAxis: number): Tensor {
  const ends = lengths.reshape(x.shape.map((size, axis) => (axis === batchAxis ? size : 1)));
  const times = placesAlong(x.shape, timeAxis);
  return x.gather(timeAxis, ends.sub(1).sub(times).where(times.lt(ends), times).expand(x.shape));
}

export const INDEXING: Operators = {
  Gather: operator({
    since: 1,
    inputs: ['tensor', 'shaped'],
    attributes: { axis: int(0) },
    run: ([x, indices], { axis }) => typedLike(gather(x, indices, axis), x),
    onHost: ([x, indices], { axis }) => gatherOnHost(x, indices, axis),
  }),
  GatherElements: operator({
    since: 11,
    inputs: ['tensor', 'tensor'],
    attributes: { axis: int(0) },
    run: ([x, indices], { axis }) => x.gather(axis, wrapIndices(indices, x.shape[wrapAxis(axis, x.ndim)])),
  }),
  GatherND: operator({
    since: 11,
    inputs: ['tensor', 'tensor'],
    attributes: { batch_dims: int(0) },
    run: ([x, indices], { batch_dims: batchAxes }) => gatherND(x, indices, batchAxes),
  }),
  Scatter: scatterElements(9),
  ScatterElements: scatterElements(11),
  ScatterND: operator({
    since: 11,
    inputs: ['tensor', 'tensor', 'tensor'],
    attributes: { reduction },
    run: ([x, indices, updates], { reduction: how }) => scatterND(x, indices, updates, how),
  }),
  TensorScatter: operator({
    since: 24,
    inputs: ['tensor', 'tensor', 'tensor?'],
    attributes: { axis: int(-2), mode: choice('linear', 'circular') },
    run: ([cache, update, starts], { axis, mode }) => tensorScatter(cache, update, starts, axis, mode === 'circular'),
  }),
  NonZero: operator({ since: 9, inputs: ['tensor'], run: ([x]) => x.nonzero().transpose(0, 1) }),
  Compress: operator({
    since: 9,
    inputs: ['tensor', 'tensor'],
    attributes: { axis: int() },
    run: ([x, condition], { axis }) =>
      (axis === undefined ? x.flatten() : x).indexSelect(axis ?? 0, condition.nonzero().squeeze(1)),
  }),
  OneHot: operator({
    since: 9,
    inputs: ['tensor', 'number', 'tensor'],
    attributes: { axis: int(-1) },
    run: ([indices, depth, values], { axis }) => oneHot(indices, Math.trunc(depth), values, axis),
  }),
  ReverseSequence: operator({
    since: 10,
    inputs: ['tensor', 'tensor'],
    attributes: { batch_axis: choice(1, 0), time_axis: choice(0, 1) },
    run: ([x, lengths], { batch_axis: batch, time_axis: time }) => reverseSequence(x, lengths, batch, time),
    refuse: ({ batch_axis: batch, time_axis: time }) => batch === time && 'with one axis for batch and time',
  }),
};
