// Reads a source into one array.
import { OutOfMemoryError } from '../../index.js';
import { bytesAtHand } from '../../support/sources/open.js';
import { CHUNK_BYTES, type Origin } from '../../support/sources/origin.js';
import { type ReadOptions, withSource } from '../../support/sources/read.js';
import type { Source } from '../../support/sources/types.js';

/** How one kind of file is read. */
export interface FileKind<T> {
  /** Reading stops once there are more bytes than this. */
  mostBytes: number;
  /** Sees the first bytes, and the size if it is known, before the rest is read. */
  checkStart(label: string, start: Uint8Array, size?: number): void;
  /** Throws a FormatError if the file is unusable. `label` starts its message. */
  parse(label: string, bytes: Uint8Array, origin: Origin): T;
}

const START_BYTES = 64;

function allocate(label: string, length: number): Uint8Array {
  try {
    return new Uint8Array(length);
  } catch (cause) {
    throw new OutOfMemoryError(`${label}: there is no room for ${length} bytes of it`, { cause });
  }
}

async function gather(label: string, origin: Origin, { mostBytes, checkStart }: FileKind<unknown>) {
  const likelySize = origin.size ?? origin.expectedSize ?? 0;
  let bytes: Uint8Array = new Uint8Array(0);
  let length = 0;
  for (let chunk; length <= mostBytes && (chunk = await origin.next(length)); length += chunk.length) {
    const end = length + chunk.length;
    if (end > bytes.length) {
      // A size that is announced is believed only once the start has been seen.
      const hoped = length < START_BYTES ? 0 : likelySize >= end ? likelySize : 2 * end;
      const larger = allocate(label, Math.max(end, Math.min(hoped, mostBytes + CHUNK_BYTES)));
      larger.set(bytes.subarray(0, length));
      bytes = larger;
    }
    bytes.set(chunk, length);
    if (length < START_BYTES && end >= START_BYTES) checkStart(label, bytes.subarray(0, end), origin.size);
  }
  return bytes.subarray(0, length);
}

/** Bytes in memory are not copied. `name` stands for the source in messages and progress. */
export function readFile<T>(
  op: string,
  source: Source,
  options: ReadOptions & { name?: string },
  kind: FileKind<T>,
): Promise<T> {
  const { name, onProgress } = options;
  const report: ReadOptions['onProgress'] = (progress) => onProgress?.({ ...progress, file: name ?? progress.file });
  return withSource(op, source, { ...options, onProgress: report }, async (origin) => {
    const label = `${op}: ${name ?? origin.name}`;
    const bytes = bytesAtHand(source) ?? (await gather(label, origin, kind));
    kind.checkStart(label, bytes, bytes.length);
    return kind.parse(label, bytes, origin);
  });
}
