import { IOError } from '../index.js';
import { announcedLength, isHttp, networkReason, showUrl } from './addresses.js';
import { extendCrc } from './crc.js';

/** The pauses before each further attempt. Any progress starts them again. */
const RETRY_DELAYS_MS = [250, 500, 1000];
const SILENCE_SECONDS = 30;
const BRIEF_SILENCE_SECONDS = 3;
/** The hub counts requests in windows of this length. A server that asks for a longer wait is not waited for. */
const MAX_WAIT_SECONDS = 300;

export interface DownloadOptions {
  /** Starts every message, as in 'load: cannot read'. */
  label: string;
  token?: string;
  signal?: AbortSignal;
  /** What to do if the server cannot be reached. */
  offlineAdvice?: string;
  /** For what the caller can do without: one attempt, and a short wait for its answer. */
  brief?: boolean;
  init?: RequestInit;
}

const isTransient = (status: number) => status === 408 || status === 429 || status >= 500;

/** The header that names the version of these very bytes, if one does: a strong validator of RFC 9110, 8.8. */
function validatorHeader({ headers }: Response): string | undefined {
  if (headers.has('content-encoding')) return undefined;
  const tag = headers.get('etag');
  if (tag) return tag.startsWith('W/') ? undefined : 'etag';
  // A file may change twice within the second that a date names.
  const age = Date.parse(headers.get('date') ?? '') - Date.parse(headers.get('last-modified') ?? '');
  return age >= 1000 ? 'last-modified' : undefined;
}

/** The wait that a refusal asks for. `RateLimit` lists quotas: `r` is what is left of one, `t` when it is renewed. */
function secondsAsked({ status, headers }: Response): number {
  const after = headers.get('retry-after') ?? '';
  const quotas = status === 429 ? (headers.get('ratelimit') ?? '').split(',') : [];
  const waits = quotas.filter((quota) => !/;\s*r=[1-9]/.test(quota)).map((quota) => /;\s*t=(\d+)/.exec(quota)?.[1]);
  const retryAfter = Number.isNaN(Number(after)) ? (Date.parse(after) - Date.now()) / 1000 : after;
  return Math.ceil(Math.max(0, ...[retryAfter, ...waits].map((wait) => Number(wait) || 0)));
}

function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, milliseconds);
    signal?.addEventListener('abort', wake);
  });
}

/** One file by `fetch`. It retries what may pass, and continues a broken transfer if the file is still the same. */
export class Download {
  /** The answer that describes the file. Its body is read through `chunks`. */
  response!: Response;
  private attempt?: AbortController;
  private failures = 0;
  private rangesWork = true;
  private cancelled = false;

  private constructor(
    private readonly url: URL,
    private readonly options: DownloadOptions,
  ) {}

  static async start(url: URL, options: DownloadOptions): Promise<Download> {
    const download = new Download(url, options);
    download.response = await download.request(0);
    if (!download.response.ok) download.cancel();
    return download;
  }

  get total(): number | undefined {
    return announcedLength(this.response);
  }

  /** Two downloads of one URL with the same version have the same bytes. Empty if the server does not tell. */
  get version(): string {
    const header = validatorHeader(this.response);
    return header ? this.response.headers.get(header)! : '';
  }

  cancel(): void {
    this.cancelled = true;
    this.attempt?.abort();
  }

  async *chunks(): AsyncGenerator<Uint8Array> {
    let [delivered, deliveredCrc] = [0, 0];
    let part = { response: this.response, start: 0, size: 0 };
    try {
      for (; ; part = await this.resume(delivered)) {
        // With no version, the file is fetched from its start again, and a checksum shows whether that is the same.
        const checksums = !this.version;
        const reader = part.response.body?.getReader();
        let [position, repeatedCrc] = [part.start, 0];
        let failure: unknown;
        while (reader) {
          const result = await this.unlessSilent(reader.read()).catch((cause) => void (failure = cause));
          if (!result?.value) break;
          const repeated = result.value.subarray(0, Math.max(0, delivered - position));
          const fresh = result.value.subarray(repeated.length);
          position += result.value.length;
          if (checksums && repeated.length > 0) {
            repeatedCrc = extendCrc(repeatedCrc, repeated);
            if (position >= delivered && repeatedCrc !== deliveredCrc) throw this.changed();
          }
          if (fresh.length === 0) continue;
          if (checksums) {
            deliveredCrc = extendCrc(deliveredCrc, fresh);
            // Only now is it known that this answer's version, if it has one, is that of all the bytes so far.
            this.response = part.response;
          }
          delivered = position;
          this.failures = 0;
          yield fresh;
        }
        this.options.signal?.throwIfAborted();
        if (!failure && position >= part.size) {
          if (position < delivered) throw this.changed();
          return;
        }
        await this.beforeRetry(`${failure ? networkReason(failure) : 'the answer ends early'}; try again`, failure);
      }
    } finally {
      this.cancel();
    }
  }

