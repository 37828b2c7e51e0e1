// A zip archive is read by its local headers, from front to back, so that a stream needs no seek and is never held.
import { Inflate } from 'fflate';
import { textOf, utf8, dataViewOf } from '../../support/bytes.js';
import { extendCrc } from '../../support/crc.js';
import { messageOf, show } from '../../support/values.js';
import { CHUNK_BYTES } from '../limits.js';
import { ByteReader } from '../reader.js';

const SIGNATURE = {
  member: 0x04034b50,
  descriptor: 0x08074b50,
  directory: 0x02014b50,
  end64: 0x06064b50,
  locator64: 0x07064b50,
  end: 0x06054b50,
};
const FLAG = { encrypted: 1, sizesFollow: 8, utf8: 0x800 };
const [STORED, DEFLATED] = [0, 8];
const ZIP64_FIELD = 1;
const SEE_ZIP64 = 0xffffffff;
/** No deflate stream expands by more. */
const MAX_EXPANSION = 1032;
/** Input per step of inflation. It bounds how far inflation can run ahead of the reader. */
const INFLATE_STEP = 8192;

interface LocalHeader {
  name: string;
  deflated: boolean;
  zip64: boolean;
  /** A writer that could not seek puts the checksum and sizes after the data. */
  sizesFollow: boolean;
  crc: number;
  storedSize: number;
  size: number;
}

async function readLocalHeader(archive: ByteReader): Promise<LocalHeader> {
  const fixed = dataViewOf((await archive.take(30, 'a zip header')).slice());
  const [flags, method, nameLength, extraLength] = [6, 8, 26, 28].map((at) => fixed.getUint16(at, true));
  const [crc, storedSize, size] = [14, 18, 22].map((at) => fixed.getUint32(at, true));
  const name = textOf(await archive.take(nameLength, 'a zip header'));
  if (flags & FLAG.encrypted) throw archive.refusal(`member ${show(name)} is encrypted`);
  if (method !== STORED && method !== DEFLATED) {
    throw archive.refusal(`member ${show(name)} uses zip method ${method}; only stored and deflated members load`);
  }
  const sizesFollow = (flags & FLAG.sizesFollow) !== 0;
  const header = { name, deflated: method === DEFLATED, zip64: false, sizesFollow, crc, storedSize, size };
  const extra = dataViewOf(await archive.take(extraLength, 'a zip header'));
  for (let at = 0; at + 20 <= extra.byteLength; at += 4 + extra.getUint16(at + 2, true)) {
    if (extra.getUint16(at, true) !== ZIP64_FIELD) continue;
    header.zip64 = true;
    if (size === SEE_ZIP64) header.size = Number(extra.getBigUint64(at + 4, true));
    if (storedSize === SEE_ZIP64) header.storedSize = Number(extra.getBigUint64(at + 12, true));
  }
  return header;
}

/** Yields a member's stored bytes up to the descriptor that counts them, and completes the header from that. */
async function* untilDescriptor(archive: ByteReader, header: LocalHeader): AsyncGenerator<Uint8Array> {
  const start = archive.position;
  const what = `member ${show(header.name)}`;
  for (;;) {
    const length = header.zip64 || archive.position - start > SEE_ZIP64 ? 24 : 16;
    await archive.confirm(length, what);
    const window = dataViewOf(await archive.peek(INFLATE_STEP));
    const isDescriptor = (at: number) =>
      window.getUint32(at, true) === SIGNATURE.descriptor &&
      window.getUint32(at + 8, true) === (archive.position - start + at) >>> 0;
    let count = 0;
    while (count + length <= window.byteLength && !isDescriptor(count)) count++;
    if (count === 0) {
      header.crc = window.getUint32(4, true);
      header.size = length === 24 ? Number(window.getBigUint64(16, true)) : window.getUint32(12, true);
      await archive.take(length, what);
      return;
    }
    yield await archive.take(count, what);
  }
}

/** One file of an archive. Read from `content`, then call `finish` if all of it was read. */
export class ZipMember {
  readonly name: string;
  readonly content: ByteReader;
  private readonly stored: AsyncGenerator<Uint8Array>;
  private readonly end: number;

  constructor(
    private readonly archive: ByteReader,
    private readonly header: LocalHeader,
  ) {
    const { name, deflated, sizesFollow, storedSize, size } = header;
    const what = `member ${show(name)}`;
    const expansion = deflated ? MAX_EXPANSION : 1;
    if (!sizesFollow) archive.require(storedSize, what);
    if (!sizesFollow && size > storedSize * expansion) {
      throw archive.refusal(`${what} declares a size of ${size} bytes, which its ${storedSize} bytes cannot hold`);
    }
    this.name = name;
    this.end = archive.position + storedSize;
    this.stored = sizesFollow ? untilDescriptor(archive, header) : archive.pieces(storedSize, what);
    const chunks = this.checked(deflated ? this.inflated() : this.stored);
    const bound = sizesFollow ? archive.remaining && archive.remaining * expansion : size;
    const next = async () => (await chunks.next()).value ?? undefined;
    this.content = new ByteReader({ size: bound, next }, `${archive.label}: ${what}`);
  }

  /** Checks that nothing is left, and that the checksum is right. */
  async finish(): Promise<void> {
    if (!(await this.content.atEnd())) throw this.content.refusal('it is longer than its array');
  }

  /** Moves the archive past this member without inflating the rest of it. */
  async skip(): Promise<void> {
    if (this.header.sizesFollow) for await (const _chunk of this.stored);
    else await this.archive.skipTo(this.end);
  }

