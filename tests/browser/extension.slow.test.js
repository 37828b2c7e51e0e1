const { cpSync } = require('node:fs');
const { chromium } = require('playwright-core');
const { bert } = require('../fixtures/models/tiny.json');
const { fixture } = require('../models/support');
const { expectClose, importModule } = require('../support');
const { packedApp } = require('../support/packed');

const app = packedApp();
const MANIFEST = {
  manifest_version: 3,
  name: 'A packed model',
  version: '1',
  background: { service_worker: 'worker.js', type: 'module' },
  content_security_policy: { extension_pages: "script-src 'self' 'wasm-unsafe-eval'" },
};
const SCRIPT = `
  import { ready } from './fourlane/web/index.js';
  import { Bert } from './fourlane/web/models.js';
  globalThis.run = async (texts) => {
    await ready();
    const cacheErrors = [];
    const embed = async (source) =>
      (await Bert.load(source, { onCacheError: (error) => cacheErrors.push(error.message) })).embed(texts).toArray().flat();
    return {
      byPath: await embed('./bert'),
      byUrl: await embed(chrome.runtime.getURL('bert')),
      absent: await embed('./absent').catch(String),
      cacheErrors,
    };
  };`;

test('a model packed in a Manifest V3 extension loads in its service worker and in its pages', async () => {
  app.write({
    'extension/manifest.json': JSON.stringify(MANIFEST),
    'extension/worker.js': SCRIPT,
    'extension/page.html': '<!doctype html><script type="module" src="worker.js"></script>',
  });
  cpSync(app.path('node_modules/fourlane/dist'), app.path('extension/fourlane'), { recursive: true });
  cpSync(fixture('bert'), app.path('extension/bert'), { recursive: true });
  const browser = await chromium.launchPersistentContext(app.path('profile'), {
    executablePath: await (await importModule('./scripts/lib/browser.mjs')).findBrowser(),
    ignoreDefaultArgs: ['--disable-extensions'],
    args: [`--load-extension=${app.path('extension')}`],
  });
  try {
    const worker = browser.serviceWorkers()[0] ?? (await browser.waitForEvent('serviceworker'));
    const page = await browser.newPage();
    await page.goto(new URL('page.html', worker.url()).href);
    for (const place of [worker, page]) {
      const { byPath, byUrl, absent, cacheErrors } = await place.evaluate((texts) => globalThis.run(texts), bert.texts);
      for (const embeddings of [byPath, byUrl]) expectClose(embeddings, bert.embeddings, { atol: 1e-5 });
      expect(absent).toMatch(/^IOError: .*chrome-extension:.*absent\/config\.json/);
      expect(cacheErrors).toEqual([]);
    }
  } finally {
    await browser.close();
  }
});
