// folder.web.ts has the same export.
import { mkdir, readdir, rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { IOError } from '../../index.js';
import { saveInTurn, writeAtomically } from '../../support/atomic-write.node.js';
import { refuse } from '../../support/kinds.js';
import { isString, messageOf, tagOf } from '../../support/values.js';
import type { Files } from './files.js';

const SHARD = /^model-\d+-of-\d+\.safetensors$/;

async function write(folder: string, files: Files): Promise<void> {
  for (const [name, parts] of files) {
    if (!parts) continue;
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeAtomically(join(folder, name), parts);
  }
  // Only now, so that a failed write leaves an older model whole.
  const shards = files.has('model.safetensors') ? (await readdir(folder)).filter((name) => SHARD.test(name)) : [];
  const unwanted = [...files.keys()].filter((name) => !files.get(name));
  for (const name of [...unwanted, ...shards]) await rm(join(folder, name), { force: true });
}

/** Writes each file atomically, and removes those of an earlier save that would be read along with them. */
export async function writeFolder(op: string, folder: string | URL, encode: () => Files): Promise<void> {
  if (isString(folder) ? folder === '' : tagOf(folder) !== 'URL') refuse(folder, op, 'folder', 'a path or a file: URL');
  const files = encode();
  try {
    const path = resolve(isString(folder) ? folder : fileURLToPath(folder.href));
    await saveInTurn(() => write(path, files));
  } catch (cause) {
    throw new IOError(`${op}: cannot write ${folder}: ${messageOf(cause)}`, { cause });
  }
}
