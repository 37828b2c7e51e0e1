const { mkdtempSync, readdirSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { buildSync } = require('esbuild');
const { importModule } = require('../support');
const { openHub } = require('./hub');

const FIXTURES = join(__dirname, '../fixtures');
/** Text that must stay text. */
const MARKUP = '<img src=x onerror="throw 1"><b>bold</b>';

const PHONE = { width: 360, height: 640 };
const MODELS = join(FIXTURES, 'models');
/** Each tiny model is on the hub as tiny/NAME. Two stand in for the models that Search offers as well. */
const REPOSITORIES = {
  ...Object.fromEntries(readdirSync(MODELS).map((name) => [`tiny/${name}`, join(MODELS, name)])),
  'sentence-transformers/all-MiniLM-L6-v2': join(MODELS, 'bert'),
  'sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2': join(MODELS, 'bert'),
};

/** Builds the site once, and starts Chromium. `visit` serves it under a path, with a hub of its own. */
function demoSite() {
  const folder = mkdtempSync(join(tmpdir(), 'fourlane-demo-'));
  const visits = [];
  let browser;
  beforeAll(async () => {
    await (await importModule('./demo/site.mjs')).buildSite(folder);
    const { launchBrowser } = await importModule('./scripts/lib/browser.mjs');
    browser = await launchBrowser({ args: ['--use-fake-device-for-media-stream'] });
  });
  afterEach(async () => {
    for (const { page, server, hub, errors } of visits.splice(0)) {
      await page.close();
      await Promise.all([server.close(), hub.close()]);
      expect(errors).toEqual([]);
    }
  });
  afterAll(async () => {
    await browser?.close();
    rmSync(folder, { recursive: true });
  });

  /** The other options are those of Playwright's `newPage`. */
  return async function visit(panel, { isolated = true, intercept, ...options } = {}) {
    const { serve } = await importModule('./scripts/lib/serve.mjs');
    const server = await serve({ '/site/': folder, '/models/': MODELS }, { isolated, intercept });
    const hub = await openHub(REPOSITORIES);
    const page = await browser.newPage({ reducedMotion: 'reduce', ...options });
    const errors = [];
    visits.push({ page, server, hub, errors });
    page.on('pageerror', (error) => errors.push(error.message));
    await page.goto(`${server.url}site/?hub=${hub.url}#${panel}`);
    return { ...panelOf(page, panel), hub };
  };
}

/** The exports of one of the demo's modules that needs no browser. */
function demoModule(path) {
  const entryPoints = [join(__dirname, '../../demo', path)];
  const [{ text }] = buildSync({ entryPoints, bundle: true, format: 'cjs', write: false }).outputFiles;
  const module = {};
  new Function('module', text)(module);
  return module.exports;
}

function panelOf(page, id) {
  const find = (selector) => page.locator(`#${id} ${selector}`);
  const idle = () => page.locator(`#${id}[aria-busy="false"]`).waitFor();
  const click = (name) => page.locator(`#${id}`).getByRole('button', { name, exact: true }).click();
  return {
    page,
    find,
    idle,
    click,
    text: (selector) => find(selector).textContent(),
    texts: (selector) => find(selector).allTextContents(),
    /** Presses a button, and waits for the work that it starts. */
    async press(name) {
      await click(name);
      await idle();
    },
    async useModel(source) {
      await find('.model').evaluate((details) => (details.open = true));
      await find('[name="model"]').fill(source);
    },
    /** Whether all of the first such element is on the screen, and under nothing else. */
    isInView: (selector) =>
      find(selector)
        .first()
        .evaluate((part) => {
          const { left, width, top, bottom } = part.getBoundingClientRect();
          return [top + 1, bottom - 1].every((y) => part.contains(document.elementFromPoint(left + width / 2, y)));
        }),
    async drop(name, bytes) {
      const dataTransfer = await page.evaluateHandle(
        ([fileName, content]) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([new Uint8Array(content)], fileName));
          return transfer;
        },
        [name, [...Buffer.from(bytes)]],
      );
      await find('.drop').dispatchEvent('drop', { dataTransfer });
      await idle();
    },
  };
}

module.exports = { FIXTURES, MARKUP, PHONE, demoModule, demoSite, panelOf };
