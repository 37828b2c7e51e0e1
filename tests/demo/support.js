const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { importModule } = require('../support');

const FIXTURES = join(__dirname, '../fixtures');
/** Text that must stay text. */
const MARKUP = '<img src=x onerror="throw 1"><b>bold</b>';

/** Builds the site once, and starts Chromium. `visit` serves it under a path, with the tiny models beside it. */
function demoSite() {
  const folder = mkdtempSync(join(tmpdir(), 'fourlane-demo-'));
  const visits = [];
  let browser;
  beforeAll(async () => {
    await (await importModule('./demo/site.mjs')).buildSite(folder);
    browser = await (await importModule('./scripts/lib/browser.mjs')).launchBrowser();
  });
  afterEach(async () => {
    for (const { page, server, errors } of visits.splice(0)) {
      await page.close();
      await server.close();
      expect(errors).toEqual([]);
    }
  });
  afterAll(async () => {
    await browser?.close();
    rmSync(folder, { recursive: true });
  });

  return async function visit(panel, { isolated = true, intercept, viewport } = {}) {
    const { serve } = await importModule('./scripts/lib/serve.mjs');
    const server = await serve({ '/site/': folder, '/models/': join(FIXTURES, 'models') }, { isolated, intercept });
    const page = await browser.newPage({ viewport, reducedMotion: 'reduce' });
    const errors = [];
    visits.push({ page, server, errors });
    page.on('pageerror', (error) => errors.push(error.message));
    await page.goto(`${server.url}site/#${panel}`);
    return panelOf(page, panel);
  };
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
    async useModel(name) {
      await find('summary').click();
      await find('[name="model"]').fill(`../models/${name}`);
    },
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

module.exports = { FIXTURES, MARKUP, demoSite };
