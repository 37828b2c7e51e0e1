import { FormatError } from '../../index.js';
import { joinBytes, textOf } from '../bytes.js';

/** A whole file at hand: a path in Node, a Blob in a browser. */
export type Stored = string | Blob;

/** Downloads that are kept, by their URL. */
export interface DownloadCache {
  get(url: URL): Promise<Stored | undefined>;
  /** Keeps the file only if all of it arrives and `check` accepts it. */
  put(url: URL, chunks: AsyncIterable<Uint8Array> | Uint8Array[], check?: Check): Promise<Stored>;
}

/** Throws if the file is not what it should be. */
export type Check = (file: Stored) => Promise<unknown>;

/** The FormatError of a check, if it has one. */
export const formatFault = (check: Promise<unknown>): Promise<FormatError | undefined> =>
  check.then(
    () => undefined,
    (error) => (error instanceof FormatError ? error : Promise.reject(error)),
  );

export async function readWhole(chunks: AsyncIterable<Uint8Array>): Promise<string> {
  const parts = [];
  for await (const chunk of chunks) parts.push(chunk);
  return textOf(joinBytes(parts));
}
