import { readFileSync } from 'node:fs';
import { withPaddedCalls } from './pad-calls.mjs';
import { binariesOf, EXTENSIONS, inRoot, manifest } from './project.mjs';

const compiled = (name, file) => inRoot('build', name, file);

/** The names that a glue hands to its binary and takes from it, and the invokers that Embind wrote for it. */
function interfaceOf(name) {
  const glue = readFileSync(compiled(name, 'fourlane.js'), 'utf8');
  const matches = (pattern, text) => [...text.matchAll(pattern)].map((match) => match[1]);
  const imports = matches(/(\w+):/g, glue.match(/wasmImports=\{([^}]*)\}/)?.[1] ?? '');
  if (imports.length === 0) throw new Error(`The glue of the ${name} build has an unknown form.`);
  return new Set([
    ...imports.map((key) => `the import ${key}`),
    // The loader takes the pool's exports from the instance.
    ...matches(/=wasmExports\["((?!fourlane_)\w+)"\][;,]/g, glue).map((key) => `the export ${key}`),
    ...matches(/(\w+):function\(humanName/g, glue).map((key) => `the invoker ${key}`),
  ]);
}

/** The package holds the first build's glue alone, so the others must need no more than it and the loader give. */
export function checkOneGlueServes([first, ...others]) {
  const offered = interfaceOf(first).add('the import emscripten_get_now');
  for (const name of others) {
    const missing = [...interfaceOf(name)].filter((need) => !offered.has(need));
    if (missing.length > 0) throw new Error(`The ${name} build has ${missing.join(', ')}, which ${first} lacks.`);
  }
}

/** An extension runs on one thread, so the same code serves a shared memory. Only its import's flags must say so. */
function withSharedMemory(binary) {
  const [HAS_MAXIMUM, SHARED] = [1, 2];
  const memoryImport = '\x03env\x06memory\x02';
  const flags = binary.indexOf(memoryImport + String.fromCharCode(HAS_MAXIMUM)) + memoryImport.length;
  if (flags < memoryImport.length) throw new Error('An extension does not import a memory with a maximum.');
  return binary.with(flags, HAS_MAXIMUM | SHARED);
}

/** The binary `label` of what was compiled as `name`, with a custom section that tells the loader which it is. */
export function labelledBinary(name, label) {
  const linked = readFileSync(compiled(name, 'fourlane.wasm'));
  // Extensions have no try blocks.
  const binary = name in EXTENSIONS ? linked : withPaddedCalls(linked);
  const section = Buffer.from(`\x08fourlane${manifest.version} ${label}`);
  return Buffer.concat([label === name ? binary : withSharedMemory(binary), Buffer.from([0, section.length]), section]);
}

// Each address is a literal, and only of a file that exists: bundlers and file tracers copy what these name.
const ADDRESS = {
  web: (file) => `new URL('../wasm/${file}', import.meta.url)`,
  node: (file) => `locate(
    require('node:path').join(__dirname, '../wasm/${file}'),
    () => __non_webpack_require__.resolve('fourlane/wasm/${file}'),
  )`,
};
const IMPORTS = { web: '', node: "import { locate } from './locate.node.ts';" };

/** The esbuild plugin behind js/runtime/loader/packaged.d.ts. */
export function packagedModule(platform, builds, extensions, workerSource) {
  const row = (label) => `'${label}': () => ${ADDRESS[platform](`fourlane-${label}.wasm`)}`;
  const binaries = (names) => `${IMPORTS[platform]}
    export const BINARIES = { ${names.flatMap(binariesOf).map(row).join(', ')} };`;
  // The glue ends in a UMD footer, whose `module` and `define` would mislead an application's bundler.
  const glue = readFileSync(compiled(builds[0], 'fourlane.js'), 'utf8').replace(/if \(typeof exports ===[^]*$/, '');
  // Inside a function, it does nothing when the package is imported.
  const contents = `
    function lazily(settings) { ${glue}; return createCore(settings); }
    export { lazily as createCore };
    export const VERSION = '${manifest.version}';
    ${binaries(builds)}
    export const EXTENSIONS = ${JSON.stringify(Object.keys(EXTENSIONS))};
    export const WORKER_SOURCE = ${JSON.stringify(workerSource)};`;
  const resolveDir = inRoot('js/runtime/loader');
  return {
    name: 'packaged',
    setup(bundler) {
      bundler.onResolve({ filter: /^fourlane:/ }, ({ path }) => ({ path: path.split(':')[1], namespace: 'fourlane' }));
      bundler.onLoad({ filter: /^packaged$/, namespace: 'fourlane' }, () => ({ contents, resolveDir }));
      // An extension's addresses go into its own entry, so that a bundler copies its files only where that is imported.
      bundler.onLoad({ filter: /^binaries\//, namespace: 'fourlane' }, ({ path }) => ({
        contents: binaries(extensions.filter((name) => path === `binaries/${name}`)),
        resolveDir,
      }));
    },
  };
}
