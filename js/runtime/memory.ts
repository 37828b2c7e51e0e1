import { heapBytes, tracksLeaks } from './core.js';
import { reclaimed } from './handle.js';
import { query } from './invoke.js';
import { listLeaks } from './leaks.js';
import type { Leak } from './leaks.js';
import { requireNoSurplus } from './signature.js';

/** What {@link memory} reports. */
export interface MemoryInfo {
  /** The number of live handles: dense, sparse and quantized tensors, views included. */
  tensors: number;
  /** The bytes of their elements, and of what graphs have saved. Shared storage counts once. */
  bytes: number;
  /** The most that `bytes` has been, with the scratch memory of ops. */
  peakBytes: number;
  /** The size of the WebAssembly memory. It never shrinks. */
  heapBytes: number;
  /** How many tensors were garbage collected undeleted, and freed only then. */
  reclaimed: number;
  /** Where each live tensor was made. Only after `ready({ trackLeaks: true })`. */
  leaks?: Leak[];
}

/** Counts what is alive. A loop that leaks shows as a `tensors` that grows. */
export function memory(...surplus: []): MemoryInfo {
  requireNoSurplus('memory', '', surplus);
  return {
    tensors: query('memory', 'liveHandles', []),
    bytes: query('memory', 'bytesInUse', []),
    peakBytes: query('memory', 'peakBytes', []),
    heapBytes: heapBytes(),
    reclaimed,
    ...(tracksLeaks && { leaks: listLeaks() }),
  };
}
