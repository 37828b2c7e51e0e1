import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { binariesOf, BUILDS, ENTRIES, EXTENSIONS, inRoot, LATE_PARTS } from './project.mjs';

/** The most that a page may fetch for each entry, in bytes at gzip -9. The others come on top of `index`. */
const BUDGETS = {
  index: 220_000,
  io: 25_000,
  nn: 25_000,
  models: 85_000,
  templates: 16_000,
  onnx: 90_000,
  ort: 4_000,
  ...Object.fromEntries(Object.entries(EXTENSIONS).map(([name, { budget }]) => [name, budget])),
};

const gzipped = (path) => gzipSync(readFileSync(inRoot('dist', path)), { level: 9 }).length;
const shown = (bytes) => bytes.toLocaleString('en');
const row = (label, bytes) => `${shown(bytes).padStart(9)}  ${label}`;

/** A page fetches all of an entry's scripts, and one of its binaries. */
function downloadOf(entry) {
  const labels = entry === 'index' ? BUILDS : entry in EXTENSIONS ? binariesOf(entry) : [];
  const binaries = labels.map((label) => `wasm/fourlane-${label}.wasm`);
  const scripts = [entry, ...(entry === 'index' ? ['worker'] : [])].map((name) => `web/${name}.js`);
  const bytes = scripts.reduce((sum, path) => sum + gzipped(path), Math.max(0, ...binaries.map(gzipped)));
  return { entry, files: [...binaries, ...scripts], bytes, budget: BUDGETS[entry] ?? 0 };
}

/** A table of the download sizes. Throws if an entry is over its budget, or has none. */
export function checkSize() {
  const downloads = Object.keys({ ...ENTRIES, ...LATE_PARTS }).map(downloadOf);
  const table = [
    'Bytes at gzip -9:',
    ...downloads.flatMap(({ files }) => files.map((path) => row(path, gzipped(path)))),
    "Each entry's scripts and its largest binary:",
    ...downloads.map(({ entry, bytes, budget }) => row(`${entry}, of ${shown(budget)}`, bytes)),
  ];
  const excesses = downloads
    .filter(({ bytes, budget }) => bytes > budget)
    .map(({ entry, bytes, budget }) => `${entry} is ${shown(bytes - budget)} bytes over budget.`);
  if (excesses.length > 0) throw new Error([...table, ...excesses].join('\n'));
  return `${table.join('\n')}\n`;
}
