// replace.node.ts has the same export.
import { IOError } from '../index.js';

export async function replaceFile(_path: string | URL, _parts: Uint8Array[]): Promise<void> {
  throw new IOError('save: there is no file system here; use encode(), and store or download its bytes');
}
