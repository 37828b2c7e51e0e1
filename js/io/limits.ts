/** What a file may ask of a parser. Each is far above any published model. */
export const LIMITS = {
  headerBytes: 100_000_000,
  tensors: 1_000_000,
  nesting: 32,
  /** Values in a header, array elements included. A large vocabulary has about a million. */
  headerValues: 10_000_000,
} as const;

export { CHUNK_BYTES } from '../support/sources/origin.js';
