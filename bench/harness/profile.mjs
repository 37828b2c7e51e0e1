import { readdirSync, readFileSync } from 'node:fs';
import { inRoot } from '../../scripts/lib/project.mjs';
import { binaryName } from './libraries.mjs';

const DURATION_MS = 700;
const INTERVAL_MICROSECONDS = 200;
const SHOWN = { functions: 12, leastShare: 0.005, nameLength: 110 };

/** The binary has no names, but the linker lists them beside it as "index:name". */
function wasmNames(binary) {
  const file = readdirSync(inRoot('build', binary)).find((name) => name.endsWith('.symbols'));
  const lines = file ? readFileSync(inRoot('build', binary, file), 'utf8').split('\n') : [];
  const unescape = (text) => text.replace(/\\([0-9a-f]{2})/g, (_, code) => String.fromCharCode(parseInt(code, 16)));
  const tidy = (text) => unescape(text).replaceAll(/fourlane::|\(anonymous namespace\)::|std::__2::/g, '');
  return new Map(lines.map((line) => line.split(/:(.*)/)).map(([index, name = '']) => [index, tidy(name)]));
}

function nameOf({ functionName, url, lineNumber, columnNumber }, names) {
  const index = functionName.match(/^(?:wasm-function\[|\$func)(\d+)/)?.[1];
  if (index) return names(url).get(index) ?? functionName;
  if (!/\.m?js$/.test(url)) return functionName;
  return `${functionName || '(anonymous)'} ${url.split('/').at(-1)}:${lineNumber + 1}:${columnNumber + 1}`;
}

/** Lines that give the top functions by self time, on the page's own thread. */
export async function profile({ host, id }) {
  const devtools = await host.page.context().newCDPSession(host.page);
  await devtools.send('Profiler.enable');
  await devtools.send('Profiler.setSamplingInterval', { interval: INTERVAL_MICROSECONDS });
  await devtools.send('Profiler.start');
  await host.call('sample', { id, duration: DURATION_MS });
  const { nodes } = (await devtools.send('Profiler.stop')).profile;
  await devtools.detach();

  const tables = new Map();
  function names(url) {
    const binary = url.match(/fourlane-(linalg|fft)/)?.[1] ?? binaryName(host.build, host.threads);
    if (!tables.has(binary)) tables.set(binary, wasmNames(binary));
    return tables.get(binary);
  }
  const hits = new Map();
  for (const { callFrame, hitCount } of nodes.filter((node) => node.callFrame.functionName !== '(idle)')) {
    const name = nameOf(callFrame, names);
    hits.set(name, (hits.get(name) ?? 0) + hitCount);
  }
  const total = [...hits.values()].reduce((sum, count) => sum + count, 0);
  return [...hits]
    .filter(([, count]) => count / total >= SHOWN.leastShare)
    .sort((a, b) => b[1] - a[1])
    .slice(0, SHOWN.functions)
    .map(([name, count]) => `${((100 * count) / total).toFixed(1).padStart(5)}%  ${name.slice(0, SHOWN.nameLength)}`);
}
