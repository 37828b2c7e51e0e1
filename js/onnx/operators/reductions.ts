// Reductions, running totals and rankings.
import { F, Tensor } from '../../index.js';
import { countOf } from '../../support/values.js';
import { Host } from '../values.js';
import { wrapAxis } from './axes.js';
import { asExactFloat, isFloat, typedLike } from './dtypes.js';
import { flag, int, numbers, operator, type Operators, required, unused } from './operator.js';

interface Over {
  dims: readonly number[];
  keepdim: boolean;
}

type Reduce = (x: Tensor, over: Over) => Tensor;

/** Its rows. The axes are an attribute at first, and an input from the opset `since`. */
function reduction(reduce: Reduce, fold?: (values: readonly number[]) => number, since = 18) {
  const run = (x: Tensor, axes: readonly number[], keepdim: boolean) => {
    const dims = axes.length > 0 ? new Set(axes.map((axis) => wrapAxis(axis, x.ndim))) : x.shape.keys();
    return typedLike(reduce(x, { dims: [...dims], keepdim }), x);
  };
  const onHost = (x: Host, axes: readonly number[], keepdim: boolean) => {
    const isPlain = x.dtype !== 'float32' && x.shape[0] > 0 && axes.every((axis) => axis === 0 || axis === -1);
    return fold && isPlain ? new Host(x.dtype, keepdim ? [1] : [], [fold(x.values) + 0]) : undefined;
  };
  return [
    operator({
      since: 1,
      inputs: ['tensor'],
      attributes: { axes: numbers([]), keepdims: flag(true) },
      run: ([x], { axes, keepdims }) => run(x, axes, keepdims),
      onHost: ([x], { axes, keepdims }) => onHost(x, axes, keepdims),
    }),
    operator({
      since,
      inputs: ['tensor', 'numbers?'],
      attributes: { keepdims: flag(true), noop_with_empty_axes: flag(false) },
      // Over no axis, the steps before and after the sum still apply.
      run: ([x, axes = []], { keepdims, noop_with_empty_axes: mayBeNone }) =>
        mayBeNone && axes.length === 0 ? run(x.unsqueeze(-1), [-1], false) : run(x, axes, keepdims),
      onHost: ([x, axes], { keepdims, noop_with_empty_axes: mayBeNone }) =>
        mayBeNone ? undefined : onHost(x, axes?.values ?? [], keepdims),
    }),
  ];
}

const INTEGER_BOUNDS: Partial<Record<string, [bigint, bigint]>> = {
  bool: [0n, 1n],
  uint8: [0n, 255n],
  int8: [-128n, 127n],
  int32: [-(2n ** 31n), 2n ** 31n - 1n],
  int64: [-(2n ** 63n), 2n ** 63n - 1n],
};

/** The extreme of nothing is the bound of the type at the other `side`. */
function extreme(reduce: Reduce, side: 0 | 1): Reduce {
  return (x, over) => {
    if (x.size > 0) return reduce(x, over);
    return Tensor.full(x.sum(over).shape, (INTEGER_BOUNDS[x.dtype] ?? [-Infinity, Infinity])[side], x.dtype);
  };
}

const mean: Reduce = (x, over) =>
  isFloat(x) ? x.mean(over) : x.sum(over).div(countOf(over.dims.map((axis) => x.shape[axis])), 'trunc');

/** NaN, which no integer holds, once a partial result is too large to be exact. */
const exactly = (step: (a: number, b: number) => number) => (values: readonly number[]) =>
  values.reduce((a, b) => (Number.isSafeInteger(a) ? step(a, b) : NaN));

const argExtreme = (find: typeof F.argmax) =>
  operator({
    since: 1,
    inputs: ['tensor'],
    attributes: { axis: int(0), keepdims: flag(true), select_last_index: flag(false) },
    run([x], { axis, keepdims, select_last_index: wantsLast }) {
      const found = find(wantsLast ? x.flip(axis) : x, { dim: axis, keepdim: keepdims });
      return wantsLast ? F.sub(x.shape.at(axis)! - 1, found) : found;
    },
  });

const running = (since: number, scan: typeof F.cumsum, neutral: number) =>
  operator({
    since,
    inputs: ['tensor', 'number'],
    attributes: { exclusive: flag(false), reverse: flag(false) },
    run([x, given], { exclusive, reverse }) {
      const axis = wrapAxis(given, x.ndim);
      if (x.size === 0) return x;
      let terms = reverse ? x.flip(axis) : x;
      if (exclusive) {
        const first = Tensor.fullLike(x.narrow(axis, 0, 1), neutral);
        terms = F.cat([first, terms.narrow(axis, 0, x.shape[axis] - 1)], axis);
      }
      const totals = typedLike(scan(terms, axis), x);
      return reverse ? totals.flip(axis) : totals;
    },
  });

function topK(x: Tensor, k: number, dim: number, largest = true): Tensor[] {
  const { values, indices } = x.topk(k, { dim, largest });
  return [values, indices];
}

function unique(x: Tensor, axis: number, isSorted: boolean): Tensor[] {
  const { values, inverse, counts } = F.unique(x, { dim: axis, returnInverse: true, returnCounts: true });
  const places = Tensor.arange(0, inverse.size, 1, 'int64');
  const firsts = Tensor.fullLike(counts, inverse.size).scatterReduce(0, inverse, places, 'amin');
  if (isSorted) return [values, firsts, inverse, counts];
  const order = firsts.argsort();
  const renumbered = order.argsort().indexSelect(0, inverse);
  return [values.indexSelect(axis, order), firsts.indexSelect(0, order), renumbered, counts.indexSelect(0, order)];
}

export const REDUCTIONS: Operators = {
  ReduceSum: reduction(
    F.sum,
    exactly((a, b) => a + b),
    13,
  ),
  ReduceProd: reduction(
    F.prod,
    exactly((a, b) => a * b),
  ),
  ReduceMean: reduction(mean),
  ReduceMax: reduction(extreme(F.amax, 0), (values) => Math.max(...values)),
  ReduceMin: reduction(extreme(F.amin, 1), (values) => Math.min(...values)),
  ReduceL1: reduction((x, over) => x.abs().sum(over)),
  ReduceL2: reduction((x, over) => asExactFloat(x).norm(over)),
  ReduceSumSquare: reduction((x, over) => (isFloat(x) ? asExactFloat(x) : x).square().sum(over)),
  ReduceLogSum: reduction((x, over) => asExactFloat(x).sum(over).log()),
  ReduceLogSumExp: reduction((x, over) => asExactFloat(x).logsumexp(over)),
  ArgMax: argExtreme(F.argmax),
  ArgMin: argExtreme(F.argmin),
  CumSum: running(11, F.cumsum, 0),
  CumProd: running(26, F.cumprod, 1),
  TopK: [
    operator({
      since: 1,
      inputs: ['tensor'],
      attributes: { axis: int(-1), k: required(int()) },
      run: ([x], { axis, k }) => topK(x, k, axis),
    }),
    operator({
      since: 10,
      inputs: ['tensor', 'number'],
      // Unsorted results may come in any order, so also in this one.
      attributes: { axis: int(-1), largest: flag(true), sorted: unused },
      run: ([x, k], { axis, largest }) => topK(x, k, axis, largest),
    }),
  ],
  Unique: operator({
    since: 11,
    inputs: ['tensor'],
    attributes: { axis: int(), sorted: flag(true) },
    run: ([x], { axis, sorted }) => unique(axis === undefined ? x.flatten() : x, axis ?? 0, sorted),
  }),
};
