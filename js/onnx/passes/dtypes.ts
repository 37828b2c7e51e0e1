// The dtypes that can be told without running a graph.
import { isStored, type Node, titleOf } from '../graph.js';
import { typeNamed } from '../types.js';
import type { Draft } from './draft.js';

const setOf = (titles: string) => new Set(titles.split(/\s+/));

const LIKE_ANY_INPUT = setOf('Add Sub Mul Div Max Min Sum MatMul Gemm Conv ConvTranspose Concat Range');
const LIKE_FIRST_INPUT = setOf(`Identity Reshape Flatten Squeeze Unsqueeze Transpose Expand Tile Slice Split Pad Trilu
  Gather GatherElements GatherND ScatterND Neg Abs Pow Sqrt Reciprocal Exp Log Sin Cos Erf Tanh Sigmoid Relu LeakyRelu
  Gelu Clip Floor Ceil Softmax CumSum ReduceMean ReduceSum ReduceMax ReduceMin ReduceProd`);
const GIVE_INT64 = setOf('Shape Size NonZero ArgMax ArgMin');
const GIVE_BOOL = setOf('Equal Less LessOrEqual Greater GreaterOrEqual And Or Xor Not IsNaN IsInf');

type DTypeOf = (name: string) => string | undefined;

function dtypeFrom(node: Node, dtypeOf: DTypeOf): string | undefined {
  const title = titleOf(node);
  const { inputs, attributes } = node;
  if (LIKE_ANY_INPUT.has(title)) return inputs.map(dtypeOf).find(Boolean);
  if (LIKE_FIRST_INPUT.has(title)) return dtypeOf(inputs[0]);
  if (GIVE_INT64.has(title)) return 'int64';
  if (GIVE_BOOL.has(title)) return 'bool';
  if (title === 'Where' || title === 'CastLike') return inputs.slice(1).map(dtypeOf).find(Boolean);
  if (title === 'Cast') return typeNamed(attributes.get('to') as number);
  const fill = attributes.get('value');
  return title === 'ConstantOfShape' && isStored(fill) ? fill.type : undefined;
}

export function inferDTypes({ nodes, inputs, constants }: Draft): DTypeOf {
  const known = new Map<string, string | undefined>(inputs.map(({ name, type }) => [name, type || undefined]));
  const dtypeOf: DTypeOf = (name) => known.get(name) ?? constants.describe(name)?.dtype;
  for (const node of nodes) {
    const dtype = dtypeFrom(node, dtypeOf);
    if (dtype) for (const name of node.outputs) if (name !== '') known.set(name, dtype);
  }
  return dtypeOf;
}
