import { ArgumentError } from '../../index.js';
import { staysInFolder } from '../../support/addresses.js';
import type { Download } from '../../support/download.js';
import { HUB_OPTIONS, type HubOptions } from '../../support/hub/options.js';
import type { Stored } from '../../support/hub/store.js';
import { optionsOf, parseOptions, refuse } from '../../support/kinds.js';
import { openSource } from '../../support/sources/open.js';
import { isString } from '../../support/values.js';
import { Repository } from './repository.js';

const OP = 'download';
const OPTIONS = /* @__PURE__ */ optionsOf<HubOptions>(HUB_OPTIONS);

interface Body {
  total: number | undefined;
  chunks: AsyncGenerator<Uint8Array>;
  cancel?(): void;
}

/** The file is open only while it is being read, so a body that nobody reads holds nothing. */
async function storedBody(stored: Stored): Promise<Body> {
  async function* read(): AsyncGenerator<Uint8Array> {
    const origin = await openSource(OP, stored, {});
    try {
      for (let done = 0, chunk; (chunk = await origin.next(done)); done += chunk.length) yield chunk.slice();
    } finally {
      await origin.close?.();
    }
  }
  const origin = await openSource(OP, stored, {});
  await origin.close?.();
  return { total: origin.size, chunks: read() };
}

const liveBody = (download: Download): Body => ({
  total: download.total,
  chunks: download.chunks(),
  cancel: () => download.cancel(),
});

function respond(file: string, { total, chunks, cancel }: Body, { signal, onProgress }: HubOptions): Response {
  let loaded = 0;
  const stop = async () => {
    cancel?.();
    await chunks.return(undefined);
  };
  async function pull(stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    signal?.throwIfAborted();
    const { value } = await chunks.next();
    loaded += value?.length ?? 0;
    if (value) onProgress?.({ file, loaded, total });
    else if (loaded !== total || total === 0) onProgress?.({ file, loaded, total: loaded });
    return value ? stream.enqueue(value) : stream.close();
  }
  const body = new ReadableStream<Uint8Array>(
    { pull: (stream) => pull(stream).catch((error) => stop().then(() => Promise.reject(error))), cancel: stop },
    { highWaterMark: 0 },
  );
  return new Response(body, { headers: total === undefined ? {} : { 'content-length': String(total) } });
}

/**
 * One file of a folder, a server or a repository on the Hugging Face hub, through the models' cache. Once it has been
 * downloaded it needs no network. The body is a stream, which `load` of 'fourlane/io' takes.
 *
 * @example
 * const config = await (await download('sentence-transformers/all-MiniLM-L6-v2', 'config.json')).json();
 */
export async function download(
  source: string | URL,
  file: string,
  options: HubOptions = {},
  ...surplus: never[]
): Promise<Response> {
  // The cache keeps its own records under such names.
  if (!isString(file) || !staysInFolder(file) || file.endsWith('.fourlane.json')) {
    refuse(file, OP, 'file', "the name of a file in or below the source's folder");
  }
  parseOptions(OP, OPTIONS, options, surplus);
  const repository = await Repository.open(OP, source, options, 'download');
  if (repository.singleFile) throw new ArgumentError(`${OP}: source must be a folder, not the file ${repository}`);
  const found = await repository.find(file, async () => true);
  if (!found) throw repository.lacks(file);
  if ('download' in found) return respond(file, liveBody(found.download), options);
  await repository.rememberMissing();
  options.signal?.throwIfAborted();
  return respond(file, await storedBody(found.stored), found.reported ? { signal: options.signal } : options);
}
