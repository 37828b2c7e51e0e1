// The entries that have a binary of their own. Each registers when it is imported, and `ready` loads those that wait.
import { invoke } from './invoke.js';
import type { Takes } from './invoke.js';
import { loadExtensionBinary } from './loader/binary.js';
import type { Addresses } from './loader/binary.js';
import type { ReadyOptions } from './loader/options.js';

/** What an entry says of itself. js/support/extension.ts makes one. */
export interface Extension {
  name: string;
  binaries: Addresses;
  start(module: WebAssembly.Module, memory: WebAssembly.Memory): Promise<void>;
}

const waiting = new Set<Extension>();

export function registerExtension(extension: Extension): void {
  waiting.add(extension);
}

/** The core's float64 product, which an extension imports. src/extensions/extension.h describes it. */
export function addProduct(...args: Takes<'addProduct'>): void {
  invoke('addProduct', 'addProduct', args);
}

/** Compiles the binaries that wait, and resolves to the function that starts them. One that fails goes on waiting. */
export async function loadExtensions(
  options: ReadyOptions,
  threaded: boolean,
): Promise<(memory: WebAssembly.Memory) => Promise<void>> {
  const extensions = [...waiting];
  const modules = await Promise.all(
    extensions.map(({ name, binaries }) => loadExtensionBinary(name, binaries, threaded, options)),
  );
  return async (memory) => {
    await Promise.all(extensions.map((extension, place) => extension.start(modules[place], memory)));
    for (const extension of extensions) waiting.delete(extension);
  };
}
