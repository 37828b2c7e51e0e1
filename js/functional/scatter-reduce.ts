import { Combination } from '../runtime/border.js';
import { flag, integer, oneOf } from '../runtime/parameters.js';
import type { Optional } from '../runtime/signature.js';
import { onesLike } from '../tensor/factories.js';
import { indices } from '../tensor/indices.js';
import type { Indices } from '../tensor/indices.js';
import { compute, input, tensor } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';
import { asIndices, composed, isFloat, requireSameDType, ties, widened, withGradientOf } from './compose.js';

type Reduce = 'sum' | 'prod' | 'mean' | 'amax' | 'amin';

/** For each element of the result, the sum of a term over its members. `spread` gives each member its group's value. */
type Total = (term: (members: Tensor, spread: (groups: Tensor) => Tensor) => Tensor) => Tensor;

/** A function with the derivatives of the groups' extremes: members that tie share the gradient. */
function modelOfExtremes(total: Total, extremes: Tensor): Tensor {
  const shares = total((members, spread) => members.where(ties(members, spread(extremes)), 0));
  return shares.div(total((members, spread) => ties(members, spread(extremes)).to(members.dtype)));
}

/** A function with the first and second derivatives of the groups' products, also where factors are zero. */
function modelOfProducts(total: Total, productOf: (factor: (members: Tensor) => Tensor) => Tensor): Tensor {
  const nonzero = (members: Tensor) => members.maskedFill(members.eq(0), 1);
  const zerosToThe = (power: number) => total((members) => members.pow(power).where(members.eq(0), 0));
  // Each ratio is exactly 1, so nothing is lost to the logarithm.
  const growth = total((members) => nonzero(members).div(nonzero(members.detach())).log()).exp();
  const [count, sum, squares] = [0, 1, 2].map(zerosToThe);
  const ofZeros = sum.where(count.eq(1), sum.square().sub(squares).div(2).where(count.eq(2), count.eq(0)));
  return productOf(nonzero).mul(growth).mul(ofZeros);
}

/**
 * A copy of `input` in which `source` is reduced into the places that `gather` would read. What was there takes part,
 * unless `includeSelf` is false.
 */
export const scatterReduce: (
  input: Tensor,
  dim: number,
  index: Indices,
  source: Tensor,
  reduce: Reduce,
  ...rest: Optional<boolean, { includeSelf?: boolean }>
) => Tensor = composed(
  'scatterReduce',
  [
    input,
    integer('dim'),
    indices('index'),
    tensor('source'),
    oneOf<number | Reduce>({ sum: 'sum', mean: 'mean', ...Combination })('reduce'),
  ],
  [flag('includeSelf', true)],
  (given, dim, places, givenSource, how, includeSelf) => {
    requireSameDType(given, givenSource, 'source');
    const [x, source, index] = [widened(given), widened(givenSource), asIndices(places, 'index')];
    const rounded = (result: Tensor) => (isFloat(given) ? result.to(given.dtype) : result);
    const start = (own: Tensor, neutral: Tensor | number) => (includeSelf ? own : own.scatter(dim, index, neutral));
    if (how === 'sum' || how === 'mean' || index.size === 0) {
      const sums = start(x, 0).scatterAdd(dim, index, source);
      if (how !== 'mean') return rounded(sums);
      const counts = start(onesLike(x, 'int32'), 0).scatterAdd(dim, index, 1);
      return rounded(isFloat(x) ? sums.div(counts) : sums.floorDivide(counts).to(x.dtype));
    }

    const isProduct = how === Combination.prod;
    const combine = (map: (members: Tensor) => Tensor) => {
      const own = start(map(x), isProduct ? 1 : source);
      return compute('combine', 'scatterCombined', [own, dim, index, map(source), how as typeof Combination.prod]);
    };
    const values = combine((members) => members);
    if (!x.requiresGrad && !source.requiresGrad) return rounded(values);
    const used = index.shape.reduce(
      (part, size, axis) => part.narrow(axis, 0, size),
      source.ndim ? source : source.flatten(),
    );
    const total: Total = (term) =>
      start(
        term(x, (groups) => groups),
        0,
      ).scatterAdd(
        dim,
        index,
        term(used, (groups) => groups.gather(dim, index)),
      );
    return rounded(
      withGradientOf(values, isProduct ? modelOfProducts(total, combine) : modelOfExtremes(total, values)),
    );
  },
);
