// Computes once what an exporter spells out again in every layer: mostly arithmetic on shapes.
import { countOf } from '../../support/values.js';
import type { Constants } from '../constants.js';
import { type Attribute, isStored, titleOf } from '../graph.js';
import { Host, MOST_ON_HOST } from '../values.js';
import type { Pass } from './draft.js';

// prettier-ignore
const SHARED = new Set([
  'Shape', 'Size', 'Gather', 'Unsqueeze', 'Squeeze', 'Concat', 'Slice', 'Reshape', 'Cast', 'Equal', 'Where', 'Add', 'Sub',
  'Mul', 'Div', 'ConstantOfShape', 'Range',
]);

/** Small constants that are equal count as one, whatever their names. */
function identityOf(name: string, constants: Constants): unknown {
  const shape = constants.describe(name)?.shape;
  const value = shape && countOf(shape) <= MOST_ON_HOST ? constants.get(name) : undefined;
  if (!(value instanceof Host) || !value.isExact) return name;
  return [value.dtype, value.shape, value.values.map((each) => (Object.is(each, -0) ? '-0' : String(each)))];
}

const plain = (value: Attribute) => (isStored(value) ? [value.type, value.shape, [...value.bytes]] : value);

/** A repeated node stays only if it makes an output, or what a body captures. */
export const shareRepeats: Pass = (draft) => {
  const sources = new Map<string, string>();
  const firsts = new Map<string, string>();
  draft.nodes = draft.nodes.map((node) => {
    const inputs = node.inputs.map((name) => sources.get(name) ?? name);
    const [output] = node.outputs;
    if (output && SHARED.has(titleOf(node))) {
      const attributes = [...node.attributes].map(([name, value]) => [name, plain(value)]);
      const operands = inputs.map((name) => identityOf(name, draft.constants));
      const key = JSON.stringify([node.op, node.opset, attributes, operands]);
      if (firsts.has(key)) sources.set(output, firsts.get(key)!);
      else firsts.set(key, output);
    }
    return { ...node, inputs };
  });
};
