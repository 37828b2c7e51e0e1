// folder.node.ts has the same export.
import { IOError } from '../../index.js';
import type { Files } from './files.js';

export async function writeFolder(op: string, _folder: string | URL, _files: () => Files): Promise<void> {
  throw new IOError(`${op}: there is no file system here; use ${op.replace('save', 'encode')}()`);
}
