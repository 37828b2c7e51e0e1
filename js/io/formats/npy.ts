import { ArgumentError, DTypeError, Tensor } from '../../index.js';
import { joinBytes, textOf, utf8, dataViewOf } from '../../support/bytes.js';
import { countOf, isCount, show } from '../../support/values.js';
import { type Collector, entryOf } from '../collector.js';
import { type ElementName, elementOf, ELEMENTS, type Encoding, type StoredArray } from '../encodings.js';
import { LIMITS } from '../limits.js';
import type { ByteReader } from '../reader.js';
import type { AnyTensor } from '../types.js';

const MAGIC = [0x93, ...utf8('NUMPY')];

/** NumPy's type codes, without their byte order. */
const CODES = new Map<string, ElementName>(
  Object.entries({
    b1: 'BOOL',
    i1: 'I8',
    i2: 'I16',
    i4: 'I32',
    i8: 'I64',
    u1: 'U8',
    u2: 'U16',
    u4: 'U32',
    u8: 'U64',
    f2: 'F16',
    f4: 'F32',
    f8: 'F64',
  } as const),
);

/** The kinds that do not load, by the first character of their code, each with the way out. */
const REFUSED: Record<string, [kind: string, advice: string]> = {
  O: ['object', 'it is a pickle, which can run code; save regular numeric arrays instead'],
  S: ['string', 'save numbers instead'],
  U: ['string', 'save numbers instead'],
  c: ['complex', 'save its real and imaginary parts instead'],
  '[': ['record', 'save each field as an array of its own'],
  V: ['record', 'if it holds bfloat16, save it as safetensors'],
  M: ['datetime', "save its .astype('int64') instead"],
  m: ['timedelta', "save its .astype('int64') instead"],
};

function encodingOf(code: string): Encoding {
  const element = CODES.get(code);
  if (element) return ELEMENTS[element];
  const [dtype, advice] = REFUSED[code[0]] ?? [code, 'cast it to float64 or int64 first'];
  return { kind: 'unsupported', dtype, reason: `is an unsupported ${dtype} array: ${advice}` };
}

export const startsLikeNpy = async (reader: ByteReader): Promise<boolean> =>
  String(await reader.peek(MAGIC.length)) === String(MAGIC);

/** The header is a Python dictionary with three known keys, so patterns do the work of a parser. */
export async function readNpyHeader(reader: ByteReader, name: string): Promise<StoredArray> {
  const [version] = (await reader.take(MAGIC.length + 2, 'the header')).subarray(MAGIC.length);
  if (version < 1 || version > 3) throw reader.refusal(`npy version ${version} is not supported, only 1 to 3`);
  const lengthField = dataViewOf(await reader.take(version === 1 ? 2 : 4, 'the header'));
  const length = version === 1 ? lengthField.getUint16(0, true) : lengthField.getUint32(0, true);
  if (length > LIMITS.headerBytes) {
    throw reader.refusal(`its header claims ${length} bytes, which exceeds the limit of ${LIMITS.headerBytes}`);
  }
  const header = textOf(await reader.take(length, 'the header')).trim();

  const type = /['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([^'"]{1,40})['"]|\[)/.exec(header);
  const order = /['"]fortran_order['"]\s*:\s*(True|False)/.exec(header);
  const lengths = /['"]shape['"]\s*:\s*\(([^)]{0,1000})\)/.exec(header)?.[1].split(',');
  if (lengths?.at(-1)!.trim() === '') lengths.pop();
  // Python 2 wrote its long integers as 3L.
  const shape = lengths?.map((text) => Number(/^(\d+)L?$/.exec(text.trim())?.[1]));
  if (!type || !order || !shape?.every(isCount) || !header.startsWith('{') || !header.endsWith('}')) {
    throw reader.refusal(`the npy header is damaged: it needs descr, fortran_order and shape, and is ${show(header)}`);
  }
  const encoding = encodingOf(type[2] ?? '[');
  const nbytes = encoding.kind === 'plain' ? countOf(shape) * encoding.size : (reader.remaining ?? 0);
  reader.require(nbytes, `an array of shape ${show(shape)}`);
  const storedType = type[2] ? `${type[1]}${type[2]}` : 'record';
  return { name, shape, encoding, storedType, nbytes, bigEndian: type[1] === '>', columnMajor: order[1] === 'True' };
}

export async function readNpy(reader: ByteReader, collector: Collector): Promise<void> {
  const array = await readNpyHeader(reader, 'array');
  collector.declare(reader, entryOf(array));
  if (collector.wants(array.name)) await collector.read(reader, array);
}

export function npyHeader(type: string, shape: readonly number[]): Uint8Array {
  const tuple = `(${shape.join(', ')}${shape.length === 1 ? ',' : ''})`;
  const fields = `{'descr': '${type}', 'fortran_order': False, 'shape': ${tuple}, }`;
  // NumPy starts the data at a multiple of 64; 10 bytes precede the text, and a newline ends it.
  const text = utf8(`${fields}${' '.repeat(-(fields.length + 11) & 63)}\n`);
  return joinBytes([Uint8Array.of(...MAGIC, 1, 0, text.length & 0xff, text.length >> 8), text]);
}

export function npyParts(op: string, name: string, tensor: AnyTensor): Uint8Array[] {
  if (!(tensor instanceof Tensor)) {
    throw new ArgumentError(`${op}: ${show(name)} is not dense; use safetensors, or write its toDense()`);
  }
  const code = [...CODES.keys()].find((key) => CODES.get(key) === elementOf(tensor.dtype));
  if (!code)
    throw new DTypeError(`${op}: NumPy has no ${tensor.dtype}; use safetensors, or cast ${show(name)} with to()`);
  return [npyHeader(`${code.endsWith('1') ? '|' : '<'}${code}`, tensor.shape), tensor.toByteArray()];
}

export function writeNpy(op: string, tensors: Map<string, AnyTensor>): Uint8Array[] {
  if (tensors.size !== 1) throw new ArgumentError(`${op}: npy holds one tensor, not ${tensors.size}; use npz`);
  const [[name, tensor]] = tensors;
  return npyParts(op, name, tensor);
}
