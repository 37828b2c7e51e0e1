// TensorProto and TypeProto.
import type { Declared, Stored } from '../graph.js';
import type { Message } from './fields.js';

// prettier-ignore
const TYPES = [
  '', 'float32', 'uint8', 'int8', 'uint16', 'int16', 'int32', 'int64', 'string', 'bool', 'float16', 'float64', 'uint32',
  'uint64', 'complex64', 'complex128', 'bfloat16', 'float8e4m3fn', 'float8e4m3fnuz', 'float8e5m2', 'float8e5m2fnuz',
  'uint4', 'int4', 'float4e2m1', 'float8e8m0', 'uint2', 'int2',
];

/** The name of a `TensorProto.DataType`. */
export const typeNamed = (code: number): string => TYPES[code] ?? `type ${code}`;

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
  if (type === 'int64') return new Uint8Array(BigInt64Array.from(proto.varints(TENSOR.int64s)).buffer);
  const Words = type === 'int32' ? Int32Array : type.endsWith('16') ? Int16Array : Int8Array;
  return new Uint8Array(new Words(proto.varints(TENSOR.int32s).map(Number)).buffer);
}

function externalPlace(proto: Message): Stored['external'] {
  const entries = new Map(proto.messages(TENSOR.external).map((entry) => [entry.text(1), entry.text(2)]));
  const length = entries.get('length');
  return {
    file: entries.get('location') ?? '',
    offset: Number(entries.get('offset') ?? 0),
    length: length === undefined ? undefined : Number(length),
  };
}

export const nameOfTensor = (proto: Message): string => proto.text(TENSOR.name);

export function decodeTensor(proto: Message): Stored {
  const type = typeNamed(proto.integer(TENSOR.type));
  return {
    type,
    shape: proto.varints(TENSOR.dims).map(Number),
    bytes: proto.has(TENSOR.raw) ? proto.pieces(TENSOR.raw).at(-1)! : listedBytes(proto, type),
    external: proto.integer(TENSOR.at) === 1 ? externalPlace(proto) : undefined,
  };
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
