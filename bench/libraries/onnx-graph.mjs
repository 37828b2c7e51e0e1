// Writes ONNX models, with the few fields of onnx.proto that the benchmark needs.
import { loadScript } from '../page/script.mjs';

const SCHEMA = `syntax = "proto2";
message Model { optional int64 version = 1; optional Graph graph = 7; repeated Opset opsets = 8; }
message Opset { optional string domain = 1; optional int64 version = 2; }
message Graph {
  repeated Node nodes = 1; optional string name = 2; repeated Tensor constants = 5;
  repeated Value inputs = 11; repeated Value outputs = 12;
}
message Node {
  repeated string inputs = 1; repeated string outputs = 2; optional string op = 4;
  repeated Attribute attributes = 5; optional string domain = 7;
}
message Attribute {
  optional string name = 1; optional float real = 2; optional int64 integer = 3; repeated int64 integers = 8;
  optional int32 type = 20;
}
message Tensor { repeated int64 shape = 1; optional int32 type = 2; optional string name = 8; optional bytes data = 9; }
message Value { optional string name = 1; optional Type type = 2; }
message Type { optional TensorType tensor = 1; }
message TensorType { optional int32 element = 1; }`;

const ELEMENT_TYPES = {
  Float32Array: 1,
  Uint8Array: 2,
  Int8Array: 3,
  Int32Array: 6,
  BigInt64Array: 7,
  Float64Array: 11,
};
const OPSETS = [
  { domain: '', version: 20 },
  { domain: 'com.microsoft', version: 1 },
];

await loadScript('protobufjs/dist/protobuf.min.js');
const Model = globalThis.protobuf.parse(SCHEMA).root.lookupType('Model');

function attribute([name, value]) {
  if (Array.isArray(value)) return { name, type: 7, integers: value };
  return Number.isInteger(value) ? { name, type: 2, integer: value } : { name, type: 1, real: value };
}

const valueOf = (name, element) => ({ name, type: { tensor: { element } } });

export class Graph {
  #nodes = [];
  #constants = [];
  #inputs = [];
  #outputs = [];

  constant(name, { shape, data }) {
    const type = ELEMENT_TYPES[data.constructor.name];
    this.#constants.push({ name, shape, type, data: new Uint8Array(data.buffer) });
  }

  input(name) {
    this.#inputs.push(valueOf(name, ELEMENT_TYPES.Float32Array));
  }

  output(name, ArrayType = Float32Array) {
    this.#outputs.push(valueOf(name, ELEMENT_TYPES[ArrayType.name]));
    return name;
  }

  /** Adds a node and returns its output's name. An op of the runtime's own is written 'com.microsoft:Name'. */
  node = (qualifiedOp, inputs, attributes = {}) => {
    const [op, domain = ''] = qualifiedOp.split(':').reverse();
    const output = `value${this.#nodes.length}`;
    this.#nodes.push({ op, domain, inputs, outputs: [output], attributes: Object.entries(attributes).map(attribute) });
    return output;
  };

  encode() {
    const [nodes, constants, inputs, outputs] = [this.#nodes, this.#constants, this.#inputs, this.#outputs];
    const graph = { name: 'case', nodes, constants, inputs, outputs };
    return Model.encode({ version: 9, opsets: OPSETS, graph }).finish();
  }
}
