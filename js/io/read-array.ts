import {
  type DType,
  FourlaneError,
  OutOfMemoryError,
  type QuantizedFormat,
  type QuantizeFormat,
  QuantizedTensor,
  scope,
  Tensor,
} from '../index.js';
import { bytesOf } from '../support/bytes.js';
import { choice } from '../support/kinds.js';
import type { RowEncoder } from '../support/row-encoder.js';
import { countOf, show } from '../support/values.js';
import type { StoredArray } from './encodings.js';
import { CHUNK_BYTES } from './limits.js';
import type { ByteReader } from './reader.js';
import type { LoadOptions } from './types.js';

type Conversion = Pick<LoadOptions, 'dtype' | 'quantize'>;

/** Makes a tensor of what a file holds, so that a complaint is about the file, not about an argument. */
export function blameFile<T>(reader: ByteReader, name: string, construct: () => T): T {
  try {
    return construct();
  } catch (error) {
    if (!(error instanceof FourlaneError) || /^(OutOfMemory|Init|Format)Error$/.test(error.name)) throw error;
    throw reader.refusal(`tensor ${show(name)} is not valid: ${error.message}`, error);
  }
}

/** The values of some whole elements, or of some whole rows of blocks, as a tensor of the open scope. */
function decodePiece(reader: ByteReader, { name, shape, encoding, bigEndian }: StoredArray, piece: Uint8Array): Tensor {
  if (encoding.kind !== 'plain') {
    const format = encoding.dtype as QuantizedFormat;
    const columns = shape.at(-1)!;
    const rows = piece.length / QuantizedTensor.rowBytes(format, columns);
    return QuantizedTensor.fromByteArray(piece, { format, shape: [rows, columns] }).toDense();
  }
  const { dtype, size, decode } = encoding;
  const bytes = bigEndian || decode ? piece.slice() : piece;
  if (bigEndian) for (let at = 0; at < bytes.length; at += size) bytes.subarray(at, at + size).reverse();
  const values = decode ? decode(bytes) : Tensor.fromByteArray(bytes, { dtype });
  if (!values) throw reader.refusal(`tensor ${show(name)} holds a uint64 value that does not fit int64`);
  return values;
}

/** An even number, since a unit may end in the middle of a byte. */
const unitsInPiece = (unit: number) => 2 * Math.ceil(CHUNK_BYTES / 8 / unit);

/** The array's bytes, in pieces that are multiples of `unit` elements. */
async function* piecesOf(reader: ByteReader, array: StoredArray, unit: number): AsyncGenerator<Uint8Array> {
  const step = unitsInPiece(unit) * (array.nbytes / (countOf(array.shape) / unit));
  for (let left = array.nbytes; left > 0; left -= step) {
    yield reader.take(Math.min(left, step), `tensor ${show(array.name)}`);
  }
}

/** Passes each of those to `use`, in a scope. */
async function eachPiece(reader: ByteReader, array: StoredArray, unit: number, use: (piece: Uint8Array) => void) {
  for await (const piece of piecesOf(reader, array, unit)) {
    blameFile(reader, array.name, () => scope(() => void use(piece)));
  }
}

async function readDense(reader: ByteReader, array: StoredArray, dtype: DType): Promise<Tensor> {
  const { name, shape, encoding } = array;
  const tensor = blameFile(reader, name, () => Tensor.zeros(shape, { dtype }));
  try {
    let offset = 0;
    if (encoding.kind === 'plain' && encoding.dtype === dtype && !encoding.decode && !array.bigEndian) {
      for await (const piece of reader.pieces(array.nbytes, `tensor ${show(name)}`)) {
        tensor.withData((view) => bytesOf(view).set(piece, offset));
        offset += piece.length;
      }
    } else {
      await eachPiece(reader, array, encoding.kind === 'plain' ? 1 : shape.at(-1)!, (piece) => {
        const values = decodePiece(reader, array, piece).flatten();
        tensor.flatten().narrow(0, offset, values.size).assign(values);
        offset += values.size;
      });
    }
    return tensor;
  } catch (error) {
    tensor.delete();
    throw error;
  }
}

