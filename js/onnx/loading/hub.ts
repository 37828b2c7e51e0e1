// A model on the hub. Its files are of one commit, and once they are cached it loads with no network.
import { IOError } from '../../index.js';
import { hubAddress } from '../../support/hub/address.js';
import { environment, findInFolder } from '../../support/hub/host.web.js';
import type { HubOptions } from '../../support/hub/options.js';
import { Remote } from '../../support/hub/remote.js';
import type { Progress, Source } from '../../support/sources/types.js';
import { isString } from '../../support/values.js';
import { type FileKind, readFile } from './whole.js';

export class HubFolder {
  private constructor(
    private readonly op: string,
    private readonly options: HubOptions,
    private readonly remote: Remote,
    private readonly id: string,
    readonly modelFile: string,
  ) {}

  /** Gives nothing unless `source` is like 'owner/name/file.onnx', and no file on the disk has that path. */
  static async open(op: string, source: Source, options: HubOptions): Promise<HubFolder | undefined> {
    const [, id, file] = (isString(source) && /^(\w[\w.-]*\/[\w./-]+)\/([^/?#]+\.onnx)$/i.exec(source)) || [];
    if (!id || (await findInFolder('.', source as string))) return undefined;
    const [{ url }, hub] = hubAddress(op, id, options);
    const remote = new Remote(op, { ...options, token: options.token ?? environment('HF_TOKEN') }, url, undefined, hub);
    if (options.cache !== false) await remote.useCache(options.cache, { file });
    return new HubFolder(op, options, remote, id, file);
  }

  async read<T>(file: string, kind: FileKind<T>): Promise<T> {
    const { op, options } = this;
    const { signal, onProgress } = options;
    let result: T;
    let last: Progress;
    // To check a file is to read it, so what the check made is kept.
    const found = await this.remote.find(file, async (stored) => {
      result = await readFile(op, stored, { signal, name: file, onProgress: (progress) => (last = progress) }, kind);
    });
    if (!found) {
      const advice = file === this.modelFile ? "; check the id, or if it is a path, start it with './'" : '';
      throw new IOError(`${op}: ${this.id} on the hub has no ${file}${advice}`, { cause: 'not found' });
    }
    if ('stored' in found) {
      if (!found.reported) onProgress?.(last!);
      return result!;
    }
    const { download } = found;
    const report = (progress: Progress) => onProgress?.({ ...progress, total: progress.total ?? download.total });
    return readFile(op, download.chunks(), { signal, name: file, onProgress: report }, kind).finally(() =>
      download.cancel(),
    );
  }

  finish(): Promise<void> {
    return this.remote.finish();
  }
}
