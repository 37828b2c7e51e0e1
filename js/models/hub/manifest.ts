import { inspect } from '../../io/index.js';
import { siblingUrl } from '../../support/addresses.js';
import { utf8 } from '../../support/bytes.js';
import { isRecord, isString } from '../../support/values.js';
import { asCommit } from './commit.js';
import { readText } from './host.web.js';
import { type DownloadCache, formatFault } from './store.js';

const NAME = '.fourlane.json';

/** What the cache holds of one model's folder. It is kept in that folder, as JSON. */
export interface Manifest {
  /** Whether the model has loaded from these files. Until then none of them is used without asking the server. */
  finished: boolean;
  /** The hub's commit. The files are kept under their URLs at this commit. */
  commit?: string;
  /** The files are the first release's, which kept no manifest and no query: whatever is there counts. */
  inherited?: boolean;
  /** The version of each file that is kept (see `Download`), or null for one that the server certainly lacks. */
  files: Map<string, string | null>;
}

export const emptyManifest = (): Manifest => ({ finished: false, files: new Map() });

export const withoutQuery = (url: URL): URL => new URL(`${url.origin}${url.pathname}`);

/** Whether the first release took a file for missing. It wrote these marks once the model had loaded. */
export const isMarkedMissing = async (cache: DownloadCache, url: URL): Promise<boolean> =>
  (await cache.get(new URL(`${withoutQuery(url)}.missing`))) !== undefined;

/** A manifest that is damaged counts as one of a load that never finished. */
export async function storedManifest(op: string, cache: DownloadCache, folder: URL): Promise<Manifest | undefined> {
  const stored = await cache.get(siblingUrl(folder, NAME));
  if (!stored) return undefined;
  try {
    const { finished, commit, inherited, files } = JSON.parse(await readText(op, stored));
    if (!isRecord(files) || !Object.values(files).every((version) => version === null || isString(version))) {
      return emptyManifest();
    }
    return {
      finished,
      inherited,
      commit: asCommit(commit),
      files: new Map(Object.entries(files)) as Manifest['files'],
    };
  } catch {
    return emptyManifest();
  }
}

export async function readManifest(op: string, cache: DownloadCache, folder: URL): Promise<Manifest> {
  const stored = await storedManifest(op, cache, folder);
  if (stored) return stored;
  const bare = withoutQuery(folder);
  const ofBareFolder = folder.search ? await storedManifest(op, cache, bare) : undefined;
  if (ofBareFolder && !ofBareFolder.inherited) return emptyManifest();
  // The weights came last, so they tell whether the first release got all the files.
  const url = siblingUrl(bare, 'model.safetensors');
  const weights = await cache.get(url);
  const finished = weights ? !(await formatFault(inspect(weights))) : await isMarkedMissing(cache, url);
  return { finished, inherited: finished, files: new Map() };
}

export async function writeManifest(cache: DownloadCache, folder: URL, manifest: Manifest): Promise<void> {
  const text = JSON.stringify({ ...manifest, files: Object.fromEntries(manifest.files) });
  await cache.put(siblingUrl(folder, NAME), [utf8(text)]);
}
