// From the bytes of a ModelProto to a graph. The field numbers are those of onnx.proto.
import { FormatError } from '../../index.js';
import { messageOf } from '../../support/values.js';
import type { Attribute, Graph, Node, Stored } from '../graph.js';
import { Message } from './fields.js';
import { decodeDeclared, decodeTensor, nameOfTensor } from './tensors.js';

/** A function that the model defines for itself. */
export interface LocalFunction {
  domain: string;
  op: string;
  overload: string;
  inputs: string[];
  outputs: string[];
  defaults: Map<string, Attribute>;
  nodes: Node[];
}

export interface Decoded {
  graph: Graph;
  functions: LocalFunction[];
  /** The tensors whose bytes lie in other files, wherever in the model they stand. */
  external: Stored[];
  /** The inputs that have a default value. In `graph` they are constants. */
  defaulted: string[];
}

/** How deep graphs may lie in one another. */
const MOST_NESTING = 32;

const MODEL = { graph: 7, opsets: 8, functions: 25 };
const GRAPH = { nodes: 1, constants: 5, inputs: 11, outputs: 12, sparseConstants: 15 };
const NODE = { inputs: 1, outputs: 2, name: 3, op: 4, attributes: 5, domain: 7, overload: 8 };
const FUNCTION = { op: 1, inputs: 4, outputs: 5, nodes: 7, opsets: 9, domain: 10, defaults: 11, overload: 13 };
const ATTRIBUTE = { name: 1, type: 20, reference: 21 };

/** Where a node stands. */
interface Place {
  opsets: Map<string, number>;
  depth: number;
  external: Stored[];
}

function tensorAt(place: Place, proto: Message): Stored {
  const stored = decodeTensor(proto);
  if (stored.external) place.external.push(stored);
  return stored;
}

const domainNamed = (name: string) => (name === 'ai.onnx' ? '' : name);
const opsetsOf = (protos: Message[]) => new Map(protos.map((set) => [domainNamed(set.text(1)), set.integer(2)]));
const unsupported = (type: string): Stored => ({ type, shape: [], bytes: new Uint8Array() });
const EMPTY = /* @__PURE__ */ new Message(new Uint8Array());

/** By `AttributeProto.AttributeType`: the field that holds the value, and how to read it. */
const ATTRIBUTE_TYPES: Record<number, [number, (proto: Message, field: number, place: Place) => Attribute]> = {
  1: [2, (proto, field) => proto.floats(field).at(-1) ?? 0],
  2: [3, (proto, field) => proto.integer(field)],
  3: [4, (proto, field) => proto.text(field)],
  4: [5, (proto, field, place) => tensorAt(place, proto.message(field) ?? EMPTY)],
  5: [6, (proto, field, place) => decodeGraph(proto.message(field) ?? EMPTY, { ...place, depth: place.depth + 1 })],
  6: [7, (proto, field) => proto.floats(field)],
  7: [8, (proto, field) => proto.varints(field).map(Number)],
  8: [9, (proto, field) => proto.texts(field)],
  11: [22, () => unsupported('sparse')],
  // Only Optional has a type as an attribute, and its value does not depend on it.
  13: [14, () => 'a type'],
};

function decodeAttribute(proto: Message, place: Place): Attribute {
  if (proto.text(ATTRIBUTE.reference)) return { refersTo: proto.text(ATTRIBUTE.reference) };
  // The oldest files do not name the type.
  const row = proto.has(ATTRIBUTE.type)
    ? ATTRIBUTE_TYPES[proto.integer(ATTRIBUTE.type)]
    : Object.values(ATTRIBUTE_TYPES).find(([field]) => proto.has(field));
  return row ? row[1](proto, row[0], place) : unsupported('list of tensors, graphs or types');
}

const attributesOf = (protos: Message[], place: Place) =>
  new Map(protos.map((proto) => [proto.text(ATTRIBUTE.name), decodeAttribute(proto, place)]));

