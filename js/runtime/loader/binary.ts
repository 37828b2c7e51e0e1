import { BINARIES, VERSION } from 'fourlane:packaged';
import { ArgumentError, InitError } from '../../errors.js';
import { show, tagOf } from '../values.js';
import { openBinary } from './host.web.js';
import { fixedBinary, isAddress } from './options.js';
import type { BinarySource, ReadyOptions } from './options.js';

/** A compiled build. */
export interface Binary {
  module: WebAssembly.Module;
  name: string;
  simd: 'simd128' | 'relaxed';
  threaded: boolean;
}

/** Where each of some binaries lies beside the JavaScript, by its name. */
export type Addresses = Record<string, () => string | URL>;

const IS_CORE = /^(simd128|relaxed)/;
const fileOf = (name: string) => `fourlane-${name}.wasm`;

const CURE =
  'Copy the files of node_modules/fourlane/dist/wasm there, or say where they are: ' +
  "ready({ wasm: (file) => '/wasm/' + file })";

function failure(origin: string, problem: string, cause?: unknown): InitError {
  return new InitError(`ready: could not load ${origin}: ${problem}`, cause === undefined ? undefined : { cause });
}

function asBytes(data: BufferSource): Uint8Array {
  return ArrayBuffer.isView(data)
    ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
    : new Uint8Array(data);
}

async function compileBytes(data: BufferSource, origin: string): Promise<WebAssembly.Module> {
  const start = String.fromCharCode(...asBytes(data).subarray(0, 64));
  if (!start.startsWith('\0asm')) {
    const content = /^[^\w]*</.test(start) ? 'an HTML page' : 'something else';
    throw failure(origin, `it is not WebAssembly but ${content}. ${CURE}`);
  }
  try {
    return await WebAssembly.compile(data);
  } catch (cause) {
    const causes =
      'The file may be cut short, this engine may be too old for that build, ' +
      "or a content security policy may lack 'wasm-unsafe-eval'";
    throw failure(origin, `${(cause as Error).message}. ${causes}`, cause);
  }
}

async function compileAddress(address: string): Promise<WebAssembly.Module> {
  let bytes: BufferSource;
  try {
    const file = await openBinary(address);
    if ('ok' in file) {
      if (!file.ok) throw new Error(`the server answered ${file.status}`);
      // Only streaming lets a browser cache the machine code, but it takes one MIME type and explains no failure.
      const streamed = await WebAssembly.compileStreaming?.(file.clone()).catch(() => undefined);
      if (streamed) return streamed;
    }
    bytes = 'ok' in file ? await file.arrayBuffer() : file;
  } catch (cause) {
    throw failure(address, `${(cause as Error).message}. ${CURE}`, cause);
  }
  return compileBytes(bytes, address);
}

/** Fetches and compiles as far as `source` needs it, and reads the label that scripts/lib/packaged.mjs appends. */
async function loadLabelled(source: BinarySource, option: string, neededInstead: (name: string) => string | false) {
  const origin = isAddress(source) ? String(source) : `the ${option} option`;
  let module = source as WebAssembly.Module;
  if (isAddress(source)) module = await compileAddress(origin);
  else if (tagOf(source) !== 'WebAssembly.Module') module = await compileBytes(source as BufferSource, origin);

  const [label = new ArrayBuffer(0)] = WebAssembly.Module.customSections(module, 'fourlane');
  const [version, name] = String.fromCharCode(...asBytes(label).subarray(0, 100)).split(' ');
  if (!name) throw failure(origin, `it is not one of fourlane's binaries. ${CURE}`);
  if (version !== VERSION) throw failure(origin, `it belongs to fourlane ${version}, and this is ${VERSION}. ${CURE}`);
  const instead = neededInstead(name);
  if (instead) throw failure(origin, `it is ${fileOf(name)}, but ${instead} is needed`);
  return { module, name };
}

/** Where the `wasm` function says that a binary is, or else its place beside the JavaScript. */
function addressOf(name: string, addresses: Addresses, { wasm }: ReadyOptions): string | URL {
  const file = fileOf(name);
  let address: unknown;
  if (typeof wasm === 'function') {
    address = wasm(file);
  } else {
    if (!addresses[name]) throw new InitError(`ready: this copy of the package was built without ${name}`);
    try {
      address = addresses[name]();
    } catch (cause) {
      throw failure(file, `this bundle does not know its own address. ${CURE}`, cause);
    }
  }
  if (isAddress(address)) return address;
  throw new ArgumentError(`ready: wasm must return a URL or a path for ${file}, not ${show(address)}`);
}

/** Loads whichever build of the core `source` is. */
export async function loadBinary(source: BinarySource): Promise<Binary> {
  const { module, name } = await loadLabelled(source, 'wasm', (name) => !IS_CORE.test(name) && 'a build of the core');
  return {
    module,
    name,
    simd: name.startsWith('relaxed') ? 'relaxed' : 'simd128',
    threaded: name.endsWith('-threads'),
  };
}

export const loadChosenBinary = (name: string, options: ReadyOptions): Promise<Binary> =>
  loadBinary(addressOf(name, BINARIES, options));

/** Loads the binary of an entry. It imports the core's memory, so it has one form for a shared memory and one without. */
export async function loadExtensionBinary(
  entry: string,
  addresses: Addresses,
  threaded: boolean,
  options: ReadyOptions,
): Promise<WebAssembly.Module> {
  const wanted = threaded ? `${entry}-threads` : entry;
  const given = options.extensions?.[entry];
  try {
    const source = given ?? addressOf(wanted, addresses, options);
    return (await loadLabelled(source, `extensions.${entry}`, (name) => name !== wanted && fileOf(wanted))).module;
  } catch (error) {
    // A host that hands over the core's binary may have no way to fetch one.
    if (!given && fixedBinary(options)) (error as Error).message += `. Or pass it too: extensions: { ${entry} }`;
    throw error;
  }
}
