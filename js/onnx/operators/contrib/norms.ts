// The layer norms that onnxruntime's optimizer writes.
import { F, fuse, Tensor } from '../../../index.js';
import type { Node } from '../../graph.js';
import { wrapAxis } from '../axes.js';
import { int, operator, type Operators, real, unused } from '../operator.js';

const addThree = fuse((a, b, c) => a.add(b).add(c));
const sumOf = (a: Tensor, b: Tensor, c?: Tensor) => (c ? addThree(a, b, c) : a.add(b));

const inverseRoot = (x: Tensor, dims: number[], eps: number) =>
  x.to('float32').square().mean(dims, { keepdim: true }).add(eps).rsqrt();

/** The second and third outputs of a norm with a skip, if they are read. */
function statistics(sum: Tensor, eps: number, isCentered: boolean, { outputs }: Node): (Tensor | undefined)[] {
  if (!outputs[1] && !outputs[2]) return [undefined, undefined];
  const mean = sum.to('float32').mean(-1, { keepdim: true });
  return isCentered
    ? [mean, inverseRoot(sum.sub(mean), [-1], eps)]
    : [Tensor.zerosLike(mean), inverseRoot(sum, [-1], eps)];
}

const EPSILON = { epsilon: real(1e-12) };

/** onnxruntime puts it into the default domain. */
export const SimplifiedLayerNormalization = operator({
  since: 1,
  inputs: ['tensor', 'tensor'],
  attributes: { axis: int(-1), epsilon: real(1e-5), stash_type: unused },
  run([x, scale], { axis, epsilon: eps }, { outputs }) {
    const sizes = x.shape.slice(wrapAxis(axis, x.ndim));
    const input = x.to(scale.dtype === x.dtype ? x.dtype : 'float32');
    const weight = scale.to(input.dtype);
    const y =
      scale.shape.join() === sizes.join()
        ? F.rmsNorm(input, sizes, { weight, eps })
        : F.rmsNorm(input, sizes, { eps }).mul(weight);
    const dims = sizes.map((_, place) => -1 - place);
    return [y.to(scale.dtype), outputs[1] ? inverseRoot(x, dims, eps) : undefined];
  },
});

export const NORMS: Operators = {
  SimplifiedLayerNormalization,
  SkipLayerNormalization: operator({
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor', 'tensor?', 'tensor?'],
    attributes: EPSILON,
    run([x, skip, weight, beta, bias], { epsilon: eps }, node) {
      const sum = sumOf(x, skip, bias);
      return [F.layerNorm(sum, weight.shape, { weight, bias: beta, eps }), ...statistics(sum, eps, true, node), sum];
    },
  }),
  SkipSimplifiedLayerNormalization: operator({
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor', 'tensor?'],
    attributes: EPSILON,
    run([x, skip, weight, bias], { epsilon: eps }, node) {
      const sum = sumOf(x, skip, bias);
      return [F.rmsNorm(sum, weight.shape, { weight, eps }), ...statistics(sum, eps, false, node), sum];
    },
  }),
  EmbedLayerNormalization: operator({
    since: 1,
    inputs: ['tensor', 'tensor?', 'tensor', 'tensor', 'tensor?', 'tensor', 'tensor', 'tensor?', 'tensor?'],
    attributes: { ...EPSILON, mask_index_type: unused },
    run([ids, segmentIds, words, positions, segments, weight, bias, mask, positionIds], { epsilon: eps }) {
      const [batch, tokens] = ids.shape;
      const sum = sumOf(
        words.indexSelect(0, ids.flatten()).reshape([batch, tokens, words.shape[1]]),
        positionIds ? positions.index(positionIds) : positions.narrow(0, 0, tokens),
        segmentIds && segments?.index(segmentIds),
      );
      const lengths = mask ? mask.eq(1).sum(1) : Tensor.zeros([batch]);
      return [F.layerNorm(sum, weight.shape, { weight, bias, eps }), lengths.to('int32'), sum];
    },
  }),
};
