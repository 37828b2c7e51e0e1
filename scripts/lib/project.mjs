import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** The absolute path of something in the checkout. */
export const inRoot = (...parts) => join(root, ...parts);

export const manifest = JSON.parse(readFileSync(inRoot('package.json'), 'utf8'));

export const BUILDS = ['simd128', 'relaxed', 'simd128-threads', 'relaxed-threads'];

/**
 * The entries that have a binary of their own, from src/extensions/<name>, and their TypeScript in js/<name>.
 * `libraries` names those of toolchain.mjs that the C++ includes. `budget` is in size.mjs's bytes.
 */
export const EXTENSIONS = {
  fft: { libraries: [], budget: 25_000 },
  linalg: { libraries: ['eigen'], budget: 130_000 },
};

/** The files in dist/wasm that a compiled build or extension becomes, by the name in each one's label. */
export const binariesOf = (name) => (name in EXTENSIONS ? [name, `${name}-threads`] : [name]);

/** Each entry's name in dist/, and its source under js/ without the extension. */
export const ENTRIES = {
  index: 'index',
  ...Object.fromEntries(
    ['io', 'nn', 'models', 'onnx', 'ort', ...Object.keys(EXTENSIONS)].map((name) => [name, `${name}/index`]),
  ),
};

/** Files that an entry fetches by `import()` once a model needs them. For the web, each is bundled by itself. */
export const LATE_PARTS = { templates: 'models/tokenizer/template-engine' };

/** The entries whose declarations are this project's. Those of ort are onnxruntime-common's. */
export const OWN_ENTRIES = Object.fromEntries(Object.entries(ENTRIES).filter(([name]) => name !== 'ort'));
