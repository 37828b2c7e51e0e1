// The border with WebAssembly: its functions, its memory, its errors, and when it may be called.
import {
  ArgumentError,
  DeletedError,
  DTypeError,
  GradError,
  InitError,
  OutOfMemoryError,
  ShapeError,
} from '../errors.js';
import type { FourlaneError } from '../errors.js';
import { ErrorKind } from './border.js';
import type { Bindings } from './border.js';
import { nameOf } from './wire.js';

type AsNumbers<Takes> = { [Place in keyof Takes]: Takes[Place] extends bigint ? bigint : number };

/** The Embind module: each binding by its name, taking the numbers that stand for its arguments. */
export type Core = {
  [Name in keyof Bindings]: (...args: AsNumbers<Bindings[Name]['takes']>) => Bindings[Name]['gives'];
};

/** What a binding returns if it threw; also a possible result. */
export const FAILED = -1;

const ERROR_CLASSES: Record<keyof typeof ErrorKind, typeof FourlaneError> = {
  shape: ShapeError,
  dType: DTypeError,
  argument: ArgumentError,
  deleted: DeletedError,
  grad: GradError,
  outOfMemory: OutOfMemoryError,
};

/** Why calls are refused for now. */
export interface Restriction {
  error: typeof FourlaneError;
  reason: string;
  /** Whether calls that neither allocate nor free may go on. */
  allowsQueries?: boolean;
}

const NOT_READY: Restriction = { error: InitError, reason: 'call `await ready()` first' };

export let restriction: Restriction | undefined = NOT_READY;
export let core: Core;
export let tracksLeaks = false;
let memory: WebAssembly.Memory;
const attachListeners: (() => void)[] = [];

/** Called once, by `ready`. */
export function attachCore(module: Core, heap: WebAssembly.Memory, options: { trackLeaks: boolean }): void {
  core = module;
  memory = heap;
  tracksLeaks = options.trackLeaks;
  restriction = undefined;
  for (const listener of attachListeners) listener();
}

/** Runs `listener` when the core arrives. */
export function onAttach(listener: () => void): void {
  attachListeners.push(listener);
}

/** Runs `body` while calls are refused. */
export function restricted<T>(reason: Restriction, body: () => T): T {
  const outer = restriction;
  restriction = reason;
  try {
    return body();
  } finally {
    restriction = outer;
  }
}

/** Throws unless `op` may allocate and free. */
export function requireCalls(op: string): void {
  if (restriction) throw new restriction.error(`${op}: ${restriction.reason}`);
}

/** Throws unless `op` may look at the core's state. */
export function requireQueries(op: string): void {
  if (!restriction?.allowsQueries) requireCalls(op);
}

/** Throws unless something may be deleted now. Before `ready`, there is no memory to protect. */
export function requireDeletes(): void {
  if (restriction !== NOT_READY) requireCalls('delete');
}

export function heapBytes(): number {
  return memory.buffer.byteLength;
}

/** A window on the heap. It goes stale with the next call that allocates. */
export function viewOf<View>(
  type: new (buffer: ArrayBuffer, byteOffset: number, length?: number) => View,
  address: number,
  length?: number,
): View {
  return new type(memory.buffer, address >>> 0, length);
}

/** The zero-terminated ASCII text at `address`. */
export function textAt(address: number): string {
  const bytes = viewOf(Uint8Array, address);
  return String.fromCharCode(...bytes.subarray(0, bytes.indexOf(0)));
}

/** Returns what a binding returned, or throws what it threw, as an error of the public function `op`. */
export function checked<Result extends number>(op: string, result: Result): Result {
  if (result !== FAILED || core.takeFailure() === 0) return result;
  throw new ERROR_CLASSES[nameOf(ErrorKind, core.errorKind())](`${op}: ${textAt(core.errorMessage())}`);
}
