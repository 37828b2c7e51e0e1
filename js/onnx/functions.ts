// Replaces each call of a function that the model defines by that function's nodes.
import { FormatError } from '../index.js';
import { show } from '../support/values.js';
import type { Decoded, LocalFunction } from './format/decode.js';
import { type Attribute, type Declared, type Graph, isGraph, type Node } from './graph.js';

/** How deep calls and graphs, counted together, may lie in one another. */
const MOST_DEPTH = 64;
/** How many nodes, values and attributes all calls together may stand for. A small file can ask for billions. */
const MOST_PARTS = 1_000_000;

/** What names and references mean where a node was written. */
interface Place {
  rename(name: string): string;
  /** A graph that a caller passes keeps the meaning that it had there. */
  given: Map<string, [Attribute, Place]>;
  /** The functions around it. */
  calls: readonly LocalFunction[];
  /** Goes before the names of its nodes. */
  path: string;
}

const keyOf = (domain: string, op: string) => JSON.stringify([domain, op]);

function resolve(value: Attribute, place: Place): [Attribute, Place] | undefined {
  const isReference = place.calls.length > 0 && typeof value === 'object' && 'refersTo' in value;
  return isReference ? place.given.get(value.refersTo) : [value, place];
}

class Inliner {
  readonly #functions: Map<string, LocalFunction>;
  #parts = 0;
  #made = 0;

  constructor(
    readonly label: string,
    functions: LocalFunction[],
  ) {
    this.#functions = new Map(
      functions.map((each) => [keyOf(each.domain, [each.op, each.overload].filter(Boolean).join(':')), each]),
    );
  }

  nodes(nodes: Node[], place: Place, depth: number, into: Node[] = []): Node[] {
    if (depth > MOST_DEPTH)
      throw new FormatError(`${this.label} nests functions and graphs more than ${MOST_DEPTH} deep`);
    for (const node of nodes) {
      if (depth > 0) this.#spend(1 + node.inputs.length + node.outputs.length + node.attributes.size);
      const called = this.#functions.get(keyOf(node.domain, node.op));
      if (called) this.#call(called, node, place, depth, into);
      else into.push(this.#copy(node, place, depth));
    }
    return into;
  }

  #spend(parts: number): void {
    this.#parts += parts;
    if (this.#parts <= MOST_PARTS) return;
    throw new FormatError(
      `${this.label} has functions that expand to more than ${MOST_PARTS} nodes, values and attributes`,
    );
  }

  #newName(): string {
    return `\0 local ${this.#made++}`;
  }

  #copy(node: Node, place: Place, depth: number): Node {
    const attributes = new Map<string, Attribute>();
    for (const [name, written] of node.attributes) {
      const [value, origin] = resolve(written, place) ?? [];
      if (value !== undefined) attributes.set(name, isGraph(value) ? this.#graph(value, origin!, depth + 1) : value);
    }
    const [inputs, outputs] = [node.inputs, node.outputs].map((names) => names.map(place.rename));
    return { ...node, name: place.path ? place.path + (node.name || node.op) : node.name, inputs, outputs, attributes };
  }

  #graph({ inputs, outputs, nodes, constants }: Graph, outer: Place, depth: number): Graph {
    this.#spend(inputs.length + outputs.length + constants.size);
    // Its own names must not hide what the caller passed in.
    const own = [...inputs.map(({ name }) => name), ...constants.keys(), ...nodes.flatMap((node) => node.outputs)];
    const names = new Map(own.map((name) => [name, name && outer.calls.length > 0 ? this.#newName() : name]));
    const rename = (name: string) => names.get(name) ?? outer.rename(name);
    const redeclare = (declared: Declared) => ({ ...declared, name: rename(declared.name) });
    return {
      inputs: inputs.map(redeclare),
      outputs: outputs.map(redeclare),
      nodes: this.nodes(nodes, { ...outer, rename }, depth),
      constants: new Map([...constants].map(([name, value]) => [rename(name), value])),
    };
  }

  #call(called: LocalFunction, node: Node, caller: Place, depth: number, into: Node[]): void {
    const title = `the function ${show(called.op)}`;
    if (caller.calls.includes(called)) throw new FormatError(`${this.label} has ${title}, which calls itself`);
    if (node.inputs.length > called.inputs.length || node.outputs.length > called.outputs.length) {
      throw new FormatError(`${this.label} calls ${title} with more inputs or outputs than it has`);
    }
    this.#spend(called.inputs.length + called.defaults.size);
    const names = new Map(called.inputs.map((name, at) => [name, caller.rename(node.inputs[at] ?? '')])).set('', '');
    const rename = (name: string) => names.get(name) ?? names.set(name, this.#newName()).get(name)!;
    const path = `${caller.path}${node.name || node.op}/`;
    const place: Place = { rename, given: new Map(), calls: [...caller.calls, called], path };
    for (const [name, value] of called.defaults) place.given.set(name, [value, place]);
    for (const [name, value] of node.attributes) {
      const resolved = resolve(value, caller);
      if (resolved) place.given.set(name, resolved);
    }
    // An output that is an input, or an earlier output, already has a name.
    const aliases = node.outputs.map(caller.rename).flatMap((output, at): Node[] => {
      const known = names.get(called.outputs[at]);
      if (output && known === undefined) names.set(called.outputs[at], output);
      if (!output || known === undefined) return [];
      return [
        { domain: '', op: 'Identity', opset: 1, name: path, inputs: [known], outputs: [output], attributes: new Map() },
      ];
    });
    this.nodes(called.nodes, place, depth + 1, into);
    for (const alias of aliases) into.push(alias);
  }
}

/** Rewrites the model's graph in place. `label` starts the message of a FormatError. */
export function inlineFunctions(label: string, { graph, functions }: Decoded): void {
  if (functions.length === 0) return;
  const outermost: Place = { rename: (name) => name, given: new Map(), calls: [], path: '' };
  graph.nodes = new Inliner(label, functions).nodes(graph.nodes, outermost, 0);
}