  private async *inflated(): AsyncGenerator<Uint8Array> {
    const output: Uint8Array[] = [];
    const inflater = new Inflate((chunk) => void (chunk.length > 0 && output.push(chunk)));
    let fruitless = 0;
    const inflate = (bytes: Uint8Array, final: boolean) => {
      try {
        inflater.push(bytes.slice(), final);
      } catch (cause) {
        throw this.content.refusal(`its compressed data is damaged: ${messageOf(cause)}`, cause);
      }
      // The inflater hoards whatever follows the end of its stream.
      fruitless = output.length > 0 ? 0 : fruitless + bytes.length;
      if (fruitless > CHUNK_BYTES) throw this.content.refusal('its compressed data is damaged: it yields nothing');
      return output.splice(0);
    };
    for await (const chunk of this.stored) {
      for (let at = 0; at < chunk.length; at += INFLATE_STEP)
        yield* inflate(chunk.subarray(at, at + INFLATE_STEP), false);
    }
    yield* inflate(new Uint8Array(0), true);
  }

  private async *checked(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, void> {
    const { header } = this;
    let [size, crc] = [0, 0];
    for await (const chunk of chunks) {
      size += chunk.length;
      if (!header.sizesFollow && size > header.size) break;
      crc = extendCrc(crc, chunk);
      yield chunk;
    }
    if (size !== header.size) throw this.content.refusal(`its size is not the ${header.size} bytes that it declares`);
    if (crc !== header.crc) throw this.content.refusal('it is damaged: its CRC-32 checksum is wrong');
  }
}

const nextSignature = async (archive: ByteReader): Promise<number> => {
  await archive.confirm(4, 'the zip directory');
  return dataViewOf(await archive.peek(4)).getUint32(0, true);
};

/** The directory adds nothing, but a whole one with a record per member shows that none was lost or replaced. */
async function checkDirectory(archive: ByteReader, members: number): Promise<void> {
  const take = async (count: number) => dataViewOf(await archive.take(count, 'the zip directory'));
  let records = 0;
  for (; (await nextSignature(archive)) === SIGNATURE.directory; records++) {
    const record = await take(46);
    await take(record.getUint16(28, true) + record.getUint16(30, true) + record.getUint16(32, true));
  }
  if ((await nextSignature(archive)) === SIGNATURE.end64) await take((await take(12)).getUint16(4, true));
  if ((await nextSignature(archive)) === SIGNATURE.locator64) await take(20);
  if ((await take(22)).getUint32(0, true) !== SIGNATURE.end || records !== members) {
    throw archive.refusal('the zip archive is damaged: its directory does not match its members');
  }
}

export async function* zipMembers(archive: ByteReader): AsyncGenerator<ZipMember> {
  let count = 0;
  for (; (await nextSignature(archive)) === SIGNATURE.member; count++) {
    const member = new ZipMember(archive, await readLocalHeader(archive));
    yield member;
    await member.skip();
  }
  await checkDirectory(archive, count);
}

type Field = [width: 2 | 4 | 8, value: number];

function record(...fields: Field[]): Uint8Array {
  const bytesOfField = ([width, value]: Field) => Array.from({ length: width }, (_, at) => (value / 256 ** at) & 0xff);
  return Uint8Array.from(fields.flatMap(bytesOfField));
}

/** An archive of stored members. It always has zip64 records, so that large archives take no other path. */
export function writeZip(members: Iterable<[name: string, parts: Uint8Array[]]>): Uint8Array[] {
  const zip64Version: Field = [2, 45];
  const firstOf1980: Field = [4, 0x00210000];
  const lengthOf = (parts: Uint8Array[]) => parts.reduce((total, part) => total + part.length, 0);
  const body: Uint8Array[] = [];
  const directory: Uint8Array[] = [];
  let [offset, count] = [0, 0];
  for (const [text, parts] of members) {
    const name = utf8(text);
    const size: Field = [8, lengthOf(parts)];
    const checksum: Field = [4, parts.reduce(extendCrc, 0)];
    const unknown: Field = [4, SEE_ZIP64];
    const common = [zip64Version, [2, FLAG.utf8], [2, STORED], firstOf1980, checksum, unknown, unknown] as Field[];
    const local = [
      record([4, SIGNATURE.member], ...common, [2, name.length], [2, 20]),
      name,
      record([2, ZIP64_FIELD], [2, 16], size, size),
      ...parts,
    ];
    directory.push(
      record([4, SIGNATURE.directory], zip64Version, ...common, [2, name.length], [2, 28], [2, 0], [8, 0], unknown),
      name,
      record([2, ZIP64_FIELD], [2, 24], size, size, [8, offset]),
    );
    body.push(...local);
    offset += lengthOf(local);
    count++;
  }
  const length = lengthOf(directory);
  const deferred: Field = [4, count > 0 ? SEE_ZIP64 : 0];
  const end = record([4, SIGNATURE.end], [4, 0], deferred, deferred, deferred, [2, 0]);
  // NumPy knows an empty archive only by its plain end record.
  if (count === 0) return [end];
  const totals: Field[] = [count, count, length, offset].map((value) => [8, value]);
  return [
    ...body,
    ...directory,
    record([4, SIGNATURE.end64], [8, 44], zip64Version, zip64Version, [8, 0], ...totals),
    record([4, SIGNATURE.locator64], [4, 0], [8, offset + length], [4, 1]),
    end,
  ];
}
