import { textOf, dataViewOf } from '../../support/bytes.js';
import { countOf, isCount, show } from '../../support/values.js';
import { type Collector, entryOf } from '../collector.js';
import type { StoredArray } from '../encodings.js';
import { LIMITS } from '../limits.js';
import type { ByteReader } from '../reader.js';
import { ggmlType } from './ggml-types.js';

const TYPE = { uint32: 4, string: 8, array: 9, uint64: 10 };
const DEFAULT_ALIGNMENT = 32;
/** The least that a key with its value, or a tensor's description, takes in the header. */
const MIN_RECORD_BYTES = 13;

const narrowed = (value: bigint) => (Number.isSafeInteger(Number(value)) ? Number(value) : value);

/** The fixed-size value types, by their number. */
const SCALARS: Record<number, [size: number, read: (view: DataView, at: number) => unknown] | undefined> = {
  0: [1, (view, at) => view.getUint8(at)],
  1: [1, (view, at) => view.getInt8(at)],
  2: [2, (view, at) => view.getUint16(at, true)],
  3: [2, (view, at) => view.getInt16(at, true)],
  4: [4, (view, at) => view.getUint32(at, true)],
  5: [4, (view, at) => view.getInt32(at, true)],
  6: [4, (view, at) => view.getFloat32(at, true)],
  7: [1, (view, at) => view.getUint8(at) !== 0],
  10: [8, (view, at) => narrowed(view.getBigUint64(at, true))],
  11: [8, (view, at) => narrowed(view.getBigInt64(at, true))],
  12: [8, (view, at) => view.getFloat64(at, true)],
};

/** Reads the values of a header within the limits. */
class HeaderReader {
  private valueCount = 0;

  constructor(private readonly reader: ByteReader) {}

  async uint32(): Promise<number> {
    return dataViewOf(await this.take(4)).getUint32(0, true);
  }

  /** Beyond 2^53 it is rounded, and fails whatever check follows. */
  async uint64(): Promise<number> {
    const view = dataViewOf(await this.take(8));
    return view.getUint32(0, true) + view.getUint32(4, true) * 2 ** 32;
  }

  async string(): Promise<string> {
    return textOf(await this.take(await this.uint64()));
  }

  async values(type: number, count: number, depth = 0): Promise<unknown[]> {
    if (depth > LIMITS.nesting) throw this.excess(`${LIMITS.nesting} levels of nesting`);
    if ((this.valueCount += count) > LIMITS.headerValues) throw this.excess(`${LIMITS.headerValues} values`);
    const scalar = SCALARS[type];
    if (scalar) {
      const [size, read] = scalar;
      const view = dataViewOf(await this.take(size * count));
      return Array.from({ length: count }, (_, index) => read(view, index * size));
    }
    if (type !== TYPE.string && type !== TYPE.array)
      throw this.reader.refusal(`the header has a value of unknown type ${type}`);
    this.reader.require(8 * count, 'the header');
    const values = [];
    while (values.length < count) {
      if (type === TYPE.string) values.push(await this.string());
      else values.push(await this.values(await this.uint32(), await this.uint64(), depth + 1));
    }
    return values;
  }

  async recordCount(what: string): Promise<number> {
    const count = await this.uint64();
    if (count > LIMITS.tensors) throw this.excess(`${LIMITS.tensors} ${what}`);
    this.reader.require(count * MIN_RECORD_BYTES, `a header with ${count} ${what}`);
    return count;
  }

  private take(count: number): Promise<Uint8Array> {
    if (this.reader.position + count > LIMITS.headerBytes) throw this.excess(`${LIMITS.headerBytes} bytes`);
    return this.reader.take(count, 'the header');
  }

  private excess(limit: string): Error {
    return this.reader.refusal(`the header exceeds the limit of ${limit}`);
  }
}

async function readDescription(reader: ByteReader, header: HeaderReader): Promise<StoredArray & { offset: number }> {
  const name = await header.string();
  const refusal = (reason: string) => reader.refusal(`tensor ${show(name)} ${reason}`);
  const rank = await header.uint32();
  if (rank > 8) throw refusal(`claims ${rank} dimensions`);
  const shape = (await header.values(TYPE.uint64, rank)).reverse();
  if (!shape.every(isCount)) throw refusal(`has an invalid shape: ${show(shape)}`);
  const id = await header.uint32();
  const type = ggmlType(id);
  if (!type) throw refusal(`has the unknown type ${id}`);
  if ((shape.at(-1) ?? 1) % type.weights !== 0) {
    throw refusal(`has shape ${show(shape)}, whose rows do not divide into blocks of ${type.weights}`);
  }
  const nbytes = (countOf(shape) / type.weights) * type.bytes;
  return { name, shape, encoding: type.encoding, storedType: type.name, nbytes, offset: await header.uint64() };
}

export async function readGguf(reader: ByteReader, collector: Collector): Promise<void> {
  const header = new HeaderReader(reader);
  await reader.take(4, 'the signature');
  const version = await header.uint32();
  if (version > 0 && version % 2 ** 24 === 0) throw reader.refusal('big-endian GGUF is not supported');
  if (version !== 2 && version !== 3) throw reader.refusal(`GGUF version ${version} is not supported, only 2 and 3`);
  const tensorCount = await header.recordCount('tensors');
  const keyCount = await header.recordCount('metadata keys');

  for (let index = 0; index < keyCount; index++) {
    const key = await header.string();
    if (key in collector.metadata) throw reader.refusal(`it holds the metadata key ${show(key)} twice`);
    [collector.metadata[key]] = await header.values(await header.uint32(), 1);
  }
  const alignment = collector.metadata['general.alignment'] ?? DEFAULT_ALIGNMENT;
  if (!isCount(alignment) || alignment === 0) throw reader.refusal(`general.alignment is invalid: ${show(alignment)}`);
  const arrays = [];
  while (arrays.length < tensorCount) {
    arrays.push(await readDescription(reader, header));
    collector.declare(reader, entryOf(arrays.at(-1)!));
  }

  const start = Math.ceil(reader.position / alignment) * alignment;
  let end = reader.position;
  for (const { name, offset, nbytes } of arrays.sort((a, b) => a.offset - b.offset || a.nbytes - b.nbytes)) {
    if (offset % alignment !== 0 || start + offset < end) {
      throw reader.refusal(`tensor ${show(name)} has offset ${offset}, which is misaligned or overlaps another tensor`);
    }
    end = start + offset + nbytes;
  }
  reader.require(end - reader.position, 'its data');
  for (const array of arrays.filter(({ name }) => collector.wants(name))) {
    await reader.skipTo(start + array.offset);
    await collector.read(reader, array);
  }
  if (collector.loads && reader.remaining === undefined) await reader.skipTo(end);
}
