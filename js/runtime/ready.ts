import { VERSION } from 'fourlane:packaged';
import { InitError } from '../errors.js';
import { ByteDot } from './border.js';
import { attachCore, core } from './core.js';
import { loadExtensions } from './extensions.js';
import { loadBinary, loadChosenBinary } from './loader/binary.js';
import type { Binary } from './loader/binary.js';
import { chooseBuild, chooseThreads, whyNotRelaxed } from './loader/choice.js';
import { instantiate, reserveMemory } from './loader/instance.js';
import { checkedOptions, fixedBinary } from './loader/options.js';
import type { ReadyOptions } from './loader/options.js';
import { startWorkers } from './loader/workers.js';
import { nameOf } from './wire.js';

export type { ReadyOptions };

/** What is running, as {@link info} reports it. */
export interface Info {
  /** The version of the package. */
  version: string;
  /** The instruction set of the chosen build. */
  simd: 'simd128' | 'relaxed';
  /** The number of threads that compute, the caller's included. */
  threads: number;
  /**
   * How 8-bit products run. The relaxed dot-add takes whole bytes as `'unsigned'` on x86 with VNNI, and as `'signed'` on
   * Arm. Elsewhere the bytes are `'widened'` to 16 bits, which is half as fast or less.
   */
  int8: 'unsigned' | 'signed' | 'widened';
  /** Why a faster mode is off, a sentence each. */
  notes: string[];
}

interface Running {
  options: ReadyOptions;
  binary: Binary;
  memory: WebAssembly.Memory;
  threads: number;
  notes: string[];
}

let running: Running | undefined;
let lastCall: Promise<unknown> = Promise.resolve();

async function start(options: ReadyOptions): Promise<Running> {
  const notes: string[] = [];
  const oneThread = (reason: string) => {
    notes.push(`Threads are off: ${reason}.`);
    return 1;
  };
  const fixed = fixedBinary(options);
  const load = (threaded: boolean) =>
    fixed ? loadBinary(fixed) : loadChosenBinary(chooseBuild(options, threaded), options);

  let threads = chooseThreads(options, notes, oneThread);
  let binary = await load(threads > 1);
  if (binary.simd === 'relaxed' && options.relaxedSimd === false) {
    throw new InitError(`ready: relaxedSimd is false, but wasm gives the ${binary.name} build`);
  }
  let memory = reserveMemory(binary.threaded, options.maxMemory, notes);
  if (!memory && binary.threaded && !fixed) {
    threads = oneThread('shared memory was refused');
    binary = await load(false);
    memory = reserveMemory(binary.threaded, options.maxMemory, notes);
  }
  if (!memory) throw new InitError(`ready: the engine refused the memory for the ${binary.name} build`);

  const absent = fixed ? `wasm gives the ${binary.name} build` : 'this copy of the package was built without';
  if (threads > 1 && !binary.threaded) threads = oneThread(fixed ? absent : `${absent} them`);
  if (binary.simd !== 'relaxed') {
    notes.push(`Relaxed SIMD is off: ${fixed ? absent : (whyNotRelaxed(options) ?? `${absent} it`)}.`);
  }

  // Before the workers start, so that a failure leaves nothing running.
  const [{ core: bindings, exports }, startExtensions] = await Promise.all([
    instantiate(binary.module, memory),
    loadExtensions(options, binary.threaded),
  ]);
  await startExtensions(memory);
  if (threads > 1) {
    try {
      await startWorkers(exports, binary.module, memory, threads);
    } catch (error) {
      threads = oneThread(`a worker failed to start (${(error as Error).message})`);
    }
  }
  attachCore(bindings, memory, { trackLeaks: options.trackLeaks ?? false });
  return { options, binary, memory, threads, notes };
}

/** An option agrees if it asks for what is running, or for what the first call asked. */
async function checkAgreement(options: ReadyOptions, { options: first, binary, threads }: Running): Promise<void> {
  const agreeing = {
    threads: [threads, first.threads, 'auto'],
    relaxedSimd: [binary.simd === 'relaxed', first.relaxedSimd ?? true],
    maxMemory: [first.maxMemory],
    trackLeaks: [first.trackLeaks ?? false],
  };
  for (const [key, values] of Object.entries<unknown[]>(agreeing)) {
    const value = options[key as keyof typeof agreeing];
    if (value === undefined || values.includes(value)) continue;
    throw new InitError(`ready: ${key} is ${value}, but the library already runs with ${values[0] ?? 'no limit'}`);
  }
  const fixed = fixedBinary(options);
  if (!fixed || fixed === first.wasm) return;
  const { name } = await loadBinary(fixed);
  if (name !== binary.name) {
    throw new InitError(`ready: wasm gives the ${name} build, but the library already runs ${binary.name}`);
  }
}

/** Loads for the entries imported since the last call. Where this one names no binary, what earlier ones said holds. */
async function extend({ wasm, extensions }: ReadyOptions, { options, binary, memory }: Running): Promise<void> {
  const sources = { wasm: typeof wasm === 'function' ? wasm : options.wasm, extensions: { ...options.extensions } };
  for (const [entry, source] of Object.entries(extensions!)) if (source) sources.extensions[entry] = source;
  const startExtensions = await loadExtensions(sources, binary.threaded);
  await startExtensions(memory);
  options.extensions = sources.extensions;
}

/**
 * Loads the fastest build that this engine can run, and starts its threads. Await it before any other call.
 * It also loads the binaries of the imported entries that have their own; after a later `import()`, call it again.
 * It may be called again, also after a failure; options that conflict with the running library reject.
 *
 * @throws {@link InitError} if the binary cannot be fetched or run. The message gives its address and the cure.
 */
export async function ready(options?: ReadyOptions): Promise<void> {
  const checked = checkedOptions(options);
  // Calls take turns, so each one meets a library that is either running or not.
  const call = lastCall.then(async () => {
    if (running) {
      await checkAgreement(checked, running);
      await extend(checked, running);
    } else {
      running = await start(checked);
    }
  });
  lastCall = call.catch(() => undefined);
  return call;
}

/** Whether {@link ready} has resolved. */
export function isReady(): boolean {
  return running !== undefined;
}

/** The version, the build that was chosen and its thread count, with the reason for each faster mode that is off. */
export function info(): Info {
  if (!running) throw new InitError('info: call `await ready()` first');
  const { binary, threads, notes } = running;
  const dot = nameOf(ByteDot, core.byteDot());
  const int8 = dot === 'unsigned' || dot === 'signed' ? dot : 'widened';
  return { version: VERSION, simd: binary.simd, threads, int8, notes: [...notes] };
}
