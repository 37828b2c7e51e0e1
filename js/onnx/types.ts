// ONNX's codes for types. Attributes hold them too, so operators and passes need them as the file format does.
import type { DType } from '../index.js';

// prettier-ignore
const TYPES = [
  '', 'float32', 'uint8', 'int8', 'uint16', 'int16', 'int32', 'int64', 'string', 'bool', 'float16', 'float64', 'uint32',
  'uint64', 'complex64', 'complex128', 'bfloat16', 'float8e4m3fn', 'float8e4m3fnuz', 'float8e5m2', 'float8e5m2fnuz',
  'uint4', 'int4', 'float4e2m1', 'float8e8m0', 'uint2', 'int2',
];

/** The name of a `TensorProto.DataType`. */
export const typeNamed = (code: number): string => TYPES[code] ?? `type ${code}`;

const DTYPES = 'float32 float64 float16 bfloat16 int8 uint8 int16 int32 int64 bool int4 uint4'.split(' ');

export const isDType = (type: string): type is DType => DTYPES.includes(type);
