// GELU and SiLU, as exporters spell them out.
import type { Activation } from '../../index.js';
import { type Node, titleOf } from '../graph.js';
import type { Pass } from './draft.js';
import { either, exactly, type Lookup, named, near, op, type Pattern, rewrite } from './patterns.js';

const x = named('x');
const [one, half] = [exactly(1), exactly(0.5)];
const times = (a: Pattern, b: Pattern) => op('Mul', a, b);

/** x * (1 + curve) / 2, in any order. */
function gatedBy(curve: Pattern): Pattern {
  const gate = op('Add', curve, one);
  return either(times(times(x, gate), half), times(times(x, half), gate), times(times(gate, half), x));
}

const cube = either(op('Pow', x, exactly(3)), times(times(x, x), x));
const cubic = op('Add', x, times(cube, near(0.044715)));

const FORMS = {
  gelu: gatedBy(op('Erf', either(op('Div', x, near(Math.SQRT2)), times(x, near(Math.SQRT1_2))))),
  geluTanh: gatedBy(op('Tanh', times(cubic, near(Math.sqrt(2 / Math.PI))))),
  geluQuick: times(x, op('Sigmoid', times(x, near(1.702)))),
  silu: times(x, op('Sigmoid', x)),
};

const ANY_FORM = either(...Object.entries(FORMS).map(([activation, form]) => named(activation, form)));

export const fuseActivations: Pass = (draft) =>
  rewrite(draft, ANY_FORM, ({ values }) => ({
    op: 'Activation',
    inputs: [values.x],
    attributes: { activation: Object.keys(FORMS).find((activation) => activation in values) },
  }));

const PLAIN = new Map<string, Activation>([
  ['Relu', 'relu'],
  ['Sigmoid', 'sigmoid'],
  ['Tanh', 'tanh'],
  ['com.microsoft.Gelu', 'gelu'],
]);

/** What a node computes, if a product can do that as it writes its result. */
export function activationOf(node: Node): Activation | undefined {
  const title = titleOf(node);
  if (title === 'Gelu') return node.attributes.get('approximate') === 'tanh' ? 'geluTanh' : 'gelu';
  return title === 'fourlane.Activation' ? (node.attributes.get('activation') as Activation) : PLAIN.get(title);
}

const isActivation = (node: Node) => activationOf(node) !== undefined;

/** activation(product + residual), where either may be missing. */
export function withEpilogue(product: Pattern): Pattern {
  const sum = either(op('Add', product, named('residual')), product);
  return either(named('activated', op(isActivation, sum)), sum);
}

/** The activation that `withEpilogue` found. */
export const activationIn = ({ activated }: Record<string, string>, lookup: Lookup): Activation | undefined =>
  activated ? activationOf(lookup.producer(activated)!) : undefined;
