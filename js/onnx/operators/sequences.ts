// Sequences of tensors, and values that may be absent.
import { ArgumentError, F, ShapeError, type Tensor } from '../../index.js';
import { asNumbers, asTensor, dense, Host } from '../values.js';
import { wrapAxis } from './axes.js';
import { body, dtype, flag, int, operator, type Operators, required, unused } from './operator.js';

/** `position` counted from the start. */
function placeIn({ length }: Tensor[], position: number, last = length - 1): number {
  if (position < -length || position > last) {
    throw new ShapeError(`position ${position} is out of range for a sequence of ${length}`);
  }
  return position < 0 ? position + length : position;
}

function splitToSequence(x: Tensor, split: Tensor | Host | undefined, axis: number, keepsAxis: boolean): Tensor[] {
  if (!split && !keepsAxis) return F.unbind(x, axis);
  const sizes = split ? asNumbers(split) : [1];
  if (split && split.shape.length > 0) return F.split(x, sizes, axis);
  return x.shape[axis] === 0 ? [] : F.split(x, sizes[0], axis);
}

export const SEQUENCES: Operators = {
  SequenceEmpty: operator({ since: 11, inputs: [], attributes: { dtype: dtype() }, run: () => [[]] }),
  SequenceConstruct: operator({ since: 11, inputs: ['tensor'], rest: 'tensor', run: (tensors) => [tensors] }),
  SequenceLength: operator({ since: 11, inputs: ['sequence'], run: ([{ length }]) => new Host('int64', [], [length]) }),
  SequenceAt: operator({
    since: 11,
    inputs: ['sequence', 'number'],
    run: ([list, position]) => list[placeIn(list, position)],
  }),
  SequenceInsert: operator({
    since: 11,
    inputs: ['sequence', 'tensor', 'number?'],
    run([list, x, position = list.length]) {
      const place = placeIn(list, position, list.length);
      return [[...list.slice(0, place), x, ...list.slice(place)]];
    },
  }),
  SequenceErase: operator({
    since: 11,
    inputs: ['sequence', 'number?'],
    run([list, position = -1]) {
      const erased = placeIn(list, position);
      return [list.filter((_, place) => place !== erased)];
    },
  }),
  SplitToSequence: operator({
    since: 11,
    inputs: ['tensor', 'shaped?'],
    attributes: { axis: int(0), keepdims: flag(true) },
    run: ([x, split], { axis, keepdims }) => [splitToSequence(x, split, wrapAxis(axis, x.ndim), keepdims)],
  }),
  ConcatFromSequence: operator({
    since: 11,
    inputs: ['sequence'],
    attributes: { axis: required(int()), new_axis: flag(false) },
    run: ([list], { axis, new_axis }) => (new_axis ? F.stack(list, axis) : F.cat(list, axis)),
  }),
  SequenceMap: operator({
    since: 17,
    inputs: ['sequence'],
    rest: 'value',
    attributes: { body },
    run([first, ...others], { body: graph }) {
      if (others.some((other) => Array.isArray(other) && other.length !== first.length)) {
        throw new ShapeError('the sequences differ in length');
      }
      const rows = first.map((x, at) => graph([x, ...others.map((each) => (Array.isArray(each) ? each[at] : each))]));
      return graph.outputs.map((_, place) => rows.map((row) => asTensor(dense(row[place], "the graph's output"))));
    },
  }),

  Optional: operator({ since: 15, inputs: ['value?'], attributes: { type: unused }, run: ([x]) => [x ?? null] }),
  OptionalHasElement: operator({ since: 15, inputs: ['value?'], run: ([x]) => new Host('bool', [], [x ? 1 : 0]) }),
  OptionalGetElement: operator({
    since: 15,
    inputs: ['value'],
    run([x]) {
      if (x === null) throw new ArgumentError('the optional value is absent');
      return [x];
    },
  }),
};
