// TensorProto and TypeProto.
import { show } from '../../support/values.js';
import type { Declared, Stored } from '../graph.js';
import { typeNamed } from '../types.js';
import type { Message } from './fields.js';

// prettier-ignore
const BITS = new Map(Object.entries({
  float64: 64, int64: 64, float32: 32, int32: 32, float16: 16, bfloat16: 16, int16: 16, int8: 8, uint8: 8, bool: 8,
  int4: 4, uint4: 4,
}));

/** No more fit into WebAssembly's memory. */
const MOST_ELEMENTS = 2 ** 33;

const TENSOR = {
  dims: 1,
  type: 2,
  floats: 4,
  int32s: 5,
  int64s: 7,
  name: 8,
  raw: 9,
  doubles: 10,
  external: 13,
  at: 14,
};

/** The values of a tensor that has no raw bytes. Narrow types take an int32 each, halves as their bits. */
function listedBytes(proto: Message, type: string): Uint8Array {
  if (type === 'float32' || type === 'float64')
    return proto.joined(type === 'float32' ? TENSOR.floats : TENSOR.doubles);
  const field = type === 'int64' ? TENSOR.int64s : TENSOR.int32s;
  const Words = { 64: BigInt64Array, 32: Int32Array, 16: Int16Array }[BITS.get(type)!] ?? Int8Array;
  const words = new Words(proto.countVarints(field));
  let place = 0;
  proto.eachVarint(field, (value) => (words[place++] = type === 'int64' ? value : Number(BigInt.asIntN(32, value))));
  return new Uint8Array(words.buffer);
}

export const nameOfTensor = (proto: Message): string => proto.text(TENSOR.name);

const faultOf = (proto: Message, fault: string) => new RangeError(`the tensor ${show(nameOfTensor(proto))} ${fault}`);

function externalPlace(proto: Message, needed: number) {
  const entries = new Map(proto.messages(TENSOR.external).map((entry) => [entry.text(1), entry.text(2)]));
  const countAt = (key: string) => {
    const text = entries.get(key) || '0';
    if (/^\d{1,15}$/.test(text)) return Number(text);
    throw faultOf(proto, `has the ${key} ${show(text)}`);
  };
  const file = entries.get('location');
  if (!file) throw faultOf(proto, 'is external, but names no file');
  // To onnxruntime a length of 0 is none.
  return { file, offset: countAt('offset'), length: countAt('length') || needed };
}

/** One of a type that is not supported has no bytes. */
export function decodeTensor(proto: Message): Stored {
  const type = typeNamed(proto.integer(TENSOR.type));
  const shape = proto.varints(TENSOR.dims).map(Number);
  const stored: Stored = { type, shape, bytes: new Uint8Array() };
  const bits = BITS.get(type);
  if (!bits) return stored;
  if (shape.some((size) => size < 0) || shape.reduce((span, size) => span * (size || 1), 1) > MOST_ELEMENTS) {
    throw faultOf(proto, `has the impossible shape ${show(shape)}`);
  }
  const needed = Math.ceil(shape.reduce((all, size) => all * size, bits) / 8);
  if (proto.integer(TENSOR.at) === 1) stored.external = externalPlace(proto, needed);
  else stored.bytes = proto.pieces(TENSOR.raw).at(-1) ?? listedBytes(proto, type);
  const { length } = stored.external ?? stored.bytes;
  if (length !== needed)
    throw faultOf(proto, `has ${length} bytes, but ${type} of shape ${show(shape)} needs ${needed}`);
  return stored;
}

const TYPE = { tensor: 1, sequence: 4, map: 5, sparse: 8, optional: 9 };

/** A ValueInfoProto. */
export function decodeDeclared(proto: Message): Declared {
  let type = proto.message(2);
  const unwrap = (field: number) => {
    const wrapper = type?.message(field);
    if (wrapper) type = wrapper.message(1);
    return wrapper !== undefined;
  };
  const [isOptional, isSequence] = [unwrap(TYPE.optional), unwrap(TYPE.sequence)];
  const tensor = type?.message(TYPE.tensor);
  const other = (['map', 'sparse', 'sequence', 'optional'] as const).find((kind) => type?.has(TYPE[kind]));
  const dims = tensor?.message(2)?.messages(1);
  return {
    name: proto.text(1),
    type: other ?? typeNamed(tensor?.integer(1) ?? 0),
    shape: dims?.map((dim) => (dim.has(1) && dim.integer(1) >= 0 ? dim.integer(1) : dim.text(2))),
    isSequence,
    isOptional,
  };
}
