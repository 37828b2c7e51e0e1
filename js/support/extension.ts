// An entry's side of a binary of its own. src/extensions/extension.h is the other side.
import { InitError, internals, OutOfMemoryError, Tensor } from '../index.js';

const { describe, registerExtension } = internals;

type Extension = Parameters<typeof registerExtension>[0];
type Host = Parameters<Extension['start']>[1];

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
    async start(module, host) {
      try {
        kernels = (await instantiate(name, module, host)) as Kernels;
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

async function instantiate(name: string, module: WebAssembly.Module, host: Host): Promise<unknown> {
  // Scratch is made of tensors, so it obeys maxMemory, shows in memory() and fails as they do.
  const blocks = new Map<number, Tensor>();
  const scratch = {
    allocate(bytes: number): number {
      const block = Tensor.zeros([Math.ceil((bytes >>> 0) / 8) || 1], { dtype: 'float64' });
      const { address } = describe(name, block);
      blocks.set(address, block);
      return address;
    },
    release(address: number): void {
      blocks.get(address >>> 0)!.delete();
      blocks.delete(address >>> 0);
    },
  };
  const { exports } = await WebAssembly.instantiate(module, {
    env: { memory: host.memory },
    core: host.exports,
    scratch,
  });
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
      // An error from `allocate` leaves through C++ without unwinding it.
      runtime._emscripten_stack_restore(top);
      for (const address of blocks.keys()) scratch.release(address);
    }
  }

  return Object.fromEntries(
    Object.entries(exports).map(([key, kernel]) => [key, (...args: Argument[]) => call(kernel as () => number, args)]),
  );
}

/** Runs `body`, and makes `op` the name in an OutOfMemoryError from any call inside it. */
export function allocatingFor<T>(op: string, body: () => T): T {
  try {
    return body();
  } catch (error) {
    throw error instanceof OutOfMemoryError ? new OutOfMemoryError(error.message.replace(/^[^:]*/, op)) : error;
  }
}
