import { ArgumentError, FourlaneError, IOError } from '../../index.js';
import { bytesOf } from '../bytes.js';
import { announcedLength, hasScheme, networkReason, showUrl, siblingUrl } from '../addresses.js';
import { Download, type DownloadOptions } from '../download.js';
import { isString, show, tagOf } from '../values.js';
import { openFile } from './files.web.js';
import { CHUNK_BYTES, type Origin } from './origin.js';
import type { Source } from './types.js';

export type OpenOptions = Pick<DownloadOptions, 'signal' | 'token'>;

function readFailure(op: string, name: string, cause: unknown): FourlaneError {
  if (cause instanceof FourlaneError) return cause;
  return new IOError(`${op}: cannot read ${name}: ${networkReason(cause)}`, { cause });
}

function fromBytes(bytes: Uint8Array): Origin {
  return {
    name: 'the data',
    size: bytes.length,
    seekable: true,
    next: async (position) => (position < bytes.length ? bytes.subarray(position, position + CHUNK_BYTES) : undefined),
  };
}

function fromBlob(op: string, blob: Blob): Origin {
  const name = (blob as File).name || 'the blob';
  return {
    name,
    size: blob.size,
    seekable: true,
    async next(position) {
      // Each read of a blob is a round trip to another process, so the chunks are larger.
      const piece = blob.slice(position, position + 4 * CHUNK_BYTES);
      const buffer = await piece.arrayBuffer().catch((cause) => Promise.reject(readFailure(op, name, cause)));
      return buffer.byteLength > 0 ? new Uint8Array(buffer) : undefined;
    },
  };
}

/** Safari's streams are not async iterables, and elsewhere an iterator cannot cancel a read that is waiting. */
function iterate(op: string, stream: ReadableStream | AsyncIterable<unknown>): AsyncIterator<unknown> {
  if (!('getReader' in stream)) return stream[Symbol.asyncIterator]();
  if (stream.locked) throw new ArgumentError(`${op}: source is a stream that has been read, or is being read`);
  const reader = stream.getReader();
  return { next: () => reader.read(), return: () => reader.cancel().then(() => ({ done: true, value: undefined })) };
}

function fromStream(op: string, stream: ReadableStream | AsyncIterable<unknown>, name = 'the stream'): Origin {
  const chunks = iterate(op, stream);
  return {
    name,
    async next() {
      let result;
      try {
        result = await chunks.next();
      } catch (cause) {
        throw readFailure(op, name, cause);
      }
      if (result.done) return undefined;
      if (ArrayBuffer.isView(result.value)) return bytesOf(result.value);
      throw new ArgumentError(`${op}: source must be a stream of bytes, but it gave ${show(result.value)}`);
    },
    // Not awaited: a stalled source would hold up the abort that is meant to end it.
    close: async () => void Promise.resolve(chunks.return?.()).catch(() => undefined),
  };
}

function fromResponse(
  op: string,
  response: Response,
  url = response.url ? new URL(response.url) : undefined,
  body: ReadableStream | AsyncIterable<unknown> | null = response.body,
): Origin {
  const name = url ? showUrl(url) : 'the response';
  if (!response.ok) {
    response.body?.cancel().catch(() => undefined);
    const status = `${response.status} ${response.statusText}`.trim();
    throw new IOError(`${op}: cannot read ${name}: the server answered ${status}`, { cause: response });
  }
  if (response.bodyUsed) throw new ArgumentError(`${op}: source is a Response whose body has been read`);
  const expectedSize = announcedLength(response);
  return {
    ...(body ? fromStream(op, body, name) : fromBytes(new Uint8Array(0))),
    name,
    expectedSize,
    // Across origins Content-Encoding is hidden, so the length may count compressed bytes.
    size: response.type === 'basic' ? expectedSize : undefined,
    sibling: url && ((file) => siblingUrl(url, file)),
  };
}

async function fromAddress(op: string, address: string, { signal, token }: OpenOptions): Promise<Origin> {
  let location: string | URL = address;
  try {
    if (hasScheme(address)) location = new URL(address);
  } catch (cause) {
    throw new ArgumentError(`${op}: source ${show(address)} is not a valid URL`, { cause });
  }
  const opened = isString(location) || location.protocol === 'file:' ? await openFile(op, location) : location;
  if ('next' in opened) return opened;
  const download = await Download.start(opened, { label: `${op}: cannot read`, signal, token });
  // The address that was asked for finds the shards; the one redirected to is often a signed link to one file.
  return { ...fromResponse(op, download.response, opened, download.chunks()), close: async () => download.cancel() };
}

/** A view of the source, if it is bytes in memory. */
export function bytesAtHand(source: Source): Uint8Array | undefined {
  if (ArrayBuffer.isView(source)) return bytesOf(source);
  return tagOf(source).endsWith('ArrayBuffer') ? new Uint8Array(source as ArrayBuffer) : undefined;
}

export async function openSource(op: string, source: Source, options: OpenOptions): Promise<Origin> {
  const kind = tagOf(source);
  if ((isString(source) && source !== '') || kind === 'URL') return fromAddress(op, String(source), options);
  const bytes = bytesAtHand(source);
  if (bytes) return fromBytes(bytes);
  if (kind === 'Blob' || kind === 'File') return fromBlob(op, source as Blob);
  if (kind === 'Response') return fromResponse(op, source as Response);
  if (kind === 'ReadableStream' || Symbol.asyncIterator in Object(source)) {
    return fromStream(op, source as ReadableStream);
  }
  const kinds = 'a path, a URL, a Response, a Blob, a stream or bytes';
  throw new ArgumentError(`${op}: source must be ${kinds}, not ${show(source)}`);
}
