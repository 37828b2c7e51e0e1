import { type OpenOptions, openSource } from './open.js';
import type { Origin } from './origin.js';
import type { Progress, Source } from './types.js';

export interface ReadOptions extends OpenOptions {
  onProgress?: (progress: Progress) => void;
}

/** Settles with `promise`, or sooner with the signal's reason. */
export function untilAborted<T>(promise: Promise<T>, signal?: AbortSignal): Promise<T> {
  if (!signal) return promise;
  return new Promise<T>((resolve, reject) => {
    const abort = () => reject(signal.reason);
    signal.addEventListener('abort', abort);
    void promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Opens a source for `parse`, with progress and abort, and closes it afterwards. */
export async function withSource<T>(
  op: string,
  source: Source,
  { onProgress, signal, token }: ReadOptions,
  parse: (origin: Origin) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const origin = await openSource(op, source, { signal, token });
  const { name: file, size, expectedSize = size } = origin;
  let loaded = 0;
  const next = async (position: number) => {
    signal?.throwIfAborted();
    const chunk = await untilAborted(origin.next(position), signal);
    if (chunk) {
      loaded = position + chunk.length;
      onProgress?.({ file, loaded, total: loaded <= (expectedSize ?? -1) ? expectedSize : undefined });
    }
    return chunk;
  };
  try {
    const result = await parse({ ...origin, next });
    // Whatever was skipped counts as done, so that the last report always has `loaded` equal to `total`.
    if (loaded !== expectedSize) onProgress?.({ file, loaded: size ?? loaded, total: size ?? loaded });
    signal?.throwIfAborted();
    return result;
  } finally {
    await origin.close?.();
  }
}
