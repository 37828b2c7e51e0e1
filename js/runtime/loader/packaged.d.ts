/** What only the build knows. scripts/lib/packaged.mjs writes this module while it bundles. */
declare module 'fourlane:packaged' {
  export const VERSION: string;

  /** Where the binary of each build in this package lies, by the build's name. */
  export const BINARIES: Record<string, () => string | URL>;

  /** The names of the entries that have a binary of their own. */
  export const EXTENSIONS: string[];

  /** The text of worker.ts, for hosts that cannot start it from its file. */
  export const WORKER_SOURCE: string;

  /** Emscripten's glue, the same for every build. */
  export function createCore<Core>(settings: {
    wasmMemory: WebAssembly.Memory;
    instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): void;
  }): Promise<Core>;
}

/** The same table of addresses for the extension of that name. It is empty if the package was built without it. */
declare module 'fourlane:binaries/*' {
  export const BINARIES: Record<string, () => string | URL>;
}