async function readQuantized(reader: ByteReader, array: StoredArray, format: QuantizedFormat) {
  const builder = blameFile(reader, array.name, () => QuantizedTensor.builder(array.shape, format));
  const columns = array.shape.at(-1)!;
  try {
    await eachPiece(reader, array, columns, (piece) => {
      if (array.encoding.dtype === format) builder.writeBlocks(piece);
      else builder.writeRows(decodePiece(reader, array, piece).reshape([-1, columns]).to('float32'));
    });
    return builder.finish();
  } finally {
    builder.delete();
  }
}

async function readEncoded(reader: ByteReader, array: StoredArray, encoder: RowEncoder) {
  const [rows, columns] = encoder.transposed ? [...array.shape].reverse() : array.shape;
  const builder = blameFile(reader, array.name, () => QuantizedTensor.builder([rows, columns], encoder.format));
  const write = (makeRows: () => Tensor) => {
    const encode = () => encoder.encode(makeRows().to('float32').toTypedArray('float32'));
    blameFile(reader, array.name, () => scope(() => void builder.writeBlocks(encode())));
    return encoder.pause();
  };
  let whole: Tensor | undefined;
  try {
    if (encoder.transposed) {
      whole = await readDense(reader, array, 'float32');
      for (let row = 0, step = unitsInPiece(columns); row < rows; row += step) {
        await write(() => whole!.narrow(1, row, Math.min(step, rows - row)).transpose(0, 1));
      }
    } else {
      for await (const piece of piecesOf(reader, array, columns)) await write(() => decodePiece(reader, array, piece));
    }
    return builder.finish();
  } finally {
    whole?.delete();
    builder.delete();
  }
}

/** A Fortran-order array is its transpose in C order. */
async function readColumnMajor(reader: ByteReader, array: StoredArray, dtype: DType, format?: QuantizeFormat) {
  const transposed = await readDense(reader, { ...array, shape: [...array.shape].reverse() }, dtype);
  try {
    const convert = () => {
      const view = transposed.permute([...array.shape.keys()].reverse());
      return format ? QuantizedTensor.fromDense(view.to('float32'), format) : view.contiguous();
    };
    return blameFile(reader, array.name, () => scope(convert));
  } finally {
    transposed.delete();
  }
}

/** Streams one array from the reader's position into a new tensor, converting it on the way. */
export async function readArray(reader: ByteReader, array: StoredArray, conversion: Conversion, encoder?: RowEncoder) {
  const { name, shape, encoding, nbytes } = array;
  const what = `tensor ${show(name)}`;
  if (encoding.kind === 'unsupported') throw reader.refusal(`${what} ${encoding.reason}`);
  await reader.confirm(nbytes, what);
  if (encoding.kind === 'quantized') {
    const rowBytes = blameFile(reader, name, () => QuantizedTensor.rowBytes(encoding.dtype, shape.at(-1)!));
    const needed = countOf([...shape.slice(0, -1), rowBytes]);
    if (needed !== nbytes) throw reader.refusal(`${what} has the wrong size: it takes ${needed} bytes, not ${nbytes}`);
  }
  if (encoding.kind === 'packed') {
    const bytes = await reader.take(nbytes, what);
    return blameFile(reader, name, () => Tensor.fromByteArray(bytes, { dtype: encoding.dtype, shape }));
  }

  const isFloat = encoding.kind === 'quantized' || encoding.dtype.includes('float');
  if (encoder && isFloat && !array.columnMajor) return readEncoded(reader, array, encoder);
  const format = (isFloat && shape.length === 2 && conversion.quantize?.(name, [...shape])) || undefined;
  if (format) choice('q8_0', 'q4_0', 'ternary').parse(format, 'load', `what quantize returns for ${show(name)}`);
  if (encoding.kind === 'quantized' && !conversion.dtype) return readQuantized(reader, array, format ?? encoding.dtype);
  const dtype = (isFloat && conversion.dtype) || (encoding.dtype as DType);
  if (array.columnMajor && shape.length > 1) return readColumnMajor(reader, array, dtype, format);
  return format ? readQuantized(reader, array, format) : readDense(reader, array, dtype);
}

/** Runs work that fills JavaScript arrays, whose allocation fails with a RangeError. */
export function withinMemory<T>(label: string, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    if ((cause as Error).name !== 'RangeError') throw cause;
    throw new OutOfMemoryError(`${label}: this does not fit in JavaScript's memory`, { cause });
  }
}
