import { BINARIES } from 'fourlane:packaged';
import { InitError } from '../../errors.js';
import { coreCount, whyNoThreads } from './host.web.js';
import type { ReadyOptions } from './options.js';

/** The size of the pool's tables in src/runtime. */
const MAX_THREADS = 16;

const I8X16_SWIZZLE = [0xfd, 0x0e];
const I8X16_RELAXED_SWIZZLE = [0xfd, 0x80, 0x02];

/** Whether the engine knows an instruction on two vectors, tried in a module of one function. */
function supports(instruction: number[]): boolean {
  const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const vectorToVector = [1, 6, 1, 0x60, 1, 0x7b, 1, 0x7b, 3, 2, 1, 0];
  const body = [0, 0x20, 0, 0x20, 0, ...instruction, 0x0b];
  const code = [10, body.length + 2, 1, body.length, ...body];
  return (
    typeof WebAssembly === 'object' && WebAssembly.validate(new Uint8Array([...header, ...vectorToVector, ...code]))
  );
}

/** Why relaxed SIMD cannot be used, or undefined if it can. */
export function whyNotRelaxed({ relaxedSimd }: ReadyOptions): string | undefined {
  if (relaxedSimd === false) return 'relaxedSimd is false';
  return supports(I8X16_RELAXED_SWIZZLE) ? undefined : 'this engine does not have it';
}

/** The name of the fastest build in this package that the engine can run. Threads gain more than relaxed SIMD. */
export function chooseBuild(options: ReadyOptions, threaded: boolean): string {
  if (!supports(I8X16_SWIZZLE)) {
    throw new InitError('ready: this engine lacks WebAssembly SIMD (Chrome 100, Firefox 100 and Safari 16.4 have it)');
  }
  const instructionSets = whyNotRelaxed(options) ? ['simd128'] : ['relaxed', 'simd128'];
  const suffixes = threaded ? ['-threads', ''] : ['', '-threads'];
  const wanted = suffixes.flatMap((suffix) => instructionSets.map((simd) => simd + suffix));
  const name = wanted.find((candidate) => candidate in BINARIES);
  if (!name) throw new InitError(`ready: this copy of the package was built without ${wanted[0]}`);
  return name;
}

/**
 * Beyond four, half of the reported cores are taken to be hyper-threads or efficiency cores, for which the others
 * would wait. Beyond eight threads, memory is the limit.
 */
const automaticThreads = (cores: number) => Math.min(cores, Math.max(4, cores >> 1), 8);

/** How many threads to start. `oneThread` notes a reason, and returns 1. */
export function chooseThreads(
  { threads = 'auto' }: ReadyOptions,
  notes: string[],
  oneThread: (reason: string) => number,
): number {
  const obstacle = threads === 1 ? 'threads is 1' : whyNoThreads();
  if (obstacle) return oneThread(obstacle);
  const count = threads === 'auto' ? automaticThreads(coreCount()) : threads;
  if (count === 1) return oneThread('only one core is available');
  if (count > MAX_THREADS) notes.push(`At most ${MAX_THREADS} threads are used.`);
  return Math.min(count, MAX_THREADS);
}
