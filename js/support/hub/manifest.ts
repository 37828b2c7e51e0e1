import { siblingUrl } from '../addresses.js';
import { utf8 } from '../bytes.js';
import { isRecord, isString } from '../values.js';
import { asCommit } from './commit.js';
import { readText } from './host.web.js';
import { type Check, type DownloadCache, formatFault } from './store.js';

/** Which of a folder's models a manifest is of. */
export interface Subject {
  /** Its main file, where a folder may hold several models. */
  file?: string;
  /** For a model that the first release may have cached: the check of its model.safetensors. */
  checkOldWeights?: Check;
  /** The name of what only uses files of the model's folder. Its manifest starts as a copy of the model's. */
  guest?: string;
}

export const manifestUrl = (folder: URL, { file = '' }: Subject = {}): URL =>
  siblingUrl(folder, `${file}.fourlane.json`);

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
export async function storedManifest(op: string, cache: DownloadCache, url: URL): Promise<Manifest | undefined> {
  const stored = await cache.get(url);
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

export async function readManifest(op: string, cache: DownloadCache, folder: URL, subject: Subject): Promise<Manifest> {
  const stored = await storedManifest(op, cache, manifestUrl(folder, subject));
  if (stored || !subject.checkOldWeights) return stored ?? emptyManifest();
  const bare = withoutQuery(folder);
  const ofBareFolder = folder.search ? await storedManifest(op, cache, manifestUrl(bare)) : undefined;
  if (ofBareFolder && !ofBareFolder.inherited) return emptyManifest();
  // The weights came last, so they tell whether the first release got all the files.
  const url = siblingUrl(bare, 'model.safetensors');
  const weights = await cache.get(url);
  const finished = weights ? !(await formatFault(subject.checkOldWeights(weights))) : await isMarkedMissing(cache, url);
  return { finished, inherited: finished, files: new Map() };
}

export async function writeManifest(cache: DownloadCache, url: URL, manifest: Manifest): Promise<void> {
  const text = JSON.stringify({ ...manifest, files: Object.fromEntries(manifest.files) });
  await cache.put(url, [utf8(text)]);
}
