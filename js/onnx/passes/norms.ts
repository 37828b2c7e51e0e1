// Layer norm and RMS norm, as exporters spell them out.
import type { Pass } from './draft.js';
import { constantOfRank, either, exactly, maybe, named, op, type Pattern, rewrite, scalar } from './patterns.js';
import { withReplay } from './replay.js';

const x = named('x');
const meanOf = (input: Pattern) =>
  op((node) => node.op === 'ReduceMean' && !node.domain && node.attributes.get('keepdims') !== 0, input);

function normalized(input: Pattern): Pattern {
  const squares = either(op('Pow', input, exactly(2)), op('Mul', input, input));
  const root = op('Sqrt', op('Add', meanOf(squares), named('eps', scalar)));
  const inverse = either(op('Reciprocal', root), op('Div', exactly(1), root));
  return either(op('Div', input, root), op('Mul', input, inverse));
}

const weighted = (input: Pattern) => op('Mul', input, named('weight', constantOfRank(1)));
const shifted = (input: Pattern) => op('Add', input, named('bias', constantOfRank(1)));

const NORM = either(
  maybe(shifted, maybe(weighted, normalized(named('centered', op('Sub', x, meanOf(x)))))),
  maybe(weighted, normalized(x)),
);

export const fuseNorms: Pass = (draft) =>
  rewrite(draft, NORM, ({ values, nodes }, lookup) => {
    const axes = nodes
      .filter((node) => node.op === 'ReduceMean')
      .map(({ attributes, inputs }) => (attributes.get('axes') as number[] | undefined) ?? lookup.numbers(inputs[1]));
    const axis = axes[0]?.[0];
    const eps = lookup.scalar(values.eps)!;
    const isOneAxis = axes.every((each) => each?.length === 1 && each[0] === axis);
    if (!isOneAxis || axis! < -1 || !(eps >= 0 && eps < Infinity)) return undefined;
    return withReplay(draft, nodes, {
      op: values.centered ? 'LayerNorm' : 'RmsNorm',
      inputs: [values.x, values.weight, values.bias],
      attributes: { axis, eps },
    });
  });
