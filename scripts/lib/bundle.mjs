import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { build } from 'esbuild';
import { minify } from 'terser';
import { writeLicences } from './licences.mjs';
import { droppableNamespaces } from './namespaces.mjs';
import { checkOneGlueServes, labelledBinary, packagedModule } from './packaged.mjs';
import { binariesOf, BUILDS, ENTRIES, EXTENSIONS, inRoot, LATE_PARTS, manifest } from './project.mjs';
import { wavDecoder } from './wav-decoder.mjs';

const source = (path) => inRoot('js', `${path}.ts`);

/** Keeps imports of other entries as imports, so that all entries share one runtime. */
function shareEntries(extension, entries = ENTRIES) {
  const entryOf = new Map(Object.entries(entries).map(([name, path]) => [inRoot('js', `${path}.js`), name]));
  return {
    name: 'share-entries',
    setup(bundler) {
      bundler.onResolve({ filter: /^\..*\.js$/ }, ({ path, resolveDir }) => {
        const entry = entryOf.get(resolve(resolveDir, path));
        return entry && { path: `./${entry}${extension}`, external: true };
      });
    },
  };
}

/** Swaps each name.web.ts for the name.node.ts beside it. */
const nodeVariants = {
  name: 'node-variants',
  setup(bundler) {
    bundler.onResolve({ filter: /\.web\.js$/ }, ({ path, resolveDir }) => ({
      path: resolve(resolveDir, path.replace(/\.web\.js$/, '.node.ts')),
    }));
  },
};

function copyBinaries(builds, extensions) {
  mkdirSync(inRoot('dist/wasm'), { recursive: true });
  for (const name of [...builds, ...extensions]) {
    if (!existsSync(inRoot('build', name, 'fourlane.wasm'))) throw new Error(`The ${name} build is not compiled.`);
    for (const label of binariesOf(name)) {
      writeFileSync(inRoot('dist/wasm', `fourlane-${label}.wasm`), labelledBinary(name, label));
    }
  }
  checkOneGlueServes(builds);
}

/** Node's ES entries only re-export the CommonJS ones, so that `import` and `require` meet in one runtime. */
function writeNodeModules(metafile) {
  for (const [path, { exports }] of Object.entries(metafile.outputs)) {
    const name = path.match(/(\w+)\.js$/)?.[1];
    if (!(name in ENTRIES) || name === 'ort') continue;
    const text = `import entry from './${name}.cjs';\nexport const { ${exports.join(', ')} } = entry;\n`;
    writeFileSync(inRoot('dist/node', `${name}.mjs`), text);
  }
}

/**
 * Terser takes seconds, but gzipped, its output is 5% smaller than esbuild's. It also keeps the marks on pure calls,
 * without which an application's bundler could drop little.
 */
async function minifyAll({ outputs }) {
  const options = { module: true, ecma: 2020, format: { preserve_annotations: true } };
  for (const path of Object.keys(outputs).map((output) => inRoot(output))) {
    // esbuild's own marks on `new Map` and the like tell nothing new, and Terser moves some to where Vite warns of them.
    const text = readFileSync(path, 'utf8').replace(/\/\* @__PURE__ \*\/ (?=new (Weak)?(Map|Set))/g, '');
    writeFileSync(path, (await minify(text, options)).code);
  }
}

/** Writes dist/web, dist/node and dist/wasm for these compiled builds and extensions. */
export async function bundle(builds, extensions = []) {
  for (const folder of ['web', 'node', 'wasm']) rmSync(inRoot('dist', folder), { recursive: true, force: true });
  copyBinaries(builds, extensions);
  const peers = Object.keys(manifest.peerDependencies);
  const common = { absWorkingDir: inRoot(), bundle: true, external: peers, target: 'es2022', logLevel: 'error' };
  const forWeb = { ...common, outdir: 'dist/web', format: 'esm', minifySyntax: true };
  await build({ ...forWeb, format: 'iife', minify: true, entryPoints: [source('runtime/loader/worker')] });
  const worker = readFileSync(inRoot('dist/web/worker.js'), 'utf8');

  const sourcesOf = (entries) =>
    Object.fromEntries(Object.entries(entries).map(([name, path]) => [name, source(path)]));
  const webEntries = { ...ENTRIES, ...LATE_PARTS };
  const [web] = await Promise.all([
    build({
      ...forWeb,
      entryPoints: sourcesOf(webEntries),
      metafile: true,
      plugins: [
        shareEntries('.js', webEntries),
        droppableNamespaces(source(ENTRIES.nn)),
        wavDecoder,
        packagedModule('web', builds, extensions, worker),
      ],
    }),
    build({
      ...common,
      entryPoints: sourcesOf(ENTRIES),
      outdir: 'dist/node',
      outExtension: { '.js': '.cjs' },
      platform: 'node',
      external: [...Object.keys(manifest.dependencies), ...peers],
      // One entry loads another late by `require`, since Jest has no `import()`.
      supported: { 'dynamic-import': false },
      plugins: [shareEntries('.cjs'), nodeVariants, wavDecoder, packagedModule('node', builds, extensions, worker)],
    }),
    // onnxruntime-common is one module to `import` and another to `require`, and each caller must meet its own.
    build({
      ...common,
      entryPoints: [source(ENTRIES.ort)],
      outfile: 'dist/node/ort.mjs',
      format: 'esm',
      plugins: [shareEntries('.mjs')],
    }),
  ]);
  // Importing an extension's entry is what has `ready` load its binary, and importing ort registers a back end.
  const sideEffects = ['index', 'worker', 'ort', ...Object.keys(EXTENSIONS)].map((name) => `./${name}.js`);
  writeFileSync(inRoot('dist/web/package.json'), `${JSON.stringify({ type: 'module', sideEffects })}\n`);
  if (builds.length === BUILDS.length) await minifyAll(web.metafile);
  writeLicences();
  writeNodeModules(web.metafile);
}
