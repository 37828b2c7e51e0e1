// Folds a batch norm into the constant weights of the convolution before it.
import { scope } from '../../index.js';
import { type Node, titleOf } from '../graph.js';
import { countReads, type Pass } from './draft.js';
import { Lookup } from './patterns.js';

const isInferring = (node: Node) =>
  titleOf(node) === 'BatchNormalization' &&
  node.outputs.length === 1 &&
  !node.attributes.get('training_mode') &&
  node.attributes.get('spatial') !== 0;

export const foldBatchNorms: Pass = (draft) => {
  if (!draft.nodes.some(isInferring)) return;
  const { constants } = draft;
  const lookup = new Lookup(draft);
  const reads = countReads(draft);
  const isFloat32 = (name: string) => constants.describe(name)?.dtype === 'float32';
  const folded = new Set<Node>();
  const nodes = draft.nodes.map((norm) => {
    const conv = isInferring(norm) && reads.get(norm.inputs[0]) === 1 && lookup.producer(norm.inputs[0]);
    if (!conv || titleOf(conv) !== 'Conv') return norm;
    const [x, kernel, offset] = conv.inputs;
    const vectors = [...norm.inputs.slice(1), offset].filter(Boolean);
    if (![kernel, ...vectors].every(isFloat32) || !constants.owns(kernel) || reads.get(kernel) !== 1) return norm;
    const { shape } = constants.describe(kernel)!;
    if (shape.length < 3 || vectors.some((name) => String(constants.describe(name)!.shape) !== String(shape[0])))
      return norm;
    const inputs = scope(() => {
      const [weight, bias, mean, variance, before] = vectors.map((name) => constants.tensor(name)!);
      const factor = weight.div(variance.add((norm.attributes.get('epsilon') as number | undefined) ?? 1e-5).sqrt());
      const scaled = constants.tensor(kernel)!.mul(factor.reshape(shape.map((size, axis) => (axis === 0 ? size : 1))));
      const shift = (offset ? before.sub(mean) : mean.neg()).mul(factor).add(bias);
      return [x, constants.add(scaled), constants.add(shift)];
    });
    constants.remove(kernel);
    folded.add(conv);
    return { ...conv, inputs, outputs: norm.outputs };
  });
  draft.nodes = nodes.filter((node) => !folded.has(node));
};
