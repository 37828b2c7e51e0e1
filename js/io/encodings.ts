import { type DType, type QuantizedFormat, Tensor } from '../index.js';

/** Elements of one size, one after another. */
export interface PlainEncoding {
  kind: 'plain';
  /** What it loads as. */
  dtype: DType;
  /** In bytes. Half a byte, for F4. */
  size: number;
  /** Where the bytes are not yet those of `dtype`: their values, or nothing if one does not fit. They are aligned. */
  decode?: (bytes: Uint8Array) => Tensor | undefined;
}

/** How the bytes of a stored array give its values. */
export type Encoding =
  | PlainEncoding
  | { kind: 'packed'; dtype: DType }
  | { kind: 'quantized'; dtype: QuantizedFormat }
  | { kind: 'unsupported'; dtype: string; reason: string };

/** An array as a header declares it. */
export interface StoredArray {
  name: string;
  shape: readonly number[];
  encoding: Encoding;
  /** As the file names it. */
  storedType: string;
  nbytes: number;
  bigEndian?: boolean;
  columnMajor?: boolean;
}

const plain = (dtype: DType, size: number, decode?: PlainEncoding['decode']): PlainEncoding => ({
  kind: 'plain',
  dtype,
  size,
  decode,
});

/** An 8-bit float. `special` gives the value of the codes that are no ordinary number. */
function float8(fractionBits: number, bias: number, special: (code: number) => number | undefined): PlainEncoding {
  const values = Float32Array.from({ length: 256 }, (_, code) => {
    const exponent = (code & 0x7f) >> fractionBits;
    const fraction = (code % 2 ** fractionBits) / 2 ** fractionBits;
    const magnitude = special(code) ?? (exponent === 0 ? 2 * fraction : 1 + fraction) * 2 ** (exponent - bias);
    return code & 0x80 ? -magnitude : magnitude;
  });
  return plain('float16', 1, (bytes) => Tensor.from(new Float32Array(bytes).map((code) => values[code])));
}

/** A bare exponent. Its range is beyond float16's. */
const decodeE8M0 = (bytes: Uint8Array) =>
  Tensor.from(new Float32Array(bytes).map((code) => (code === 0xff ? NaN : 2 ** (code - 127))));

const E2M1 = [0, 0.5, 1, 1.5, 2, 3, 4, 6];

/** Two to a byte, the first in the low bits, as PyTorch packs them. */
function decodeE2M1(bytes: Uint8Array): Tensor {
  const values = new Float32Array(2 * bytes.length).map((_, at) => {
    const code = bytes[at >> 1] >> (4 * (at & 1));
    return code & 8 ? -E2M1[code & 7] : E2M1[code & 7];
  });
  return Tensor.from(values);
}

const nanForMinusZero = (code: number) => (code === 0x80 ? NaN : undefined);

function decodeUint64(bytes: Uint8Array): Tensor | undefined {
  for (let high = 7; high < bytes.length; high += 8) if (bytes[high] >= 0x80) return undefined;
  return Tensor.fromByteArray(bytes, { dtype: 'int64' });
}

/** The element types of all formats, under their safetensors names. Types that fourlane lacks widen without loss. */
export const ELEMENTS = {
  F64: plain('float64', 8),
  F32: plain('float32', 4),
  F16: plain('float16', 2),
  BF16: plain('bfloat16', 2),
  I64: plain('int64', 8),
  I32: plain('int32', 4),
  I16: plain('int16', 2),
  I8: plain('int8', 1),
  U8: plain('uint8', 1),
  // Not copied straight in, so that any nonzero byte becomes 1.
  BOOL: plain('bool', 1, (bytes) => Tensor.fromByteArray(bytes, { dtype: 'bool' })),
  U16: plain('int32', 2, (bytes) => Tensor.from(new Uint16Array(bytes.buffer))),
  U32: plain('int64', 4, (bytes) => Tensor.from(new Uint32Array(bytes.buffer))),
  U64: plain('int64', 8, decodeUint64),
  F8_E4M3: float8(3, 7, (code) => ((code & 0x7f) === 0x7f ? NaN : undefined)),
  F8_E5M2: float8(2, 15, (code) => ((code & 0x7f) < 0x7c ? undefined : code & 3 ? NaN : Infinity)),
  F8_E4M3FNUZ: float8(3, 8, nanForMinusZero),
  F8_E5M2FNUZ: float8(2, 16, nanForMinusZero),
  F8_E8M0: plain('float32', 1, decodeE8M0),
  F4: plain('float16', 0.5, decodeE2M1),
} as const;

export type ElementName = keyof typeof ELEMENTS;

/** The element type that stores a dtype as it is: the table's first that loads as it. Packed dtypes have none. */
export const elementOf = (dtype: DType): ElementName | undefined =>
  (Object.keys(ELEMENTS) as ElementName[]).find((name) => ELEMENTS[name].dtype === dtype);
