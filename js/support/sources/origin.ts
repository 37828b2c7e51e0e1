/** How many bytes are read or converted at a time. */
export const CHUNK_BYTES = 1 << 20;

/** Bytes in chunks, from a file, a stream or a member of an archive. */
export interface ByteSource {
  /** No more bytes than this will come. */
  readonly size?: number;
  /** Whether `next` honours its position. A stream gives its following chunk whatever is asked. */
  readonly seekable?: boolean;
  /** A chunk that is valid until the next call, or nothing at the end. */
  next(position: number): Promise<Uint8Array | undefined>;
}

/** An opened source. */
export interface Origin extends ByteSource {
  /** For messages and progress. */
  readonly name: string;
  /** The likely size, where `size` cannot be trusted. */
  readonly expectedSize?: number;
  /** The path or URL of a file in the same folder, as an index names its shards. */
  sibling?(name: string): string | URL;
  close?(): Promise<void>;
}
