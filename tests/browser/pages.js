const { cpSync } = require('node:fs');
const { join } = require('node:path');
const { importModule } = require('../support');
const { packedApp } = require('../support/packed');

/** What compute.mjs gives: each product is 256 × 0.5 × 0.5. */
const COMPUTED = { error: 'ShapeError', products: [64], alive: 0 };
/** What its `solve` gives besides. */
const SOLVED = { ...COMPUTED, solution: [1, 2], singular: 'LinAlgError' };
const LIBRARY = '/node_modules/fourlane/dist/web/index.js';
const STRICT_POLICY = { 'Content-Security-Policy': "script-src 'self' 'wasm-unsafe-eval'" };

const pageFor = (script) => `<!doctype html><body><script type="module" src="${script}"></script>`;

/** A packed application with the files of app/, and Chromium to visit it. */
function browserApp() {
  const app = packedApp();
  const servers = [];
  let browser;
  beforeAll(async () => {
    cpSync(join(__dirname, 'app'), app.path(), { recursive: true });
    browser = await (await importModule('./scripts/lib/browser.mjs')).launchBrowser();
  });
  afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));
  afterAll(() => browser?.close());

  /** Serves a folder of the application until the test ends, and resolves to its URL. */
  async function serve(folder, options) {
    const server = await (await importModule('./scripts/lib/serve.mjs')).serve(app.path(folder), options);
    servers.push(server);
    return server.url;
  }

  /** What the page shows, and the names of the binaries that it asked for. An uncaught error fails the visit. */
  async function visit(url) {
    const page = await browser.newPage();
    try {
      const binaries = [];
      page.on('request', (request) => binaries.push(...(request.url().match(/[^/]+\.wasm$/) ?? [])));
      const crashed = new Promise((_, reject) => page.on('pageerror', reject));
      const shown = page.goto(url).then(() => page.locator('output').textContent({ timeout: 90_000 }));
      return { ...JSON.parse(await Promise.race([shown, crashed])), binaries };
    } finally {
      await page.close();
    }
  }

  /** Visits a page with no bundler, whose script is `body`: an async function's, with `fourlane` and all of compute.mjs. */
  async function visitScript(body, { library = LIBRARY, ...serverOptions } = {}) {
    app.write({
      'plain.html': pageFor('plain.mjs'),
      'plain.mjs': `
        import * as fourlane from '${library}';
        import { compute, show, solve } from './compute.mjs';
        show((async () => { ${body} })());`,
    });
    return visit(`${await serve('.', serverOptions)}plain.html`);
  }

  return { ...app, serve, visit, visitScript };
}

module.exports = { COMPUTED, LIBRARY, SOLVED, STRICT_POLICY, browserApp, pageFor };
