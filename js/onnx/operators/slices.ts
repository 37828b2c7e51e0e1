// Operators that cut or pad along axes.
import { ArgumentError, F, ShapeError, type Tensor } from '../../index.js';
import { show } from '../../support/values.js';
import { asTensor, Host, hostVector } from '../values.js';
import { wrapAxis } from './axes.js';
import { typedLike } from './dtypes.js';
import { choice, flag, int, numbers, operator, type Operators, real, required } from './operator.js';

type List = readonly number[];

const clamp = (value: number, least: number, most: number) => Math.min(Math.max(value, least), most);

/** The entries that a slice of an axis spans, from the lowest. A bound may lie far outside, as 2^63 - 1 does. */
function spanOf(size: number, start: number, end: number, step: number): [first: number, length: number] {
  if (step === 0) throw new ArgumentError('a step is 0');
  const [from, to] = [start < 0 ? start + size : start, end < 0 ? end + size : end];
  const low = step > 0 ? clamp(from, 0, size) : clamp(to + 1, 0, size);
  const high = step > 0 ? clamp(to, 0, size) : clamp(from + 1, 1, size);
  return [low, Math.max(high - low, 0)];
}

function sliceAxis(x: Tensor | Host, axis: number, start: number, end: number, step: number): Tensor | Host {
  const [first, length] = spanOf(x.shape[axis], start, end, step);
  if (x instanceof Host && x.isExact) {
    const span = x.values.slice(first, first + length);
    return hostVector(
      (step < 0 ? span.reverse() : span).filter((_, place) => place % step === 0),
      x.dtype,
    );
  }
  const span = asTensor(x).narrow(axis, first, length);
  if (step === 1 || length <= 1) return span;
  return span.index(...Array<string>(axis).fill(':'), `::${clamp(step, -length, length)}`);
}

function slice(x: Tensor | Host, starts: List, ends: List, axes?: List, steps?: List): Tensor | Host {
  if ([ends, axes, steps].some((list) => list && list.length !== starts.length)) {
    throw new ShapeError('starts, ends, axes and steps differ in length');
  }
  return starts.reduce(
    (part, start, place) =>
      sliceAxis(part, wrapAxis(axes?.[place] ?? place, x.shape.length), start, ends[place], steps?.[place] ?? 1),
    x,
  );
}

/** Without `sizes`, into `count` equal parts, of which the last may be shorter. */
function split(x: Tensor | Host, given: number, count: number, sizes: List = []): (Tensor | Host)[] {
  const axis = wrapAxis(given, x.shape.length);
  const total = x.shape[axis];
  const even = Math.ceil(total / count);
  const lengths =
    sizes.length > 0 ? sizes : Array.from({ length: count }, (_, part) => clamp(total - part * even, 0, even));
  if (lengths.length !== count || lengths.some((size) => size < 0) || lengths.reduce((a, b) => a + b) !== total) {
    throw new ShapeError(`${show(lengths)} does not split ${total} entries into ${count} parts`);
  }
  let end = 0;
  return lengths.map((length) => sliceAxis(x, axis, end, (end += length), 1));
}

const modulo = (value: number, period: number) => ((value % period) + period) % period;

/** For a place outside an axis, the one inside whose value it takes. */
const SOURCES = {
  edge: (place: number, size: number) => clamp(place, 0, size - 1),
  wrap: modulo,
  reflect: (place: number, size: number) => size - 1 - Math.abs(modulo(place, 2 * size - 2 || 1) - (size - 1)),
};

type PadMode = 'constant' | keyof typeof SOURCES;

function padFromItself(x: Tensor, axis: number, before: number, after: number, mode: keyof typeof SOURCES): Tensor {
  if (before === 0 && after === 0) return x;
  const cut = Math.max(-before, 0);
  const size = x.shape[axis] - cut - Math.max(-after, 0);
  const kept = x.narrow(axis, cut, size);
  if (size === 0 && Math.max(before, after) > 0) throw new ShapeError(`axis ${axis} has nothing to pad with`);
  const border = (first: number, length: number) =>
    kept.indexSelect(
      axis,
      new Int32Array(Math.max(length, 0)).map((_, place) => SOURCES[mode](first + place, size)),
    );
  return F.cat([border(-before, before), kept, border(size, after)], axis);
}

