// Finds patterns of nodes, and puts one node in the place of each. A pattern has a fixed depth, so the time is linear.
import { type Attribute, type Node, titleOf } from '../graph.js';
import { OWN_DOMAIN } from '../operators/table.js';
import { asNumbers, Host } from '../values.js';
import { countReads, type Draft } from './draft.js';

export interface Match {
  /** The names of values, by the keys that the pattern gave them. */
  values: Readonly<Record<string, string>>;
  /** Each comes after those whose outputs it reads. */
  nodes: readonly Node[];
  /** The values at which the pattern ends. */
  leaves: readonly string[];
}

/** A draft, with the way from a value to its node. */
export class Lookup {
  readonly #producers = new Map<string, Node>();

  constructor(readonly draft: Draft) {
    for (const node of draft.nodes) if (node.outputs.length === 1) this.#producers.set(node.outputs[0], node);
  }

  producer(name: string): Node | undefined {
    return this.#producers.get(name);
  }

  /** The values of a constant that has few. */
  numbers(name: string): readonly number[] | undefined {
    const { constants } = this.draft;
    const shape = constants.describe(name)?.shape;
    if (!shape || shape.length > 1 || shape[0] > 8) return undefined;
    const value = constants.get(name);
    return asNumbers(value instanceof Host ? value : constants.tensor(name)!);
  }

  /** The value of a constant of rank 0, which cannot change a shape by broadcasting. */
  scalar(name: string): number | undefined {
    return this.draft.constants.describe(name)?.shape.length === 0 ? this.numbers(name)![0] : undefined;
  }
}

/** All the ways in which the value `name` fits, the best first. Each extends `match`. */
export type Pattern = (name: string, match: Match, lookup: Lookup) => Match[];

export const anything: Pattern = (name, match) => [{ ...match, leaves: [...match.leaves, name] }];

/** Gives a key to what fits `pattern`. A key that is used twice stands for one value. */
export const named =
  (key: string, pattern = anything): Pattern =>
  (name, match, lookup) => {
    if (key in match.values) return match.values[key] === name ? [match] : [];
    return pattern(name, match, lookup).map((each) => ({ ...each, values: { ...each.values, [key]: name } }));
  };

export const such =
  (holds: (name: string, lookup: Lookup) => boolean): Pattern =>
  (name, match, lookup) =>
    holds(name, lookup) ? anything(name, match, lookup) : [];

export const scalar = such((name, lookup) => lookup.scalar(name) !== undefined);

/** A scalar that is `value`, as far as exporters write out its digits. */
export const near = (value: number): Pattern =>
  such((name, lookup) => Math.abs(lookup.scalar(name)! / value - 1) < 1e-6);

export const exactly = (value: number): Pattern => such((name, lookup) => lookup.scalar(name) === value);

export const constantOfRank = (rank: number): Pattern =>
  such((name, { draft }) => draft.constants.describe(name)?.shape.length === rank);

export const either =
  (...patterns: Pattern[]): Pattern =>
  (name, match, lookup) =>
    patterns.flatMap((pattern) => pattern(name, match, lookup));

/** `inner`, with or without `outer` around it. */
export const maybe = (outer: (inner: Pattern) => Pattern, inner: Pattern): Pattern => either(outer(inner), inner);

/** The output of such a node, whose first inputs fit `inputs`. Those of Add and Mul may come in either order. */
export function op(title: string | ((node: Node) => boolean), ...inputs: Pattern[]): Pattern {
  const orders = title === 'Add' || title === 'Mul' ? [inputs, [inputs[1], inputs[0]]] : [inputs];
  return (name, match, lookup) => {
    const node = lookup.producer(name);
    if (!node || !(typeof title === 'string' ? titleOf(node) === title : title(node))) return [];
    return orders
      .flatMap((order) =>
        order.reduce(
          (matches, input, place) => matches.flatMap((each) => input(node.inputs[place], each, lookup)),
          [match],
        ),
      )
      .map((each) => (each.nodes.includes(node) ? each : { ...each, nodes: [...each.nodes, node] }));
  };
}

/** What takes the place of a match. It is of the own domain. */
export interface Replacement {
  op: string;
  inputs: (string | undefined)[];
  attributes?: Record<string, Attribute | undefined>;
}

export function nodeFor(last: Node, { op, inputs, attributes = {} }: Replacement): Node {
  const given = Object.entries(attributes).filter((entry): entry is [string, Attribute] => entry[1] !== undefined);
  const names = inputs.map((name) => name ?? '');
  return { ...last, domain: OWN_DOMAIN, opset: 1, op, inputs: names, attributes: new Map(given) };
}

/** Whether the values between the nodes of a match are of use to those nodes alone. */
function isClosed({ nodes, leaves }: Match, reads: Map<string, number>): boolean {
  const inputs = nodes.flatMap((node) => node.inputs);
  const isInner = (name: string) => inputs.filter((input) => input === name).length === reads.get(name);
  return nodes.slice(0, -1).every(({ outputs }) => isInner(outputs[0]) && !leaves.includes(outputs[0]));
}

/** It goes backwards, so as to meet the longest form of a pattern first. `replace` may decline, by giving nothing. */
export function rewrite(
  draft: Draft,
  pattern: Pattern,
  replace: (match: Match, lookup: Lookup) => Replacement | undefined,
): void {
  const lookup = new Lookup(draft);
  let reads: Map<string, number> | undefined;
  const replaced = new Set<Node>();
  const rewritten = (node: Node): Node => {
    for (const match of pattern(node.outputs[0], { values: {}, nodes: [], leaves: [] }, lookup)) {
      const replacement = isClosed(match, (reads ??= countReads(draft))) && replace(match, lookup);
      if (!replacement) continue;
      for (const each of match.nodes) replaced.add(each);
      return nodeFor(node, replacement);
    }
    return node;
  };
  const kept: Node[] = [];
  for (const node of [...draft.nodes].reverse()) if (!replaced.has(node)) kept.push(rewritten(node));
  draft.nodes = kept.reverse();
}
