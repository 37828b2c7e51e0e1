/** Where a file comes from. A string is a URL if it has a scheme, and else a path (in a browser, against the page). */
export type Source =
  | string
  | URL
  | Response
  | Blob
  | ReadableStream<Uint8Array>
  | AsyncIterable<Uint8Array>
  | ArrayBufferLike
  | ArrayBufferView;

/** How far one file has come. */
export interface Progress {
  /** The file's name or address. */
  file: string;
  /** Bytes so far. */
  loaded: number;
  /** Bytes in all, where the source tells. */
  total: number | undefined;
}
