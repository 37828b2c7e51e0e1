import { ArgumentError, FormatError, IOError } from '../../index.js';
import { inspect, type Inspection, load, type Loaded, type LoadOptions, type Progress } from '../../io/index.js';
import { hasScheme, showUrl, staysInFolder } from '../../support/addresses.js';
import { utf8 } from '../../support/bytes.js';
import { hubAddress, parseUrl } from '../../support/hub/address.js';
import type { HubAddress } from '../../support/hub/commit.js';
import { environment, findInFolder, locatePath, readText } from '../../support/hub/host.web.js';
import { type Location, urlLocation } from '../../support/hub/location.js';
import { type Found, Remote } from '../../support/hub/remote.js';
import type { Check, Stored } from '../../support/hub/store.js';
import { isString, show, tagOf } from '../../support/values.js';
import { Config, parseJson } from '../config.js';
import type { ModelOptions, ModelSource } from '../options.js';

const ONNX_ADVICE = "an .onnx file runs with OnnxModel.load of 'fourlane/onnx'";

const isPath = (source: string) => /^([./\\]|[a-z]:[\\/])/i.test(source);

/** The files of one model, wherever they are: in a folder, on a server or on the hub. */
export class Repository {
  private location!: Location | { blob: Blob; file: string };
  private remote?: Remote;
  private onHub = false;
  private ofAdapter?: Repository;
  /** The only origin that gets the token, if the source is a second one, which may be a stranger's. */
  private tokenOrigin?: string;
  /** The bytes of each text that was asked for, or nothing if it was not there. Saving a model copies them. */
  readonly smallFiles = new Map<string, Uint8Array | undefined>();
  /** The source, if it is an id or a path. A URL may hold a secret. */
  name?: string;

  private constructor(
    readonly op: string,
    readonly options: ModelOptions,
  ) {}

  /** What is not the folder's model names itself as `guest`, and then leaves the cache's record of the model alone. */
  static async open(op: string, source: ModelSource, options: ModelOptions, guest?: string): Promise<Repository> {
    options.signal?.throwIfAborted();
    const repository = new Repository(op, options);
    await repository.locate(source, guest);
    return repository;
  }

  /** The files of `options.adapter`. A revision is the model's alone. */
  async adapter(): Promise<Repository | undefined> {
    if (this.ofAdapter || this.options.adapter === undefined) return this.ofAdapter;
    const adapter = new Repository(this.op, { ...this.options, revision: undefined });
    if ('url' in this.location) adapter.tokenOrigin = this.location.url.origin;
    await adapter.locate(this.options.adapter, 'adapter');
    return (this.ofAdapter = adapter);
  }

  /** The name of the one file that the source names, unless it names a folder. */
  get singleFile(): string | undefined {
    return this.location.file;
  }

  async text(file: string, check: (text: string) => unknown = () => true): Promise<string | undefined> {
    this.checkWanted(file);
    const found = this.remote ? undefined : await this.findAtHand(file);
    const text = await (found ? readText(this.op, found.stored) : this.remote?.text(file, check));
    this.smallFiles.set(file, text === undefined ? text : utf8(text));
    return text;
  }

  async json(file: string): Promise<unknown> {
    const parse = (text: string) => parseJson(`${this.op}: ${file}`, text);
    const text = await this.text(file, parse);
    return text === undefined ? undefined : parse(text);
  }

  /** A file that is not there gives a config with no keys, unless it is required. */
  async config(file: string, { required = false } = {}): Promise<Config> {
    if (this.singleFile) {
      const advice = /\.onnx$/i.test(this.singleFile) ? `; ${ONNX_ADVICE}` : '';
      throw new ArgumentError(`${this.op}: source must be a model's folder, not the file ${this}${advice}`);
    }
    const values = await this.json(file);
    if (values === undefined && required) throw this.lacks(file);
    return new Config(`${this.op}: ${file}`, values ?? {});
  }

