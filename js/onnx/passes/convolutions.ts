// A convolution, and the residual and activation after it, in one pass.
import { activationIn, withEpilogue } from './activations.js';
import type { Pass } from './draft.js';
import { op, rewrite } from './patterns.js';

const CONVOLUTION = withEpilogue(op('Conv'));

export const fuseConvolutions: Pass = (draft) =>
  rewrite(draft, CONVOLUTION, ({ values, nodes }, lookup) => {
    if (nodes.length === 1) return undefined;
    const [x, weight, bias] = nodes[0].inputs;
    return {
      op: 'Convolution',
      inputs: [x, weight, bias, values.residual],
      attributes: { ...Object.fromEntries(nodes[0].attributes), activation: activationIn(values, lookup) },
    };
  });
