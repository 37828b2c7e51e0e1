// What loading a model needs from a browser. host.node.ts has the same exports.
import { IOError } from '../../index.js';
import { showUrl } from '../addresses.js';
import { messageOf } from '../values.js';
import { type Location, urlLocation } from './location.js';
import type { DownloadCache, Stored } from './store.js';

export const environment = (_name: string): string | undefined => undefined;

export async function locatePath(_op: string, path: string | URL): Promise<Location> {
  return urlLocation(new URL(path, globalThis.document?.baseURI ?? globalThis.location?.href));
}

export async function findInFolder(_folder: string, _file: string): Promise<Stored | undefined> {
  return undefined;
}

export const readText = (_op: string, file: Stored): Promise<string> => (file as Blob).text();

/** Pages that are not secure have no Cache API, and a private window may refuse it: then nothing is kept. */
export async function openCache(
  op: string,
  name = 'fourlane-models',
  onRefusal: (error: IOError) => void,
): Promise<DownloadCache | undefined> {
  const refused = (what: string, cause: unknown) =>
    onRefusal(new IOError(`${op}: the browser does not keep ${what}: ${messageOf(cause)}`, { cause }));
  let cache: Cache;
  try {
    cache = await caches.open(name);
  } catch (cause) {
    refused('downloads for this page', cause);
    return undefined;
  }
  return {
    get: async (url) =>
      cache
        .match(url)
        .then((response) => response?.blob())
        .catch(() => undefined),
    async put(url, chunks, check) {
      // As blobs the chunks leave JavaScript's heap, and the browser may move them to disk.
      const parts = [];
      for await (const chunk of chunks) parts.push(new Blob([chunk as Uint8Array<ArrayBuffer>]));
      const file = new File(parts, url.pathname);
      await check?.(file);
      // A full quota only means another download next time.
      await cache.put(url, new Response(file)).catch((cause) => refused(showUrl(url), cause));
      return file;
    },
  };
}
