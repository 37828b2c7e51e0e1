// transformers.js, unchanged, on fourlane/ort, with the lines of docs/onnxruntime.md. It is installed in the tools'
// cache, once. tests/fixtures/ort/make_models.py makes the models and PyTorch's answers.
const fs = require('node:fs');
const { join } = require('node:path');
const { embeddings, text, ...given } = require('../fixtures/ort/expected.json');
const { importModule } = require('../support');
const { root } = require('../support/packed');
const { browserApp, pageFor } = require('./pages');

const VERSION = '4.3.2';
const TIMEOUT_MS = 300_000;

const app = browserApp();

const copy = (from, to) => fs.cpSync(from, to, { recursive: true });
const link = (from, to) => fs.symlinkSync(from, to, 'junction');
const PACKAGES = {
  '@huggingface/transformers': copy,
  'onnxruntime-common': copy,
  'onnxruntime-node': link,
  'onnxruntime-web': link,
  sharp: link,
};

/** The block of the manual whose first line names this file. */
function documented(file) {
  const blocks = fs.readFileSync(join(root, 'docs/onnxruntime.md'), 'utf8').split(/^```.*\n/m);
  return blocks.find((block) => block.startsWith(`// ${file}\n`));
}

const FILES = {
  'tasks.mjs': `
    import { memory } from 'fourlane';

    export async function tasks({ env, pipeline }, localModelPath, options) {
      const { sentences, prompt, newTokens } = ${JSON.stringify(given)};
      Object.assign(env, { localModelPath, allowLocalModels: true, allowRemoteModels: false });
      const extract = await pipeline('feature-extraction', 'encoder', options);
      const generate = await pipeline('text-generation', 'decoder', options);
      const embeddings = (await extract(sentences, { pooling: 'mean', normalize: true })).tolist();
      const [{ generated_text: text }] = await generate(prompt, { max_new_tokens: newTokens, do_sample: false });
      const loaded = memory().tensors;
      await Promise.all([extract.dispose(), generate.dispose()]);
      return { embeddings, text, loaded, alive: memory().tensors };
    }`,
  'index.html': pageFor('./page.mjs'),
  'page.mjs': `
    import * as transformers from '@huggingface/transformers';
    import { show } from './compute.mjs';
    import { tasks } from './tasks.mjs';
    show(tasks(transformers, '/models/', { dtype: 'fp32' }));`,
  'node.mjs': `
    import * as transformers from './transformers.mjs';
    import { tasks } from './tasks.mjs';
    console.log(JSON.stringify(await tasks(transformers, './public/models/', { device: 'auto' })));`,
  'vite.config.mjs': documented('vite.config.mjs'),
  'transformers.mjs': documented('transformers.mjs'),
};

beforeAll(async () => {
  const { cached } = await importModule('./scripts/lib/cache.mjs');
  const proof = 'node_modules/@huggingface/transformers/package.json';
  const workspace = await cached(`transformers.js-${VERSION}`, proof, (cwd) => {
    fs.mkdirSync(cwd);
    fs.writeFileSync(join(cwd, 'package.json'), '{ "private": true }');
    const args = ['install', '--ignore-scripts', '--no-audit', `@huggingface/transformers@${VERSION}`];
    return app.run('npm', args, { cwd, timeout: TIMEOUT_MS });
  });
  // A package finds others from where it really lies, so those that must find fourlane or be served are copied.
  for (const [name, place] of Object.entries(PACKAGES)) {
    place(join(workspace, 'node_modules', name), app.path('node_modules', name));
  }
  copy(join(root, 'tests/fixtures/ort'), app.path('public/models'));
  app.write(FILES);
}, TIMEOUT_MS);

function expectPyTorchsAnswers(result) {
  const close = embeddings.map((row) => row.map((value) => expect.closeTo(value, 5)));
  expect(result).toEqual(expect.objectContaining({ embeddings: close, text, alive: 0 }));
  // The weights were in fourlane's heap, so it was not onnxruntime that answered.
  expect(result.loaded).toBeGreaterThan(0);
}

async function expectItComputes(url) {
  const result = await app.visit(url);
  expectPyTorchsAnswers(result);
  expect(result.binaries.filter((name) => !name.startsWith('fourlane-'))).toEqual([]);
}

test('in Node', async () => {
  expectPyTorchsAnswers(JSON.parse(await app.node('node.mjs')));
});

test('in a page built by Vite', async () => {
  await app.node(join(root, 'node_modules/vite/bin/vite.js'), 'build', '--outDir', 'built');
  expect(fs.readdirSync(app.path('built/assets')).filter((name) => name.startsWith('ort-'))).toEqual([]);
  await expectItComputes(await app.serve('built', { isolated: true }));
});

test("on Vite's development server", async () => {
  const { createServer } = await importModule('vite');
  // transformers.js asks for optional files, and as an 'spa' Vite would answer with the page instead of a 404.
  const server = await createServer({ root: app.path(), appType: 'mpa', logLevel: 'error', server: { port: 0 } });
  try {
    await server.listen();
    await expectItComputes(server.resolvedUrls.local[0]);
  } finally {
    await server.close();
  }
});