/** `pads` holds what comes before each of `axes`, and then what comes after. */
function pad(x: Tensor, pads: List, mode: PadMode, value: number | bigint = 0, axes: List = [...x.shape.keys()]) {
  if (pads.length !== 2 * axes.length) throw new ShapeError(`pads ${show(pads)} do not suit ${axes.length} axes`);
  if (pads.every((amount) => amount === 0)) return x;
  const pairs = x.shape.map(() => [0, 0]);
  axes.forEach((axis, place) => (pairs[wrapAxis(axis, x.ndim)] = [pads[place], pads[place + axes.length]]));
  const padded =
    mode === 'constant'
      ? x.pad(pairs.reverse().flat(), { value })
      : pairs.reduce((part, [before, after], axis) => padFromItself(part, axis, before, after, mode), x);
  return typedLike(padded, x);
}

function centerCropPad(x: Tensor, shape: List, axes: List = [...x.shape.keys()]): Tensor {
  const growths = shape.map((size, place) => size - x.shape[wrapAxis(axes[place], x.ndim)]);
  const befores = growths.map((growth) => Math.trunc(growth / 2));
  return pad(x, [...befores, ...growths.map((growth, place) => growth - befores[place])], 'constant', 0, axes);
}

export const SLICES: Operators = {
  Slice: [
    operator({
      since: 1,
      inputs: ['shaped'],
      attributes: { starts: required(numbers()), ends: required(numbers()), axes: numbers() },
      run: ([x], { starts, ends, axes }) => slice(x, starts, ends, axes),
    }),
    operator({
      since: 10,
      inputs: ['shaped', 'numbers', 'numbers', 'numbers?', 'numbers?'],
      run: ([x, starts, ends, axes, steps]) => slice(x, starts, ends, axes, steps),
    }),
  ],
  Split: [
    operator({
      since: 2,
      inputs: ['shaped'],
      attributes: { axis: int(0), split: numbers() },
      run: ([x], { axis, split: sizes }, { outputs }) => split(x, axis, outputs.length, sizes),
    }),
    operator({
      since: 13,
      inputs: ['shaped', 'numbers?'],
      attributes: { axis: int(0), num_outputs: int() },
      run: ([x, sizes], { axis }, { outputs }) => split(x, axis, outputs.length, sizes),
      refuse: ({ num_outputs: count }, { outputs }) =>
        count !== undefined && count !== outputs.length && `with num_outputs ${count} and ${outputs.length} outputs`,
    }),
  ],
  Pad: [
    operator({
      since: 2,
      inputs: ['tensor'],
      attributes: { pads: required(numbers()), mode: choice('constant', 'reflect', 'edge'), value: real(0) },
      run: ([x], { pads, mode, value }) => pad(x, pads, mode, value),
    }),
    operator({
      since: 11,
      inputs: ['tensor', 'numbers', 'tensor?', 'numbers?'],
      attributes: { mode: choice('constant', 'reflect', 'edge', 'wrap') },
      run: ([x, pads, value, axes], { mode }) =>
        pad(x, pads, mode, value?.toTypedArray(value.dtype === 'int64' ? 'int64' : 'float64')[0], axes),
    }),
  ],
  CenterCropPad: operator({
    since: 18,
    inputs: ['tensor', 'numbers'],
    attributes: { axes: numbers() },
    run: ([x, shape], { axes }) => centerCropPad(x, shape, axes),
  }),
  Trilu: operator({
    since: 14,
    inputs: ['tensor', 'number?'],
    attributes: { upper: flag(true) },
    run: ([x, k = 0], { upper }) => (upper ? F.triu : F.tril)(x, clamp(k, -x.size, x.size)),
  }),
};
