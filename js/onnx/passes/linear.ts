// A product with a constant matrix, and the bias, residual and activation after it, as one linear layer.
import { FourlaneError, OutOfMemoryError, QuantizedTensor, scope, type Tensor } from '../../index.js';
import { type Node, titleOf } from '../graph.js';
import { activationIn, withEpilogue } from './activations.js';
import { countReads, type Draft, type Pass } from './draft.js';
import { constantOfRank, either, maybe, named, op, rewrite } from './patterns.js';

/** The values in a block of q8_0. */
const BLOCK = 32;

const isPlainGemm = (node: Node) =>
  titleOf(node) === 'Gemm' &&
  !node.attributes.get('transA') &&
  ['alpha', 'beta'].every((name) => (node.attributes.get(name) ?? 1) === 1);

const operands = [named('x'), named('weight', constantOfRank(2))];
const LINEAR = withEpilogue(
  maybe(
    (product) => op('Add', product, named('bias', constantOfRank(1))),
    named('product', either(op('MatMul', ...operands), op(isPlainGemm, ...operands))),
  ),
);

/** Undefined for a matrix that the format cannot hold. */
export function quantized(matrix: Tensor): QuantizedTensor | undefined {
  if (matrix.dtype !== 'float32' || matrix.size === 0 || matrix.shape[1] % BLOCK !== 0) return undefined;
  try {
    return QuantizedTensor.fromDense(matrix, 'q8_0');
  } catch (error) {
    if (!(error instanceof FourlaneError) || error instanceof OutOfMemoryError) throw error;
    return undefined;
  }
}

/** Gives the name of a matrix as [out, in]. An original goes with its last reader, so that one at most is held twice. */
function weightMaker(draft: Draft): (name: string, isTransposed: boolean) => string {
  const { constants, options } = draft;
  const reads = countReads(draft);
  const products = draft.nodes.filter((node) => titleOf(node) === 'MatMul' || isPlainGemm(node));
  const otherReads = new Map(reads);
  for (const { inputs } of products) otherReads.set(inputs[1], otherReads.get(inputs[1])! - 1);
  const made = new Map<string, string>();
  const make = (name: string, isTransposed: boolean) => {
    const matrix = isTransposed ? constants.tensor(name)!.detach() : constants.tensor(name)!.transpose(0, 1);
    // A matrix that has other readers is not copied.
    const dense = () => (constants.owns(name) && otherReads.get(name) === 0 ? matrix.contiguous() : matrix);
    return constants.add((options.weights && quantized(matrix)) ?? dense());
  };
  return (name, isTransposed) => {
    const key = `${isTransposed} ${name}`;
    if (!made.has(key)) scope(() => void made.set(key, make(name, isTransposed)));
    reads.set(name, reads.get(name)! - 1);
    if (reads.get(name) === 0) constants.remove(name);
    return made.get(key)!;
  };
}

export const fuseLinear: Pass = (draft) => {
  const weightFor = weightMaker(draft);
  rewrite(draft, LINEAR, ({ values }, lookup) => {
    const { inputs, attributes } = lookup.producer(values.product)!;
    const isTransposed = Boolean(attributes.get('transB'));
    const { dtype, shape } = draft.constants.describe(values.weight)!;
    if (!dtype.includes('float')) return undefined;
    const addends = [inputs[2], values.bias, values.residual].filter(Boolean);
    const isBias = (name: string) =>
      String(draft.constants.describe(name)?.shape) === String(shape[isTransposed ? 0 : 1]);
    const bias = addends.length > 0 && isBias(addends[0]) ? addends.shift() : undefined;
    if (addends.length > 1) return undefined;
    return {
      op: 'Linear',
      inputs: [values.x, weightFor(values.weight, isTransposed), bias, addends[0]],
      attributes: { activation: activationIn(values, lookup) },
    };
  });
};
