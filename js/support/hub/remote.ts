import { FormatError, IOError } from '../../index.js';
import { isHttp, showUrl, siblingUrl } from '../addresses.js';
import { utf8 } from '../bytes.js';
import { Download, type DownloadOptions } from '../download.js';
import { askForCommit, commitOf, type HubAddress } from './commit.js';
import { openCache, readText } from './host.web.js';
import { emptyManifest, isMarkedMissing, type Manifest, readManifest, storedManifest } from './manifest.js';
import { manifestUrl, type Subject, withoutQuery, writeManifest } from './manifest.js';
import type { HubOptions } from './options.js';
import { type Check, type DownloadCache, formatFault, readWhole, type Stored } from './store.js';

/** `reported` is set once progress has been told, so that a file does not go from nothing to full twice. */
export type Found = { stored: Stored; reported?: boolean } | { download: Download };

/** No model or module does without its config, so the lack of one is never taken on a doubtful answer. */
const isRequired = (file: string) => /(^|\/)config\.json$/.test(file);

/** A model on a server, and what the cache has of it. It never joins files of two versions that it can tell apart. */
export class Remote {
  private cache?: DownloadCache;
  private manifestUrl!: URL;
  /** For a guest, the manifest of the folder's model. */
  private hostUrl?: URL;
  private isBorrowed = false;
  private manifest = emptyManifest();
  /** What a load that never finished has left in the cache. */
  private leftovers: Manifest['files'] = new Map();
  private manifestChanged = false;
  private cacheFailed = false;
  private mayLearnCommit = true;
  private unreachable = false;
  /** The texts that came from the cache, and have not been compared with the server's. */
  private readonly unconfirmed = new Map<string, string>();

  /** `url` is that of a folder, or of `singleFile`. */
  constructor(
    private readonly op: string,
    private readonly options: HubOptions,
    private readonly url: URL,
    private readonly singleFile?: string,
    private readonly hub?: HubAddress,
  ) {}

  async useCache(name: string | undefined, subject: Subject): Promise<void> {
    const { guest } = subject;
    this.manifestUrl = manifestUrl(this.url, guest ? { file: guest } : subject);
    if (guest) this.hostUrl = manifestUrl(this.url, subject);
    if (!isHttp(this.url)) return;
    this.cache = await openCache(this.op, name, (error) => this.reportCacheError(error));
    if (!this.cache) return;
    const read = (whose: Subject) => readManifest(this.op, this.cache!, this.url, whose);
    const own = this.singleFile
      ? { ...emptyManifest(), finished: true }
      : await read(guest ? { file: guest } : subject);
    // A guest takes the version of a model that has loaded, so it replaces none of that model's files.
    const manifest = guest && !own.finished ? await read(subject) : own;
    this.isBorrowed = manifest !== own && manifest.finished;
    if (manifest.finished) this.manifest = manifest;
    else this.leftovers = own.files;
  }

  /**
   * A file that passes `check`, or nothing if there is no such file. The caller ends a `download`. An `afresh` file is
   * not taken from a load that never finished, unless the server gives the same validator for it.
   */
  async find(file: string, check: Check, { afresh = false } = {}): Promise<Found | undefined> {
    const { cache, manifest } = this;
    const known = manifest.files.get(file);
    if (known === null) return undefined;
    // Shards that have loaded are not given up for weights in one file.
    const hasWeights = manifest.finished && !this.hostUrl;
    if (hasWeights && file === 'model.safetensors' && !(await this.wasKept(file))) return undefined;
    const isFixed = manifest.commit && !afresh;
    const stored = (manifest.finished || isFixed) && (await this.cached(file, check, known));
    if (stored) return { stored };

    // A file is fetched again if the cache has lost it, or if there is no cache. It must still fit the others.
    if (manifest.finished && !(await this.isStillServed())) throw await this.outdated(file);
    const download = await this.request(file);
    const isOther = !download || (!manifest.commit && known && download.version && known !== download.version);
    if (known !== undefined && isOther) {
      download?.cancel();
      throw await this.outdated(file);
    }
    if (!download) return undefined;
    const { version } = download;
    if (!cache) {
      this.note(file, version);
      return { download };
    }
    try {
      const isUnchanged = isFixed || (version && version === this.leftovers.get(file));
      const kept = isUnchanged && (await this.cached(file, check, version));
      return kept ? { stored: kept } : { stored: await this.keep(cache, file, download, check), reported: true };
    } finally {
      download.cancel();
    }
  }

