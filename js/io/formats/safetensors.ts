import { ArgumentError } from '../../index.js';
import { utf8, dataViewOf } from '../../support/bytes.js';
import { countOf, isArrayOf, isCount, isRecord, isString, show } from '../../support/values.js';
import { type Collector, entryOf } from '../collector.js';
import { type ElementName, ELEMENTS, type Encoding, type StoredArray } from '../encodings.js';
import { LIMITS } from '../limits.js';
import type { ByteReader } from '../reader.js';
import type { AnyTensor } from '../types.js';
import { applyLayout, flatten, LAYOUT_KEY } from './extended-layout.js';
import { parseJsonObject } from './json.js';

const METADATA_KEY = '__metadata__';

/** An array, and where its bytes start after the header. */
type Placed = StoredArray & { offset: number };

async function readHeader(reader: ByteReader): Promise<Record<string, unknown>> {
  const length = dataViewOf(await reader.take(8, 'the header')).getBigUint64(0, true);
  if (length > LIMITS.headerBytes) {
    throw reader.refusal(`its header claims ${length} bytes, which exceeds the limit of ${LIMITS.headerBytes}`);
  }
  return parseJsonObject(reader, await reader.take(Number(length), 'the header'), 'the header');
}

function parseArray(reader: ByteReader, name: string, fields: unknown): Placed {
  const refusal = (reason: string) => reader.refusal(`tensor ${show(name)} ${reason}`);
  const { dtype, shape, data_offsets: range } = isRecord(fields) ? fields : ({} as Record<string, unknown>);
  if (!isString(dtype)) throw refusal(`has an invalid dtype: ${show(dtype)}`);
  if (!isArrayOf(shape, isCount)) throw refusal(`has an invalid shape: ${show(shape)}`);
  if (!isArrayOf(range, isCount) || range.length !== 2 || range[0] > range[1]) {
    throw refusal(`has invalid data_offsets: ${show(range)}`);
  }
  const nbytes = range[1] - range[0];
  const encoding: Encoding = Object.hasOwn(ELEMENTS, dtype)
    ? ELEMENTS[dtype as ElementName]
    : { kind: 'unsupported', dtype, reason: `has the unsupported dtype ${show(dtype)}` };
  if (encoding.kind === 'plain' && countOf(shape) * encoding.size !== nbytes) {
    const needed = countOf(shape) * encoding.size;
    throw refusal(`has the wrong size: ${dtype} of shape ${show(shape)} takes ${needed} bytes, not ${nbytes}`);
  }
  return { name, shape, encoding, storedType: dtype, nbytes, offset: range[0] };
}

/** The ranges must cover the data exactly. Returns its length. */
function checkCoverage(reader: ByteReader, inFileOrder: Placed[]): number {
  let end = 0;
  for (const { name, offset, nbytes } of inFileOrder) {
    if (offset !== end) {
      const fault = offset < end ? 'overlaps the one before' : 'leaves a gap';
      throw reader.refusal(`tensor ${show(name)} ${fault}: its data starts at byte ${offset}, not ${end}`);
    }
    end += nbytes;
  }
  reader.require(end, 'its data');
  return end;
}

/** `belongs` lets the index of a sharded model say which tensors count. */
export async function readSafetensors(
  reader: ByteReader,
  collector: Collector,
  belongs: (name: string) => boolean = () => true,
): Promise<void> {
  const { [METADATA_KEY]: storedMetadata, ...fields } = await readHeader(reader);
  if (storedMetadata != null && !isRecord(storedMetadata)) throw reader.refusal(`${METADATA_KEY} is not an object`);
  const { [LAYOUT_KEY]: layout, ...metadata } = storedMetadata ?? {};
  Object.assign(collector.metadata, metadata);

  const arrays = new Map(Object.entries(fields).map(([name, value]) => [name, parseArray(reader, name, value)]));
  const inFileOrder = [...arrays.values()].sort((a, b) => a.offset - b.offset || a.nbytes - b.nbytes);
  const start = reader.position;
  const end = start + checkCoverage(reader, inFileOrder);
  const ownerOf = applyLayout(reader, layout, arrays);
  const owners = new Set([...arrays.values()].map((array) => ownerOf.get(array.name) ?? array));
  const wanted = new Set<unknown>();
  for (const owner of owners) {
    if (!belongs(owner.name)) continue;
    collector.declare(reader, 'entry' in owner ? owner.entry : entryOf(owner));
    if (collector.wants(owner.name)) wanted.add(owner);
  }

  for (const array of inFileOrder) {
    const sparse = ownerOf.get(array.name);
    if (!wanted.has(sparse ?? array)) continue;
    await reader.skipTo(start + array.offset);
    await (sparse ? collector.readPart(reader, array) : collector.read(reader, array));
  }
  for (const sparse of new Set(ownerOf.values())) {
    if (wanted.has(sparse)) collector.add(sparse.name, sparse.assemble(collector.parts));
  }
  collector.deleteParts();

  // Only a stream of unknown length has to be read to its end to show that it is whole.
  const { remaining } = reader;
  if (remaining === undefined && !collector.loads) return;
  if (remaining === undefined) await reader.skipTo(end);
  if (remaining === undefined ? !(await reader.atEnd()) : reader.position + remaining > end) {
    throw reader.refusal(`the file is longer than the ${end} bytes that its header accounts for`);
  }
}

export function writeSafetensors(op: string, tensors: Map<string, AnyTensor>, metadata: Record<string, string>) {
  if (tensors.has(METADATA_KEY)) throw new ArgumentError(`${op}: safetensors reserves the name '${METADATA_KEY}'`);
  if (Object.hasOwn(metadata, LAYOUT_KEY))
    throw new ArgumentError(`${op}: the metadata key '${LAYOUT_KEY}' is reserved`);
  const { arrays, layout } = flatten(op, tensors);

  // Wider elements go first, which leaves every array aligned for readers that map the file.
  const inFileOrder = [...arrays.values()].sort((a, b) => ELEMENTS[b.dtype].size - ELEMENTS[a.dtype].size);
  let end = 0;
  const ranges = new Map(inFileOrder.map((array) => [array, [end, (end += array.bytes.length)]]));
  const allMetadata = layout ? { ...metadata, [LAYOUT_KEY]: layout } : metadata;
  const header = utf8(
    JSON.stringify({
      ...(Object.keys(allMetadata).length > 0 && { [METADATA_KEY]: allMetadata }),
      ...Object.fromEntries(
        [...arrays].map(([name, array]) => [
          name,
          { dtype: array.dtype, shape: array.shape, data_offsets: ranges.get(array) },
        ]),
      ),
    }),
  );
  const padding = utf8(' '.repeat(-header.length & 7));
  const length = header.length + padding.length;
  if (length > LIMITS.headerBytes) {
    throw new ArgumentError(`${op}: names and metadata take ${length} bytes; safetensors allows ${LIMITS.headerBytes}`);
  }
  const prefix = new Uint8Array(8);
  dataViewOf(prefix).setUint32(0, length, true);
  return [prefix, header, padding, ...inFileOrder.map((array) => array.bytes)];
}
