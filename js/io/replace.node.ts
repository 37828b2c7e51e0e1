// replace.web.ts has the same export.
import { isAbsolute, resolve, sep } from 'node:path';
import { IOError } from '../index.js';
import { saveInTurn, writeAtomically } from '../support/atomic-write.node.js';
import { pathOf } from '../support/sources/files.node.js';
import { messageOf } from '../support/values.js';

/** Unlike `resolve`, it leaves `link/..` to the system, where that does not simply drop both. */
const anchored = (path: string) => (sep !== '/' ? resolve(path) : isAbsolute(path) ? path : `${process.cwd()}/${path}`);

export async function replaceFile(location: string | URL, parts: Uint8Array[]): Promise<void> {
  try {
    // The working directory may change before this save's turn comes.
    const path = anchored(pathOf(location));
    await saveInTurn(() => writeAtomically(path, parts));
  } catch (cause) {
    throw new IOError(`save: cannot write ${location}: ${messageOf(cause)}`, { cause });
  }
}
