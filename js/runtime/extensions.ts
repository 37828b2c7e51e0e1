// The entries that have a binary of their own. Each registers when it is imported, and `ready` loads those that wait.
import { loadExtensionBinary } from './loader/binary.js';
import type { Addresses } from './loader/binary.js';
import type { ReadyOptions } from './loader/options.js';

/** What an extension may import from the running core. */
export interface Host {
  memory: WebAssembly.Memory;
  exports: WebAssembly.Exports;
}

/** What an entry says of itself. js/support/extension.ts makes one. */
export interface Extension {
  name: string;
  binaries: Addresses;
  start(module: WebAssembly.Module, host: Host): Promise<void>;
}

const waiting = new Set<Extension>();

export function registerExtension(extension: Extension): void {
  waiting.add(extension);
}

/** Compiles the binaries that wait, and resolves to the function that starts them. One that fails goes on waiting. */
export async function loadExtensions(options: ReadyOptions, threaded: boolean): Promise<(host: Host) => Promise<void>> {
  const extensions = [...waiting];
  const modules = await Promise.all(
    extensions.map(({ name, binaries }) => loadExtensionBinary(name, binaries, threaded, options)),
  );
  return async (host) => {
    await Promise.all(extensions.map((extension, place) => extension.start(modules[place], host)));
    for (const extension of extensions) waiting.delete(extension);
  };
}
