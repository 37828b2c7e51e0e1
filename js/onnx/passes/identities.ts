// Leads readers past Identity, and past a cast to the dtype that a value has already.
import { titleOf } from '../graph.js';
import type { Pass } from './draft.js';
import { inferDTypes } from './dtypes.js';

/** Such a node stays only if it makes an output, or what a body captures. */
export const skipIdentities: Pass = (draft) => {
  const dtypeOf = inferDTypes(draft);
  const sources = new Map<string, string>();
  draft.nodes = draft.nodes.map((node) => {
    const inputs = node.inputs.map((name) => sources.get(name) ?? name);
    const [title, output] = [titleOf(node), node.outputs[0]];
    const isIdleCast =
      ['Cast', 'CastLike'].includes(title) && dtypeOf(output) && dtypeOf(output) === dtypeOf(inputs[0]);
    if (output && (title === 'Identity' || isIdleCast)) sources.set(output, inputs[0]);
    return { ...node, inputs };
  });
};
