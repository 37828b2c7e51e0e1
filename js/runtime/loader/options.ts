import { EXTENSIONS } from 'fourlane:packaged';
import { flag, guarded, numberKind, optionsOf } from '../parameters.js';
import { isPlainObject, tagOf } from '../values.js';

/** The options of {@link ready}. */
export interface ReadyOptions {
  /**
   * How many threads compute, the caller's included; at most 16 are used. The default is `'auto'`.
   * Where shared memory is not to be had, there is one, and `info().notes` says why.
   */
  threads?: number | 'auto';
  /** Whether to use relaxed SIMD, which is faster but rounds differently. By default, where the engine has it. */
  relaxedSimd?: boolean;
  /**
   * Where the binary comes from. A function is given the chosen build's file name, and returns its URL or path.
   * A URL, a path, bytes or a compiled module fix the build.
   */
  wasm?: ((file: string) => string | URL) | string | URL | ArrayBuffer | ArrayBufferView | WebAssembly.Module;
  /**
   * The binaries of the entries that have their own, such as `linalg`, for a host that cannot fetch them. One that is
   * left out comes from where the `wasm` function says, or from beside the JavaScript.
   */
  extensions?: {
    [entry: string]: string | URL | ArrayBuffer | ArrayBufferView | WebAssembly.Module | undefined;
  };
  /** The most bytes that the WebAssembly memory may grow to, from 2 MiB to the default of 4 GiB. */
  maxMemory?: number;
  /** Records where each live tensor was made, for `memory().leaks`. It slows every call. */
  trackLeaks?: boolean;
}

/** @internal */
export type BinarySource = string | URL | BufferSource | WebAssembly.Module;

/** INITIAL_MEMORY in CMakeLists.txt. @internal */
export const INITIAL_BYTES = 2 * 1024 * 1024;

/** @internal */
export const isAddress = (value: unknown): value is string | URL =>
  (typeof value === 'string' && value !== '') || tagOf(value) === 'URL';

const isSource = (value: unknown) =>
  isAddress(value) || ArrayBuffer.isView(value) || ['ArrayBuffer', 'WebAssembly.Module'].includes(tagOf(value));

const source = guarded('a URL, a path, bytes or a WebAssembly.Module', isSource);
const sources = optionsOf(Object.fromEntries(EXTENSIONS.map((name) => [name, source])));
const readyOptions = optionsOf<ReadyOptions>({
  threads: guarded(
    "'auto' or a whole number from 1",
    (value) => value === 'auto' || (Number.isInteger(value) && +value! > 0),
  ),
  relaxedSimd: flag,
  wasm: guarded(`a function, ${source.expected}`, (value) => typeof value === 'function' || isSource(value)),
  extensions: guarded('an object', isPlainObject),
  maxMemory: numberKind(`at least ${INITIAL_BYTES} bytes`, (value) => value >= INITIAL_BYTES),
  trackLeaks: flag,
});

/** A checked copy of the options. @internal */
export function checkedOptions(given: unknown = {}): ReadyOptions {
  const options = readyOptions.parse(given, 'ready', 'options');
  const extensions = { ...options.extensions };
  sources.parse(extensions, 'ready: extensions', 'options');
  return { ...options, extensions };
}

/** The `wasm` option, if it fixes the build. @internal */
export const fixedBinary = ({ wasm }: ReadyOptions): BinarySource | undefined =>
  typeof wasm === 'function' ? undefined : wasm;