  /** As `find`, for a small file, which may be an optional one. `check` throws a FormatError if it is unusable. */
  async text(file: string, check: (text: string) => unknown): Promise<string | undefined> {
    if (this.manifest.finished && !isRequired(file) && !(await this.wasKept(file))) return this.lateText(file, check);
    // What passes `check` may still be a proxy's error message, and the very reason why the last load failed.
    const found = await this.find(file, async (stored) => check(await readText(this.op, stored)), { afresh: true });
    if (!found || 'download' in found) return found && readWhole(this.reporting(file, found.download));
    const text = await readText(this.op, found.stored);
    if (!found.reported) this.unconfirmed.set(file, text);
    return text;
  }

  /** From now on these files are the model, and it loads with no network. */
  async finish(): Promise<void> {
    const { cache, manifest } = this;
    if (!cache || this.singleFile || this.cacheFailed || (manifest.finished && !this.manifestChanged)) return;
    await this.ifPossible(writeManifest(cache, this.manifestUrl, { ...manifest, finished: true }));
  }

  private urlOf(file: string): URL {
    const { commit } = this.manifest;
    return this.singleFile ? this.url : siblingUrl((commit && this.hub?.folderAt(commit)) || this.url, file);
  }

  private keyOf(file: string): URL {
    return this.manifest.inherited ? withoutQuery(this.urlOf(file)) : this.urlOf(file);
  }

  private async cached(file: string, check: Check, version = ''): Promise<Stored | undefined> {
    const stored = await this.cache?.get(this.keyOf(file));
    if (!stored || (await formatFault(check(stored)))) return undefined;
    this.manifest.files.set(file, version);
    return stored;
  }

  /** Whether the cache knows of this file of a finished model. */
  private async wasKept(file: string): Promise<boolean> {
    const { cache, manifest } = this;
    if (manifest.files.has(file) || this.singleFile) return true;
    const key = this.keyOf(file);
    return Boolean(manifest.inherited && !(await isMarkedMissing(cache!, key)) && (await cache!.get(key)));
  }

  private note(file: string, version: string | null): void {
    this.manifest.files.set(file, version);
    this.manifestChanged = true;
  }

  private async keep(cache: DownloadCache, file: string, download: Download, check: Check): Promise<Stored> {
    this.leftovers.delete(file);
    await this.saveProgress(cache);
    const checkDraft = (draft: Stored) => this.checkDownload(file, check(draft));
    const stored = await cache.put(this.keyOf(file), this.reporting(file, download), checkDraft);
    this.note(file, download.version);
    await this.saveProgress(cache);
    return stored;
  }

  /** Lets the next load reuse what has arrived, and keeps it from being taken for the first release's whole model. */
  private async saveProgress(cache: DownloadCache): Promise<void> {
    const { manifest } = this;
    if (manifest.finished || this.cacheFailed) return;
    if (this.hostUrl && !(await cache.get(this.hostUrl))) await writeManifest(cache, this.hostUrl, emptyManifest());
    // Another tab or process may have finished meanwhile.
    if ((await storedManifest(this.op, cache, this.manifestUrl))?.finished) return;
    await writeManifest(cache, this.manifestUrl, {
      ...manifest,
      files: new Map([...this.leftovers, ...manifest.files]),
    });
  }

  private async checkDownload(file: string, check: Promise<unknown>): Promise<void> {
    const cause = await formatFault(check);
    if (!cause) return;
    const address = showUrl(this.urlOf(file));
    throw new FormatError(`${this.op}: the download of ${address} is unusable: ${cause.message}`, { cause });
  }

  private async outdated(file: string): Promise<IOError> {
    const stale = this.isBorrowed ? this.hostUrl! : this.manifestUrl;
    if (this.cache && !this.singleFile) await writeManifest(this.cache, stale, emptyManifest());
    const reason = 'the model changed on the server, and its other files are older; try again to get them all anew';
    return new IOError(`${this.op}: cannot download ${showUrl(this.urlOf(file))}: ${reason}`);
  }

