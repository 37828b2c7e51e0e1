// What loading a model needs from Node. host.web.ts has the same exports.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { IOError } from '../../index.js';
import { writeAtomically } from '../atomic-write.node.js';
import { clearDrafts } from '../drafts.node.js';
import { isString, messageOf } from '../values.js';
import type { Location } from './location.js';
import type { DownloadCache, Stored } from './store.js';

export const environment = (name: string): string | undefined => process.env[name] || undefined;

export async function locatePath(op: string, location: string | URL): Promise<Location> {
  try {
    const path = isString(location) ? location : fileURLToPath(location.href);
    return (await stat(path)).isDirectory() ? { path } : { path: dirname(path), file: basename(path) };
  } catch (cause) {
    throw new IOError(`${op}: cannot read ${location}: ${messageOf(cause)}`, { cause });
  }
}

export async function findInFolder(folder: string, file: string): Promise<Stored | undefined> {
  const path = join(folder, file);
  return existsSync(path) ? path : undefined;
}

export function readText(op: string, file: Stored): Promise<string> {
  return readFile(file as string, 'utf8').catch((cause) => {
    throw new IOError(`${op}: cannot read ${file}: ${messageOf(cause)}`, { cause });
  });
}

const defaultFolder = () => join(environment('XDG_CACHE_HOME') ?? join(homedir(), '.cache'), 'fourlane', 'models');

export async function openCache(
  op: string,
  folder = defaultFolder(),
  _onRefusal?: unknown,
): Promise<DownloadCache | undefined> {
  // Windows allows none of these in a name.
  const inFolder = (name: string) =>
    join(
      folder,
      name.replace(/[:*|\\]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`),
    );
  const pathOf = ({ host, pathname, search }: URL) => {
    const query = search && `@${createHash('sha256').update(search).digest('hex').slice(0, 16)}`;
    return inFolder(`${host}${pathname}${query}`);
  };
  let cleared: Promise<void> | undefined;
  return {
    get: async (url) => (existsSync(pathOf(url)) ? pathOf(url) : undefined),
    async put(url, chunks, check) {
      const path = pathOf(url);
      // A killed download may have been of another commit or model, whose folder is never written to again.
      await (cleared ??= clearDrafts(inFolder(url.host), { recursive: true }));
      try {
        await mkdir(dirname(path), { recursive: true });
        await writeAtomically(path, chunks, check);
        return path;
      } catch (cause) {
        if (!(cause as NodeJS.ErrnoException | undefined)?.syscall) throw cause;
        const advice = 'pass another folder as { cache }, or { cache: false }';
        throw new IOError(`${op}: cannot write to the cache in ${folder}: ${messageOf(cause)}; ${advice}`, { cause });
      }
    },
  };
}
