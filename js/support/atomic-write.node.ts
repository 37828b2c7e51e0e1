import { open, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { clearDrafts, draftName } from './drafts.node.js';

/**
 * Writes a draft beside `path` and renames it once it is on disk and has passed `check`, so that `path` holds the old
 * content or the new, never a part. A link is written through, and an existing file keeps its permissions.
 */
export async function writeAtomically(
  path: string,
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  check?: (draft: string) => Promise<unknown>,
): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const existing = await stat(target).catch(() => undefined);
  const folder = await realpath(dirname(target));
  await clearDrafts(folder);
  const draft = join(folder, await draftName());
  const file = await open(draft, 'wx', existing?.mode);
  try {
    try {
      await writeFile(file, chunks);
      await file.sync();
    } finally {
      await file.close();
    }
    await check?.(draft);
    await rename(draft, target);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}