  async inspect(file: string, advice?: string): Promise<Inspection> {
    const found = await this.find(file, inspect);
    if (!found) throw this.lacks(file, advice);
    const options = { signal: this.options.signal };
    if ('stored' in found) return inspect(found.stored, options);
    return inspect(found.download.chunks(), options).finally(() => found.download.cancel());
  }

  async load(file: string, options: LoadOptions): Promise<Loaded | undefined> {
    const found = await this.find(file, inspect);
    if (!found) return undefined;
    const { signal, onProgress } = this.options;
    if ('download' in found) {
      const report = ({ loaded, total }: Progress) =>
        onProgress?.({ file, loaded, total: total ?? found.download.total });
      return load(found.download.chunks(), { ...options, signal, onProgress: report }).finally(() =>
        found.download.cancel(),
      );
    }
    const report = found.reported ? undefined : (progress: Progress) => onProgress?.({ ...progress, file });
    return load(found.stored, { ...options, signal, onProgress: report });
  }

  lacks(file: string, advice = this.onHub ? "check the id; a path must be absolute or start with '.'" : ''): IOError {
    // The address of an .onnx file is taken for a folder, and a repository without safetensors often has such files.
    const hints = [advice, /onnx/i.test(String(this)) || file === 'model.safetensors' ? ONNX_ADVICE : ''];
    const message = [`${this.op}: ${this} has no ${file}`, ...hints.filter(Boolean)].join('; ');
    return new IOError(message, { cause: 'not found' });
  }

  /** Once the model has loaded, remembers which files it has and lacks, so that it loads again with no network. */
  async rememberMissing(): Promise<void> {
    await this.remote?.finish();
  }

  toString(): string {
    const { location } = this;
    if ('blob' in location) return location.file;
    return 'url' in location ? showUrl(location.url) : [location.path, location.file].filter(Boolean).join('/');
  }

  private async locate(source: ModelSource, guest?: string): Promise<void> {
    const { op, options } = this;
    const kind = tagOf(source);
    if (kind === 'Blob' || kind === 'File') {
      this.location = { blob: source as Blob, file: (source as File).name || 'the blob' };
      return;
    }
    if (!isString(source) && kind !== 'URL') {
      throw new ArgumentError(`${op}: source must be a path, a URL, a Hugging Face id or a Blob, not ${show(source)}`);
    }
    const address = String(source);
    const isOwn = isPath(address) || /^file:/i.test(address);
    let location: Location;
    let hub: HubAddress | undefined;
    if (isOwn) location = await locatePath(op, isPath(address) ? address : parseUrl(op, address));
    else if (hasScheme(address)) location = urlLocation(parseUrl(op, address));
    else [location, hub] = hubAddress(op, address, options);
    this.location = location;
    if (isPath(address) || hub) this.name = address;
    this.onHub = hub !== undefined;
    if (!('url' in location)) return;
    const isTrusted = (this.tokenOrigin ?? location.url.origin) === location.url.origin;
    const token = (isTrusted ? options.token : undefined) ?? (hub && environment('HF_TOKEN'));
    const { signal, onProgress, onCacheError } = options;
    this.remote = new Remote(op, { token, signal, onProgress, onCacheError }, location.url, location.file, hub);
    // A page's own files are left to the browser's HTTP cache, which notices when they change.
    if (!isOwn && options.cache !== false)
      await this.remote.useCache(options.cache, { checkOldWeights: inspect, guest });
  }

  private checkWanted(file: string): void {
    this.options.signal?.throwIfAborted();
    if (file !== this.singleFile && !staysInFolder(file)) {
      throw new FormatError(`${this.op}: ${this} refers to ${show(file)}, which is outside its folder`);
    }
  }

  async find(file: string, check: Check): Promise<Found | undefined> {
    this.checkWanted(file);
    return this.remote ? this.remote.find(file, check) : this.findAtHand(file);
  }

  private async findAtHand(file: string): Promise<{ stored: Stored } | undefined> {
    const { location } = this;
    const stored = 'path' in location ? await findInFolder(location.path, file) : (location as { blob: Blob }).blob;
    return stored ? { stored } : undefined;
  }
}
