// The tables of recent transforms. They wait in JavaScript's memory, so that nothing stays on the heap between calls.
import { Tensor } from '../index.js';
import { kernelsFor } from './kernels.js';

/** The bits of a transform's `kind`, as src/extensions/fft/transform.cpp reads them. */
export const INVERSE = 1;
export const REAL = 2;
export const DOUBLES = 4;
export const BATCH = 8;

const MOST_BYTES = 32 * 2 ** 20;
const MOST_PLANS = 64;

/** The least recently used comes first. */
const cache = new Map<string, Int32Array>();
let cachedBytes = 0;

function remember(key: string, tables: Tensor): void {
  if (tables.nbytes > MOST_BYTES) return;
  cache.set(key, tables.toTypedArray() as Int32Array);
  cachedBytes += tables.nbytes;
  for (const [oldest, { byteLength }] of cache) {
    if (cachedBytes <= MOST_BYTES && cache.size <= MOST_PLANS) break;
    cache.delete(oldest);
    cachedBytes -= byteLength;
  }
}

/** A new tensor with the tables of a transform. */
export function tablesFor(op: string, kind: number, length: number): Tensor {
  const key = `${kind} ${length}`;
  const cached = cache.get(key);
  if (cached) {
    cache.delete(key);
    cache.set(key, cached);
    return Tensor.from(cached);
  }
  const kernels = kernelsFor(op);
  // A size that no tensor may have is refused as any other that does not fit.
  const words = Math.min(kernels.tableBytes(kind, length) / Int32Array.BYTES_PER_ELEMENT, 2 ** 30);
  const tables = Tensor.zeros([words], 'int32');
  kernels.fillTables(kind, length, tables);
  remember(key, tables);
  return tables;
}
