// A model as plain data. Nothing here knows the file format.

/** A tensor as a file holds it. */
export interface Stored {
  /** A DType, or the name of a type that is not supported. */
  type: string;
  shape: readonly number[];
  /** Little-endian. */
  bytes: Uint8Array;
  /** Where the bytes lie instead, until they have been fetched. */
  external?: { file: string; offset: number; length: number };
}

/** Only passes make functions. */
export type Attribute =
  number | string | number[] | string[] | Stored | Graph | Reference | ((...args: never[]) => unknown);

/** Inside a function: the caller's attribute of this name. */
export interface Reference {
  refersTo: string;
}

export interface Node {
  /** '' for the default domain. */
  domain: string;
  op: string;
  /** The version of its domain that it is written for. */
  opset: number;
  name: string;
  /** An empty name stands for one that is left out. */
  inputs: string[];
  outputs: string[];
  attributes: Map<string, Attribute>;
}

/** What a graph says of an input or an output. */
export interface Declared {
  name: string;
  /** As `Stored`'s; for a sequence, that of its tensors. Empty if it is not given. */
  type: string;
  /** A size that may vary has a name, which may be empty. Undefined if even the rank is open. */
  shape?: (number | string)[];
  isSequence: boolean;
  isOptional: boolean;
}

export interface Graph {
  inputs: Declared[];
  outputs: Declared[];
  /** Each comes after those whose outputs it reads. */
  nodes: Node[];
  constants: Map<string, Stored>;
}

export const isGraph = (value: unknown): value is Graph => typeof value === 'object' && 'nodes' in value!;
export const isStored = (value: unknown): value is Stored => typeof value === 'object' && 'bytes' in value!;

export const bodiesOf = (node: Node): Graph[] => [...node.attributes.values()].filter(isGraph);

/** `graph` and all the graphs inside its nodes. */
export const withBodies = (graph: Graph): Graph[] => [graph, ...graph.nodes.flatMap(bodiesOf).flatMap(withBodies)];

/** The names that `graph` takes from the graphs around it. */
export function capturesOf(graph: Graph): string[] {
  const own = new Set(['', ...graph.inputs.map(({ name }) => name), ...graph.constants.keys()]);
  for (const node of graph.nodes) for (const name of node.outputs) own.add(name);
  const used = [...graph.nodes.flatMap(readsOf), ...graph.outputs.map(({ name }) => name)];
  return [...new Set(used.filter((name) => !own.has(name)))];
}

/** All that a node reads: its inputs, and what its bodies capture. */
export const readsOf = (node: Node): string[] => [
  ...node.inputs.filter(Boolean),
  ...bodiesOf(node).flatMap(capturesOf),
];

/** The name of a node's operator, behind its domain if it has one. */
export const titleOf = ({ domain, op }: Node): string => (domain ? `${domain}.${op}` : op);
