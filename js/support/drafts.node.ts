// A draft's name says which process writes it, so that another can tell when it has been left behind.
import { createHash, randomUUID } from 'node:crypto';
import { readdir, readlink, rm, stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, join } from 'node:path';

/** The first release named no writer. */
const DRAFT = /^\.(?:([\da-f]{8})-(\d+)\.)?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\.partial$/;
const HOUR_MS = 3_600_000;
const MANY_FILES = 1000;

/** These are searched only once, or filling a folder would take time by the square of its size. */
const crowdedFolders = new Set<string>();

/** Stands for where this process's id means this process: a machine, and on Linux a container. */
async function thisHost(): Promise<string> {
  const container = await readlink('/proc/self/ns/pid').catch(() => '');
  return createHash('sha256').update(`${hostname()} ${container}`).digest('hex').slice(0, 8);
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

export const draftName = async (): Promise<string> => `.${await thisHost()}-${process.pid}.${randomUUID()}.partial`;

/** Removes the drafts of processes that were killed. One that cannot be removed harms nothing. */
export async function clearDrafts(folder: string, { recursive = false } = {}): Promise<void> {
  if (crowdedFolders.has(folder)) return;
  const names = await readdir(folder, { recursive }).catch(() => []);
  if (names.length > MANY_FILES) crowdedFolders.add(folder);
  for (const name of names) {
    const [isDraft, host, pid] = DRAFT.exec(basename(name)) ?? [];
    if (!isDraft) continue;
    const path = join(folder, name);
    const isLocal = host === (await thisHost());
    const idleMs = Date.now() - (await stat(path).then(({ mtimeMs }) => mtimeMs, Date.now));
    // A running process may have been given the id of the one that wrote the draft.
    const isLeft = isLocal ? !isRunning(Number(pid)) || idleMs > 24 * HOUR_MS : idleMs > HOUR_MS;
    if (isLeft) await rm(path).catch(() => undefined);
  }
}
