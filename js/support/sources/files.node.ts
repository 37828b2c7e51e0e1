import { open } from 'node:fs/promises';
import { dirname, isAbsolute, join, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { IOError } from '../../index.js';
import { writeAtomically } from '../atomic-write.node.js';
import { messageOf } from '../values.js';
import { CHUNK_BYTES, type Origin } from './origin.js';

const pathOf = (location: string | URL): string =>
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

/** All saves take turns, since links and file systems that ignore case hide which paths are one file. */
let lastSave: Promise<unknown> = Promise.resolve();

/** Unlike `resolve`, it leaves `link/..` to the system, where that does not simply drop both. */
const anchored = (path: string) => (sep !== '/' ? resolve(path) : isAbsolute(path) ? path : `${process.cwd()}/${path}`);

export async function replaceFile(location: string | URL, parts: Uint8Array[]): Promise<void> {
  try {
    // The working directory may change before this save's turn comes.
    const path = anchored(pathOf(location));
    const saved = lastSave.then(() => writeAtomically(path, parts));
    lastSave = saved.catch(() => undefined);
    await saved;
  } catch (cause) {
    throw new IOError(`save: cannot write ${location}: ${messageOf(cause)}`, { cause });
  }
}
