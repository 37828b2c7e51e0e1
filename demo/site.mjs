import { readFileSync } from 'node:fs';
import { build } from 'vite';
import { inRoot } from '../scripts/lib/project.mjs';

/** Puts a panel's markup where index.html has a comment that names its file. */
const includePanels = {
  name: 'include-panels',
  transformIndexHtml: {
    order: 'pre',
    handler: (html) =>
      html.replace(/<!-- (panels\/\w+\.html) -->/g, (_, file) => readFileSync(inRoot(`demo/${file}`), 'utf8')),
  },
};

/**
 * WebKit runs a worker's first file a second time when a later chunk imports it, which would make a second fourlane. So
 * all that this file imports goes into a chunk of its own.
 */
const LIBRARY = { name: 'library', tags: ['$initial'], test: (id) => !/\/worker\.[jt]s$/.test(id) };
/** The library would fetch `fourlane/nn` on demand, but the page needs it anyway. Nor is a busy machine a fault. */
const checks = { ineffectiveDynamicImport: false, bundlerTimings: false };
const WORKER = { format: 'es', rolldownOptions: { checks, output: { codeSplitting: { groups: [LIBRARY] } } } };

/** Bundles the page into a folder of static files, which may be served from any path. */
export async function buildSite(outDir = inRoot('demo/dist')) {
  const settings = { root: inRoot('demo'), base: './', configFile: false, logLevel: 'warn', plugins: [includePanels] };
  await build({ ...settings, worker: WORKER, build: { outDir, emptyOutDir: true, rolldownOptions: { checks } } });
  return outDir;
}