/** A Constant's `value_int` or `value_ints` as a `value`, since a number would round what lies beyond 2^53. */
function wholeConstant(protos: Message[]): Map<string, Attribute> | undefined {
  const [proto] = protos;
  if (protos.length !== 1 || proto.text(ATTRIBUTE.reference)) return undefined;
  const name = proto.text(ATTRIBUTE.name);
  const type = proto.integer(ATTRIBUTE.type);
  const isOne = name === 'value_int' && type === 2;
  if (!isOne && !(name === 'value_ints' && type === 7)) return undefined;
  const listed = proto.varints(ATTRIBUTE_TYPES[type][0]);
  const words = BigInt64Array.from(isOne ? [listed.at(-1) ?? 0n] : listed);
  const shape = isOne ? [] : [words.length];
  return new Map([['value', { type: 'int64', shape, bytes: new Uint8Array(words.buffer) }]]);
}

function decodeNode(proto: Message, place: Place): Node {
  const domain = domainNamed(proto.text(NODE.domain));
  const attributes = proto.messages(NODE.attributes);
  const isConstant = domain === '' && proto.text(NODE.op) === 'Constant';
  return {
    domain,
    op: [proto.text(NODE.op), proto.text(NODE.overload)].filter(Boolean).join(':'),
    opset: place.opsets.get(domain) ?? 0,
    name: proto.text(NODE.name),
    inputs: proto.texts(NODE.inputs),
    outputs: proto.texts(NODE.outputs),
    attributes: (isConstant ? wholeConstant(attributes) : undefined) ?? attributesOf(attributes, place),
  };
}

function decodeGraph(proto: Message, place: Place): Graph {
  if (place.depth > MOST_NESTING) throw new RangeError(`its graphs nest more than ${MOST_NESTING} deep`);
  const constants = new Map(proto.messages(GRAPH.constants).map((each) => [nameOfTensor(each), tensorAt(place, each)]));
  for (const sparse of proto.messages(GRAPH.sparseConstants)) {
    constants.set(nameOfTensor(sparse.message(1) ?? EMPTY), unsupported('sparse'));
  }
  return {
    // Older files list every weight as an input too.
    inputs: proto
      .messages(GRAPH.inputs)
      .map(decodeDeclared)
      .filter(({ name }) => !constants.has(name)),
    outputs: proto.messages(GRAPH.outputs).map(decodeDeclared),
    nodes: proto.messages(GRAPH.nodes).map((node) => decodeNode(node, place)),
    constants,
  };
}

function decodeFunction(proto: Message, external: Stored[]): LocalFunction {
  const place = { opsets: opsetsOf(proto.messages(FUNCTION.opsets)), depth: 0, external };
  return {
    domain: domainNamed(proto.text(FUNCTION.domain)),
    op: proto.text(FUNCTION.op),
    overload: proto.text(FUNCTION.overload),
    inputs: proto.texts(FUNCTION.inputs),
    outputs: proto.texts(FUNCTION.outputs),
    defaults: attributesOf(proto.messages(FUNCTION.defaults), place),
    nodes: proto.messages(FUNCTION.nodes).map((node) => decodeNode(node, place)),
  };
}

/** `label` starts the message of a FormatError. The tensors' bytes are views of `bytes`. */
export function decodeModel(label: string, bytes: Uint8Array): Decoded {
  try {
    const model = new Message(bytes);
    const graph = model.message(MODEL.graph);
    if (!graph) throw new RangeError('it has no graph');
    if (!model.has(MODEL.opsets)) throw new RangeError('it names no opset');
    const external: Stored[] = [];
    const main = decodeGraph(graph, { opsets: opsetsOf(model.messages(MODEL.opsets)), depth: 0, external });
    const inputs = graph.messages(GRAPH.inputs).map((input) => input.text(1));
    return {
      graph: main,
      functions: model.messages(MODEL.functions).map((proto) => decodeFunction(proto, external)),
      external,
      defaulted: inputs.filter((name) => main.constants.has(name)),
    };
  } catch (cause) {
    throw new FormatError(`${label} is cut short, damaged or not ONNX: ${messageOf(cause)}`, { cause });
  }
}
