import { open, readlink, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { clearDrafts, draftName } from './drafts.node.js';

/** Where links lead from `path`, also to a file that is not there yet. */
async function destination(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    const link = (error as NodeJS.ErrnoException).code === 'ENOENT' && (await readlink(path).catch(() => undefined));
    return link ? destination(resolve(await realpath(dirname(path)), link)) : path;
  }
}

/**
 * Writes a draft beside `path` and renames it once it is on disk and has passed `check`, so that `path` holds the old
 * content or the new, never a part. A link is written through, and an existing file keeps its permissions.
 */
export async function writeAtomically(
  path: string,
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  check?: (draft: string) => Promise<unknown>,
): Promise<void> {
  const target = await destination(path);
  const existing = await stat(target).catch(() => undefined);
  const folder = await realpath(dirname(target));
  await clearDrafts(folder);
  const draft = join(folder, await draftName());
  const file = await open(draft, 'wx', existing?.mode);
  try {
    try {
      // `open` has taken the umask off. Some file systems have no permissions to set.
      if (existing) await file.chmod(existing.mode).catch(() => undefined);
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

let lastSave: Promise<unknown> = Promise.resolve();

/**
 * Runs `save` after this entry's earlier ones, so that the last one wins. All take turns, since links and file systems
 * that ignore case hide which paths are one file.
 */
export function saveInTurn(save: () => Promise<void>): Promise<void> {
  const saved = lastSave.then(save);
  lastSave = saved.catch(() => undefined);
  return saved;
}
