// Each engine behind one interface: `url`, `version`, `newPage()`, `cpuSeconds()` and `close()`.
import { launchBrowser } from '../../scripts/lib/browser.mjs';
import { BROWSERS } from '../../scripts/lib/engines.mjs';
import { openRemote } from '../../scripts/lib/remote.mjs';
import { serve } from '../../scripts/lib/serve.mjs';

const RUNNER = '/bench/page/runner.mjs';

async function openChromium(mounts) {
  const browser = await launchBrowser();
  const server = await serve(mounts, { isolated: true });
  const devtools = await browser.newBrowserCDPSession();
  const inPage = async ([module, method, argument]) => (await import(module))[method](argument);
  return {
    url: server.url,
    version: browser.version(),
    async newPage() {
      const page = await browser.newPage();
      await page.goto(`${server.url}bench/page/`);
      return { page, send: (...call) => page.evaluate(inPage, [RUNNER, ...call]), close: () => page.close() };
    },
    async cpuSeconds() {
      const { processInfo } = await devtools.send('SystemInfo.getProcessInfo');
      return processInfo.reduce((total, { cpuTime }) => total + cpuTime, 0);
    },
    close: () => Promise.all([browser.close(), server.close()]),
  };
}

export async function openBrowser(engine, mounts) {
  if (engine === 'chromium') return openChromium(mounts);
  const remote = await openRemote(engine, mounts);
  return {
    ...remote,
    version: BROWSERS[engine].version(remote.program)?.match(/\d+(\.\d+)+/)?.[0] ?? 'of unknown version',
    async newPage() {
      const page = await remote.newPage();
      return { send: (...call) => page.call(RUNNER, ...call), close: () => page.close() };
    },
  };
}