  /**
   * A file that a cached model has loaded without, though the server may have it: the answer left doubt, or it was
   * never asked for. The model must still load with no network, so no answer means no file, for this load.
   */
  private async lateText(file: string, check: (text: string) => unknown): Promise<string | undefined> {
    const cache = this.cache!;
    // The first release marked a file of the hub only on a 404, but others on a 403 too.
    if (this.hub && this.manifest.inherited && (await isMarkedMissing(cache, this.keyOf(file)))) return undefined;
    if (this.unreachable) return undefined;
    let text, download;
    try {
      download = await this.request(file, true);
      if (!download) return undefined;
      text = await readWhole(this.reporting(file, download));
      if (!(await this.isStillServed())) return undefined;
    } catch (error) {
      if (!(error instanceof IOError)) throw error;
      this.unreachable = true;
      return undefined;
    }
    await this.checkDownload(file, Promise.resolve(text).then(check));
    await this.ifPossible(cache.put(this.keyOf(file), [utf8(text)]));
    this.note(file, download.version);
    return text;
  }

  /** Where no commit is known, whether the server's model is the cached one, as far as its settings show. */
  private async isStillServed(): Promise<boolean> {
    if (this.manifest.commit) return true;
    for (const [file, text] of this.unconfirmed) {
      const download = await this.request(file, true);
      // A browser drops a byte order mark when it reads a cached file.
      if (!download || (await readWhole(download.chunks())).trim() !== text.trim()) return false;
      this.unconfirmed.delete(file);
    }
    return true;
  }

  /** Gives nothing if the server has no such file, or seems to have none. */
  private async request(file: string, brief = false): Promise<Download | undefined> {
    const url = this.urlOf(file);
    const mayBeDisguised = !this.hub && !this.singleFile && !isRequired(file);
    for (let asked = 1; ; asked++) {
      let download;
      try {
        download = await this.start(file, brief);
      } catch (error) {
        // An extension's own files have no status: `fetch` rejects for one that is not there.
        if (mayBeDisguised && !isHttp(url) && error instanceof IOError) return undefined;
        throw error;
      }
      const { status, headers } = download.response;
      // For a missing file, object stores answer 403, and single-page apps their index page. So do a firewall and a
      // login that has lapsed, so such an answer is asked for twice, and never remembered.
      const isPage = status === 200 && headers.get('content-type')?.startsWith('text/html') && !/\.html?$/.test(file);
      const isDoubtful = (mayBeDisguised || brief) && (status === 403 || isPage);
      if (status === 200 && !isDoubtful) return download;
      download.cancel();
      if (isDoubtful && asked === 1 && !brief) continue;
      if (status === 404 && !this.manifest.files.has(file)) this.note(file, null);
      if (status === 404 || isDoubtful) return undefined;
      const advice =
        status === 401 || status === 403 ? '; check the name, and for a private or gated model pass { token }' : '';
      throw new IOError(`${this.op}: cannot download ${showUrl(url)}: the server answered ${status}${advice}`, {
        cause: status,
      });
    }
  }

  /** The hub's first answer fixes the commit, at which all other files are then asked for. */
  private async start(file: string, brief: boolean): Promise<Download> {
    const { hub, manifest } = this;
    const options: DownloadOptions = {
      label: `${this.op}: cannot download`,
      token: this.options.token,
      signal: this.options.signal,
      offlineAdvice: "Without a network, put the model's files in a folder and pass its path, such as './my-model'",
      brief,
      // What is kept for good must not come from a browser's HTTP cache, which may hold an older version.
      init: this.cache && globalThis.location && { cache: 'no-cache' },
    };
    const url = this.urlOf(file);
    const download = await Download.start(url, options);
    if (!hub || this.singleFile || manifest.finished || !this.mayLearnCommit) return download;
    const { response } = download;
    manifest.commit = commitOf(response);
    this.mayLearnCommit = !manifest.commit && !response.ok;
    if (manifest.commit || !response.ok) return download;
    try {
      manifest.commit = await askForCommit(hub, url, response, options);
    } catch (error) {
      download.cancel();
      throw error;
    }
    if (!manifest.commit) return download;
    // The branch may have moved between the two answers.
    download.cancel();
    return Download.start(this.urlOf(file), options);
  }

  private async *reporting(file: string, download: Download): AsyncGenerator<Uint8Array> {
    let loaded = 0;
    for await (const chunk of download.chunks()) {
      loaded += chunk.length;
      this.options.onProgress?.({ file, loaded, total: download.total });
      yield chunk;
    }
    if (loaded !== download.total) this.options.onProgress?.({ file, loaded, total: loaded });
  }

  /** For a write that the model can load without, as from a cache that is read-only. */
  private async ifPossible(write: Promise<unknown>): Promise<void> {
    await write.catch((error) => (error instanceof IOError ? this.reportCacheError(error) : Promise.reject(error)));
  }

  private reportCacheError(error: IOError): void {
    this.cacheFailed = true;
    this.options.onCacheError?.(error);
  }
}
