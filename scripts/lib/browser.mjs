import { existsSync } from 'node:fs';
import { chromium } from 'playwright-core';
import { installFromDebian } from './debian.mjs';
import { run, say, which } from './process.mjs';
import { inRoot } from './project.mjs';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome'];
const MAC_CHROME = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';

function installedBrowser() {
  const onPath = NAMES.map((name) => which(name)).find(Boolean);
  return onPath ?? [MAC_CHROME, chromium.executablePath()].find((path) => existsSync(path));
}

async function installChromiumFromDebian() {
  await installFromDebian(['chromium']);
  return installedBrowser();
}

async function installFromPlaywright() {
  say("Downloading Playwright's Chromium");
  try {
    await run(process.execPath, [inRoot('node_modules/playwright-core/cli.js'), 'install', '--no-shell', 'chromium']);
  } catch (cause) {
    throw new Error('No browser could be installed. Put Chrome or Chromium on PATH, or set CHROME_PATH.', { cause });
  }
  return chromium.executablePath();
}

/** The path of Chrome or Chromium, installing one if need be. */
export async function findBrowser() {
  const setting = process.env.CHROME_PATH;
  if (setting && !existsSync(setting)) throw new Error(`CHROME_PATH names ${setting}, which does not exist.`);
  return setting || (installedBrowser() ?? (await installChromiumFromDebian()) ?? (await installFromPlaywright()));
}

/** A headless Playwright browser. */
export async function launchBrowser({ args = [], ...options } = {}) {
  return chromium.launch({ executablePath: await findBrowser(), args: ['--disable-quic', ...args], ...options });
}
