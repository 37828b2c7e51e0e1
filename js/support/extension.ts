// An entry's side of a binary of its own. src/extensions/extension.h is the other side.
import { InitError, internals, type Tensor } from '../index.js';

const { addProduct, describe, registerExtension, uninitialized } = internals.extensions;

type Extension = Parameters<typeof registerExtension>[0];

/** A tensor arrives in C++ as the address of its elements, so it must be contiguous. */
type Argument = Tensor | number;

/** What the linker adds to every extension's exports. */
interface Runtime {
  _initialize(): void;
  emscripten_stack_get_current(): number;
  _emscripten_stack_restore(top: number): void;
}

/** The functions of a binary, whose signatures are `Kernels`, for the public function `op`. */
export type KernelsFor<Kernels> = (op: string) => Kernels;

/** Has `ready` load the binary of the entry `name`. Call it once, when the entry is imported. */
export function defineExtension<Kernels extends Record<keyof Kernels, (...args: never[]) => number | void>>(
  name: string,
  binaries: Extension['binaries'],
): KernelsFor<Kernels> {
  let kernels: Kernels | undefined;
  registerExtension({
    name,
    binaries,
    async start(module, memory) {
      try {
        kernels = (await instantiate(name, module, memory)) as Kernels;
      } catch (cause) {
        throw new InitError(`ready: the binary of ${name} did not start: ${(cause as Error).message}`, { cause });
      }
    },
  });
  return (op) => {
    if (kernels) return kernels;
    throw new InitError(`${op}: call \`await ready()\` after importing fourlane/${name}, to load its binary`);
  };
}

/** Blocks up to this size are used again within a call, so that a loop over small problems makes no tensors. */
const MOST_SPARE_BYTES = 16384;

/** An extension's heap. It is made of tensors, so it obeys maxMemory, shows in memory() and fails as they do. */
function scratchFor(name: string) {
  const blocks = new Map<number, { block: Tensor; spares?: number[] }>();
  const sparesBySize = new Map<number, number[]>();

  function allocate(signedBytes: number): number {
    let bytes = Math.max(signedBytes >>> 0, 16);
    let spares: number[] | undefined;
    if (bytes <= MOST_SPARE_BYTES) {
      bytes = 1 << (32 - Math.clz32(bytes - 1));
      spares = sparesBySize.get(bytes);
      if (spares?.length) return spares.pop()!;
      if (!spares) sparesBySize.set(bytes, (spares = []));
    }
    const block = uninitialized(name, [Math.ceil(bytes / 8)], 'float64');
    const { address } = describe(name, block);
    blocks.set(address, { block, spares });
    return address;
  }

  function release(signedAddress: number): void {
    const address = signedAddress >>> 0;
    const { block, spares } = blocks.get(address)!;
    if (spares) return void spares.push(address);
    block.delete();
    blocks.delete(address);
  }

  function releaseAll(): void {
    for (const { block } of blocks.values()) block.delete();
    blocks.clear();
    sparesBySize.clear();
  }

  return { allocate, release, releaseAll };
}

async function instantiate(name: string, module: WebAssembly.Module, memory: WebAssembly.Memory): Promise<unknown> {
  const scratch = scratchFor(name);
  const { exports } = await WebAssembly.instantiate(module, { env: { memory }, core: { addProduct }, scratch });
  const runtime = exports as unknown as Runtime;
  runtime._initialize();
  const top = runtime.emscripten_stack_get_current();

  function wired(argument: Argument): number {
    if (typeof argument === 'number') return argument;
    const { address, isContiguous } = describe(name, argument);
    if (!isContiguous) throw new TypeError(`${name}: a kernel was given a tensor that is not contiguous`);
    return address;
  }

  function call(kernel: (...args: number[]) => number, args: Argument[]): number {
    try {
      return kernel(...args.map(wired));
    } finally {
      // An error from an import leaves through C++ without unwinding it.
      runtime._emscripten_stack_restore(top);
      scratch.releaseAll();
    }
  }

  return Object.fromEntries(
    Object.entries(exports).map(([key, kernel]) => [key, (...args: Argument[]) => call(kernel as () => number, args)]),
  );
}
