import { FormatError } from '../index.js';
import { joinBytes } from '../support/bytes.js';
import { type ByteSource, CHUNK_BYTES } from '../support/sources/origin.js';

/** Reads a source from front to back, holding about one chunk. */
export class ByteReader {
  position = 0;
  private pending: Uint8Array = new Uint8Array(0);

  /** `label` starts every message: the operation and the file. */
  constructor(
    private readonly source: ByteSource,
    readonly label: string,
  ) {}

  /** How many bytes can still come, if that is known. */
  get remaining(): number | undefined {
    return this.source.size === undefined ? undefined : this.source.size - this.position;
  }

  refusal(reason: string, cause?: unknown): FormatError {
    return new FormatError(`${this.label}: ${reason}`, cause === undefined ? undefined : { cause });
  }

  /** Refuses a declared size that the source is known not to hold. */
  require(count: number, what: string): void {
    if (count > (this.remaining ?? Number.MAX_SAFE_INTEGER)) throw this.cutShort(count, this.remaining, what);
  }

  /** As `require`, and a stream of unknown length must show a first chunk before memory is spent on its word. */
  async confirm(count: number, what: string): Promise<void> {
    this.require(count, what);
    const wanted = Math.min(count, CHUNK_BYTES);
    const found = this.source.seekable ? wanted : (await this.peek(wanted)).length;
    if (found < wanted) throw this.cutShort(count, found, what);
  }

  /** The next `count` bytes, or all that are left, without consuming them. Valid until the next call. */
  async peek(count: number): Promise<Uint8Array> {
    const parts: Uint8Array[] = [];
    let gathered = 0;
    while (gathered + this.pending.length < count) {
      if (this.pending.length > 0) parts.push(this.pending.slice());
      gathered += this.pending.length;
      const chunk = await this.source.next(this.position + gathered);
      this.pending = chunk ?? new Uint8Array(0);
      if (!chunk) break;
    }
    if (parts.length > 0) this.pending = joinBytes([...parts, this.pending]);
    return this.pending.subarray(0, count);
  }

  /** Consumes exactly `count` bytes. They are valid until the next call. */
  async take(count: number, what: string): Promise<Uint8Array> {
    if (this.pending.length < count) {
      this.require(count, what);
      const found = (await this.peek(count)).length;
      if (found < count) throw this.cutShort(count, found, what);
    }
    return this.consume(count);
  }

  /** Consumes exactly `count` bytes, in whatever pieces they arrive. */
  async *pieces(count: number, what: string): AsyncGenerator<Uint8Array> {
    for (let done = 0; done < count;) {
      if (await this.atEnd()) throw this.cutShort(count, done, what);
      const piece = this.consume(Math.min(count - done, this.pending.length));
      done += piece.length;
      yield piece;
    }
  }

  /** Moves forward, by a seek where the source allows one. */
  async skipTo(position: number): Promise<void> {
    const count = position - this.position;
    this.require(count, 'its data');
    if (this.source.seekable) {
      this.consume(count);
      return;
    }
    for await (const _piece of this.pieces(count, 'its data'));
  }

  async atEnd(): Promise<boolean> {
    return (await this.peek(1)).length === 0;
  }

  private consume(count: number): Uint8Array {
    const bytes = this.pending.subarray(0, count);
    this.pending = this.pending.subarray(count);
    this.position += count;
    return bytes;
  }

  private cutShort(needed: number, found: number | undefined, what: string): FormatError {
    const left = found === undefined ? '' : `, but only ${found} are left`;
    return this.refusal(`the file is cut short, or its sizes are wrong: ${what} needs ${needed} bytes${left}`);
  }
}
