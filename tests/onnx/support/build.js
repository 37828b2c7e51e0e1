// Writes small ONNX files, also faulty ones.
const { BinaryWriter, WireType } = require('@bufbuild/protobuf/wire');

// prettier-ignore
const TYPES = {
  float32: 1, uint8: 2, int8: 3, uint16: 4, int16: 5, int32: 6, int64: 7, string: 8, bool: 9, float16: 10, float64: 11,
};

/** From field numbers to values: a number is a varint, `{ float }` a float, and an array is repeated. */
function message(fields) {
  const writer = new BinaryWriter();
  for (const [key, values] of Object.entries(fields)) {
    for (const value of [values].flat().filter((each) => each !== undefined)) {
      if (['number', 'bigint'].includes(typeof value)) writer.tag(Number(key), WireType.Varint).int64(BigInt(value));
      else if (value.float !== undefined) writer.tag(Number(key), WireType.Bit32).float(value.float);
      else writer.tag(Number(key), WireType.LengthDelimited).bytes(Buffer.from(value));
    }
  }
  return writer.finish();
}

const bytesOf = (array) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength);

/** `data` is a typed array. `more` holds further fields by number. */
const tensor = (name, type, shape, data, more) =>
  message({ 1: shape, 2: TYPES[type], 8: name, 9: data && bytesOf(data), ...more });

function declare(name, type = 'float32', shape = undefined) {
  const dims = shape && message({ 1: shape.map((size) => message({ [typeof size === 'string' ? 2 : 1]: size })) });
  return message({ 1: name, 2: message({ 1: message({ 1: TYPES[type], 2: dims }) }) });
}

/** A value is a whole number, a list of them, a string, `{ float }`, `{ tensor }`, `{ graph }` or `{ refersTo }`. */
function attribute(name, value) {
  if (typeof value === 'number') return message({ 1: name, 3: value, 20: 2 });
  if (typeof value === 'string') return message({ 1: name, 4: value, 20: 3 });
  if (Array.isArray(value)) return message({ 1: name, 8: value, 20: 7 });
  if (value.refersTo) return message({ 1: name, 21: value.refersTo });
  if (value.tensor) return message({ 1: name, 5: value.tensor, 20: 4 });
  return value.graph ? message({ 1: name, 6: value.graph, 20: 5 }) : message({ 1: name, 2: value, 20: 1 });
}

function node(op, inputs, outputs, attributes = {}, domain = undefined) {
  return message({
    1: inputs,
    2: outputs,
    4: op,
    5: Object.entries(attributes).map((each) => attribute(...each)),
    7: domain,
  });
}

const graph = ({ nodes, inputs, outputs, constants }) => message({ 1: nodes, 5: constants, 11: inputs, 12: outputs });

function model(parts, { opsets = { '': 21 }, functions } = {}) {
  const imports = Object.entries(opsets).map(([domain, version]) => message({ 1: domain, 2: version }));
  return message({ 1: 10, 7: graph(parts), 8: imports, 25: functions });
}

module.exports = { declare, graph, message, model, node, tensor, TYPES };
