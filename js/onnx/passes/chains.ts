// Elementwise nodes whose middle values nothing else reads, as one pass over memory.
import { F, fuse, type Tensor } from '../../index.js';
import { type Node, readsOf, titleOf } from '../graph.js';
import { activate } from '../operators/fused.js';
import { activationOf } from './activations.js';
import type { Pass } from './draft.js';
import { inferDTypes } from './dtypes.js';
import { Lookup, nodeFor } from './patterns.js';
import { inputsOf, withReplay } from './replay.js';

const MOST_NODES = 24;

/** An operand may also be a number, but for the first of a function of one. */
type Link = (first: Tensor, second: Tensor) => Tensor;

// prettier-ignore
const LINKS = new Map(Object.entries({
  Add: F.add, Sub: F.sub, Mul: F.mul, Div: F.div, Neg: F.neg, Abs: F.abs, Sqrt: F.sqrt, Reciprocal: F.reciprocal,
  Exp: F.exp, Log: F.log, Sin: F.sin, Cos: F.cos, Erf: F.erf, Floor: F.floor, Ceil: F.ceil,
}) as [string, Link][]);

const settingOf = ({ attributes }: Node, name: string, fallback: number) =>
  (attributes.get(name) as number | undefined) ?? fallback;

function clipFor(node: Node, lookup: Lookup): Link | undefined {
  const [least, most] = [1, 2].map((place) => lookup.scalar(node.inputs[place]) ?? NaN);
  return least <= most ? (x) => F.clamp(x, least, most) : undefined;
}

function linkFor(node: Node, lookup: Lookup): Link | undefined {
  const title = titleOf(node);
  const activation = activationOf(node);
  if (activation) return (x) => activate(x, activation);
  if (title === 'Pow' && lookup.scalar(node.inputs[1]) === 2) return (x) => F.square(x);
  if (title === 'LeakyRelu') return (x) => F.leakyRelu(x, settingOf(node, 'alpha', 0.01));
  if (title === 'HardSigmoid')
    return (x) =>
      x
        .mul(settingOf(node, 'alpha', 0.2))
        .add(settingOf(node, 'beta', 0.5))
        .clamp(0, 1);
  if (title === 'Clip') return clipFor(node, lookup);
  // Before opset 7, an attribute said how to broadcast.
  return node.attributes.size === 0 ? LINKS.get(title) : undefined;
}

/** Each chain starts with its last node, and is listed under all of its nodes. */
function findChains(lookup: Lookup, links: Map<Node, Link>): Map<Node, Node[]> {
  const { nodes, outputs } = lookup.draft;
  const chains = new Map<Node, Node[]>();
  /** The one chain that reads a value; null if anything else does. */
  const readers = new Map<string, Node[] | null>(outputs.map((name) => [name, null]));
  for (const node of [...nodes].reverse()) {
    let chain: Node[] | null = null;
    if (links.has(node)) {
      const reader = readers.get(node.outputs[0]);
      chain = reader && reader.length < MOST_NODES ? reader : [];
      chain.push(node);
      chains.set(node, chain);
    }
    for (const name of readsOf(node))
      readers.set(name, readers.has(name) && readers.get(name) !== chain ? null : chain);
  }
  return chains;
}

function kernelOf(steps: [Node, Link][], inputs: string[], numbers: [string, number][]) {
  return fuse((...args: Tensor[]) => {
    const values = new Map<string, unknown>([...numbers, ...inputs.map((name, place) => [name, args[place]] as const)]);
    for (const [node, link] of steps) {
      values.set(node.outputs[0], link(...(node.inputs.map((name) => values.get(name)) as Parameters<Link>)));
    }
    return values.get(steps.at(-1)![0].outputs[0]) as Tensor;
  });
}

export const fuseChains: Pass = (draft) => {
  const lookup = new Lookup(draft);
  const dtypeOf = inferDTypes(draft);
  const links = new Map<Node, Link>();
  for (const node of draft.nodes) {
    const mayBeFloat32 = node.outputs.length === 1 && (dtypeOf(node.outputs[0]) ?? 'float32') === 'float32';
    const link = mayBeFloat32 && linkFor(node, lookup);
    if (link && node.inputs.some((name) => !draft.constants.has(name))) links.set(node, link);
  }
  const chains = findChains(lookup, links);
  draft.nodes = draft.nodes.flatMap((node) => {
    const chain = chains.get(node);
    if (!chain || chain.length === 1) return node;
    if (node !== chain[0]) return [];
    const nodes = [...chain].reverse();
    const inputs = inputsOf(nodes).filter((name) => lookup.scalar(name) === undefined);
    const numbers = inputsOf(nodes).filter((name) => !inputs.includes(name));
    const kernel = kernelOf(
      nodes.map((each) => [each, links.get(each)!]),
      inputs,
      numbers.map((name) => [name, lookup.scalar(name)!]),
    );
    return nodeFor(
      node,
      withReplay(draft, nodes, { op: 'Elementwise', inputs, attributes: { kernel, arity: inputs.length } }),
    );
  });
};
