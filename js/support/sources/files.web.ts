import { ArgumentError } from '../../index.js';
import { show } from '../values.js';
import type { Origin } from './origin.js';

/** Opens a path or a file: URL. A browser has no files, so there the answer is a URL to fetch. */
export async function openFile(op: string, path: string | URL): Promise<Origin | URL> {
  try {
    return new URL(path, globalThis.document?.baseURI ?? globalThis.location?.href);
  } catch (cause) {
    throw new ArgumentError(`${op}: source ${show(path)} cannot be resolved here; pass a whole URL`, { cause });
  }
}