  /** An answer that starts at or before byte `from`, and the size of the whole file if the answer is a range of it. */
  private async resume(from: number): Promise<{ response: Response; start: number; size: number }> {
    const header = validatorHeader(this.response);
    const mayBeRange = this.rangesWork && header;
    const response = await this.request(mayBeRange ? from : 0);
    const isSame = !header || response.headers.get(header) === this.version;
    if (response.status === 200) {
      if (!isSame) throw this.changed();
      return { response, start: 0, size: 0 };
    }
    if (!mayBeRange || (response.status !== 206 && response.status !== 416)) {
      throw this.error(`it broke off, and then the server answered ${response.status}; try again`, response);
    }
    // Across origins a browser may hide this header. Then the range is of no use, like a wrong one.
    const [, start, size] = /^bytes (\d+)-\d+\/(\d+)$/.exec(response.headers.get('content-range') ?? '') ?? [];
    if (isSame && Number(start) <= from && Number(size) === (this.total ?? Number(size))) {
      return { response, start: Number(start), size: Number(size) };
    }
    this.rangesWork = false;
    return this.resume(from);
  }

  private async request(from: number): Promise<Response> {
    const { token, signal, brief, init } = this.options;
    // Across origins If-Range needs the server's leave, so there the answer's version alone decides. In older
    // browsers Range needs it too, so the last attempt goes without.
    const crossesOrigins = from > 0 && globalThis.location && this.response.type === 'cors';
    for (;;) {
      signal?.throwIfAborted();
      const ranged = from > 0 && !(crossesOrigins && this.failures === RETRY_DELAYS_MS.length);
      const headers = {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(ranged && { range: `bytes=${from}-` }),
        ...(ranged && !crossesOrigins && { 'if-range': this.version }),
      };
      this.attempt?.abort();
      this.attempt = new AbortController();
      let response;
      try {
        const answer = fetch(this.url, { ...init, headers, signal: this.attempt.signal });
        response = await this.unlessSilent(answer, brief ? BRIEF_SILENCE_SECONDS : SILENCE_SECONDS);
      } catch (cause) {
        await this.beforeRetry([networkReason(cause), this.adviceOnNoAnswer(cause)].filter(Boolean).join('. '), cause);
        continue;
      }
      const { status } = response;
      if (!isTransient(status)) return response;
      const seconds = secondsAsked(response);
      const meaning = status === 429 ? 'too many requests' : 'a fault on its side';
      const advice = `try again ${seconds ? `in ${seconds} s` : 'later'}`;
      await this.beforeRetry(`the server answered ${status}, ${meaning}; ${advice}`, response, seconds);
    }
  }

  /** Waits for the network. The clock runs only here, so a slow reader is not taken for a silent server. */
  private unlessSilent<T>(answer: Promise<T>, seconds = SILENCE_SECONDS): Promise<T> {
    const { signal } = this.options;
    let timer: ReturnType<typeof setTimeout>;
    let abort: () => void;
    return new Promise<T>((resolve, reject) => {
      timer = setTimeout(() => reject(new Error(`the server sent nothing for ${seconds} s`)), 1000 * seconds);
      abort = () => reject(signal!.reason);
      signal?.addEventListener('abort', abort);
      if (signal?.aborted) abort();
      answer.then(resolve, reject);
    }).finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    });
  }

  private adviceOnNoAnswer(cause: unknown): string | undefined {
    if (!isHttp(this.url)) return undefined;
    // A browser gives one TypeError for every cause.
    const page = globalThis.location?.origin;
    const mayBeRefused = page && page !== this.url.origin && navigator.onLine && (cause as Error).name === 'TypeError';
    return mayBeRefused
      ? `Either the server cannot be reached, or it does not allow ${page} by Access-Control-Allow-Origin (CORS)`
      : this.options.offlineAdvice;
  }

  private async beforeRetry(reason: string, cause: unknown, seconds = 0): Promise<void> {
    const { signal, brief } = this.options;
    this.attempt?.abort();
    signal?.throwIfAborted();
    const isHopeless = brief || this.cancelled || !isHttp(this.url) || seconds > MAX_WAIT_SECONDS;
    if (isHopeless || this.failures === RETRY_DELAYS_MS.length) throw this.error(reason, cause);
    await sleep(Math.max(RETRY_DELAYS_MS[this.failures++], 1000 * seconds), signal);
  }

  private changed(): IOError {
    return this.error('it broke off, and meanwhile the file changed on the server; try again', this.response);
  }

  private error(reason: string, cause: unknown): IOError {
    return new IOError(`${this.options.label} ${showUrl(this.url)}: ${reason}`, { cause });
  }
}
