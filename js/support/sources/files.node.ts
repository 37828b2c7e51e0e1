import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { IOError } from '../../index.js';
import { messageOf } from '../values.js';
import { CHUNK_BYTES, type Origin } from './origin.js';

export const pathOf = (location: string | URL): string =>
  typeof location === 'string' ? location : fileURLToPath(location.href);

export async function openFile(op: string, location: string | URL): Promise<Origin | URL> {
  const attempt = async <T>(action: () => Promise<T>): Promise<T> => {
    try {
      return await action();
    } catch (cause) {
      throw new IOError(`${op}: cannot read ${location}: ${messageOf(cause)}`, { cause });
    }
  };
  const file = await attempt(() => open(pathOf(location)));
  const close = () => file.close();
  const status = await attempt(() => file.stat().catch((error) => close().then(() => Promise.reject(error))));
  // A pipe has neither a size nor positions.
  const seekable = status.isFile();
  const buffer = new Uint8Array(seekable ? Math.min(CHUNK_BYTES, status.size) : CHUNK_BYTES);
  return {
    name: pathOf(location),
    size: seekable ? status.size : undefined,
    seekable,
    async next(position) {
      const { bytesRead } = await attempt(() => file.read(buffer, 0, buffer.length, seekable ? position : null));
      return bytesRead > 0 ? buffer.subarray(0, bytesRead) : undefined;
    },
    sibling: (name) => join(dirname(pathOf(location)), name),
    close,
  };
}
