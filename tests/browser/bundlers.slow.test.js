const { cpSync } = require('node:fs');
const { join } = require('node:path');
const { importModule } = require('../support');
const { root } = require('../support/packed');
const { COMPUTED, SOLVED, STRICT_POLICY, browserApp, pageFor } = require('./pages');

const app = browserApp();
const HOSTS = [
  ['with threads', true, 2],
  ['without', false, 1],
];

/** Each builds the application into a folder, with no configuration. */
const BUNDLERS = {
  async vite(folder) {
    await app.node(join(root, 'node_modules/vite/bin/vite.js'), 'build', '--outDir', folder);
  },

  async webpack(folder) {
    const { default: webpack } = await importModule('webpack');
    const options = {
      mode: 'production',
      context: app.path(),
      entry: './main.mjs',
      output: { path: app.path(folder) },
    };
    const stats = await new Promise((resolve, reject) => {
      webpack(options, (error, result) => (error ? reject(error) : resolve(result)));
    });
    const { errors, warnings } = stats.toJson({ all: false, errors: true, warnings: true });
    // The hints on size add up all binaries, of which a page fetches one for each entry.
    const complaints = [...errors, ...warnings].filter(({ message }) => !/size limit|performance/.test(message));
    expect(complaints).toEqual([]);
    app.write({ [`${folder}/index.html`]: pageFor('main.js') });
  },

  async esbuild(folder) {
    const { build } = await importModule('esbuild');
    await build({ entryPoints: [app.path('main.mjs')], bundle: true, format: 'esm', outdir: app.path(folder) });
    // The one line of docs/deployment.md.
    cpSync(app.path('node_modules/fourlane/dist/wasm'), app.path(folder, 'wasm'), { recursive: true });
    app.write({ [`${folder}/index.html`]: pageFor('main.js') });
  },
};

describe.each(Object.keys(BUNDLERS))('built by %s', (name) => {
  beforeAll(() => BUNDLERS[name](name));

  test.each(HOSTS)('%s', async (_, isolated, threads) => {
    const result = await app.visit(await app.serve(name, { isolated }));
    expect(result).toMatchObject({ ...COMPUTED, threads });
    expect(result.binaries).toHaveLength(1);
  });

  test.each(HOSTS)("with an entry's own binary, %s", async (_, isolated, threads) => {
    const result = await app.visit(`${await app.serve(name, { isolated })}?solve`);
    expect(result).toMatchObject({ ...SOLVED, threads });
    expect(result.binaries).toHaveLength(2);
  });

  test.each(HOSTS)('with fft alone, which fetches no Eigen, %s', async (_, isolated, threads) => {
    const result = await app.visit(`${await app.serve(name, { isolated })}?transform`);
    expect(result).toMatchObject({ ...COMPUTED, spectrum: [10, 0, -2, 2, -2, 0], threads });
    expect(result.binaries).toHaveLength(2);
  });

  // Such a policy forbids a worker from a blob, and esbuild does not emit the worker's file.
  test('under a content security policy', async () => {
    const result = await app.visit(await app.serve(name, { isolated: true, headers: STRICT_POLICY }));
    expect(result).toMatchObject({ ...COMPUTED, threads: name === 'esbuild' ? 1 : 2 });
  });
});

test.each(HOSTS)("Vite's development server, %s", async (_, isolated, threads) => {
  const { createServer } = await importModule('vite');
  const { ISOLATION_HEADERS } = await importModule('./scripts/lib/serve.mjs');
  const server = await createServer({
    root: app.path(),
    logLevel: 'error',
    server: { port: 0, headers: isolated ? ISOLATION_HEADERS : {} },
  });
  try {
    await server.listen();
    expect(await app.visit(server.resolvedUrls.local[0])).toMatchObject({ ...COMPUTED, threads });
    expect(await app.visit(`${server.resolvedUrls.local[0]}?solve`)).toMatchObject({ ...SOLVED, threads });
  } finally {
    await server.close();
  }
});
