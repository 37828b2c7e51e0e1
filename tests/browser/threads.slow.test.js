const { COMPUTED, LIBRARY, SOLVED, STRICT_POLICY, browserApp } = require('./pages');

const app = browserApp();
const ON_TWO_THREADS = 'return compute(fourlane, { threads: 2 });';
const linalgBeside = (library) => `await import('${library.replace('index.js', 'linalg.js')}')`;
const solveOnTwoThreads = (library) => `return solve(fourlane, ${linalgBeside(library)}, { threads: 2 });`;
const visitIsolated = (body, options) => app.visitScript(body, { isolated: true, ...options });

function workerScriptIs(status, text) {
  return (request, response) => {
    if (!request.url.endsWith('/web/worker.js')) return false;
    response.writeHead(status, { 'Content-Type': 'text/javascript' }).end(text);
    return true;
  };
}

/** Script that makes the engine refuse shared memories of more than so many pages. */
const refuseSharedAbove = (pages) => `
  WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
    construct(Memory, [limits]) {
      if (limits.shared && limits.maximum > ${pages}) throw new RangeError('could not allocate memory');
      return new Memory(limits);
    },
  });`;

test.each([
  [{ threads: 1, relaxedSimd: false }, 'simd128', 'fourlane-simd128.wasm'],
  [{ threads: 1 }, 'relaxed', 'fourlane-relaxed.wasm'],
  [{ threads: 3, relaxedSimd: false }, 'simd128', 'fourlane-simd128-threads.wasm'],
  [{ threads: 3 }, 'relaxed', 'fourlane-relaxed-threads.wasm'],
])('%j fetches one build and runs it on the main thread', async (options, simd, binary) => {
  const result = await visitIsolated(`return compute(fourlane, ${JSON.stringify(options)});`);
  expect(result).toMatchObject({ ...COMPUTED, simd, threads: options.threads, binaries: [binary] });
});

test('threads start from a module worker', async () => {
  app.write({
    'own-worker.mjs': `
      import * as fourlane from '${LIBRARY}';
      import { solve } from './compute.mjs';
      postMessage(await solve(fourlane, ${linalgBeside(LIBRARY)}, { threads: 2 }));`,
  });
  const result = await visitIsolated(`
    const worker = new Worker('own-worker.mjs', { type: 'module' });
    return new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = reject;
    });`);
  expect(result).toMatchObject({ ...SOLVED, threads: 2, notes: [] });
});

test.each([
  [true, 2],
  [false, 1],
])('the package is served from another origin (isolated: %s)', async (isolated, threads) => {
  const cdn = await app.serve('node_modules', { headers: { 'Access-Control-Allow-Origin': '*' } });
  const library = `${cdn}fourlane/dist/web/index.js`;
  const result = await app.visitScript(solveOnTwoThreads(library), { isolated, library });
  expect(result).toMatchObject({ ...SOLVED, threads });
});

test.each([
  ['shared memory is refused', refuseSharedAbove(0), {}, 'fourlane-linalg.wasm'],
  ['workers are forbidden', '', { 'Content-Security-Policy': "worker-src 'none'" }, 'fourlane-linalg-threads.wasm'],
])("an entry's binary fits the memory that is left where %s", async (_, setUp, headers, binary) => {
  const result = await visitIsolated(setUp + solveOnTwoThreads(LIBRARY), { headers });
  expect(result).toMatchObject({ ...SOLVED, threads: 1 });
  expect(result.binaries.filter((name) => name.includes('linalg'))).toEqual([binary]);
});

test('threads start under a content security policy', async () => {
  expect(await visitIsolated(ON_TWO_THREADS, { headers: STRICT_POLICY })).toMatchObject({ ...COMPUTED, threads: 2 });
});

test("threads start where the worker's file is missing", async () => {
  const result = await visitIsolated(ON_TWO_THREADS, { intercept: workerScriptIs(404, '') });
  expect(result).toMatchObject({ ...COMPUTED, threads: 2 });
});

test.each([
  ['are forbidden', { headers: { 'Content-Security-Policy': "worker-src 'none'" } }, 'a worker failed to start'],
  ['never answer', { intercept: workerScriptIs(200, '') }, 'no answer'],
])('where workers %s, one thread computes and a note says why', async (_, server, reason) => {
  const result = await visitIsolated(ON_TWO_THREADS, server);
  expect(result).toMatchObject({ ...COMPUTED, threads: 1, notes: [expect.stringContaining(reason)] });
  expect(result.binaries).toHaveLength(1);
});

test('a thread build that is asked for by name runs without isolation', async () => {
  const wasm = '/node_modules/fourlane/dist/wasm/fourlane-relaxed-threads.wasm';
  expect(await app.visitScript(`return compute(fourlane, { wasm: '${wasm}' });`)).toMatchObject({
    ...COMPUTED,
    threads: 1,
  });
});

test('where a large shared memory is refused, a smaller one is asked for', async () => {
  const result = await visitIsolated(refuseSharedAbove(5000) + ON_TWO_THREADS);
  expect(result).toMatchObject({ ...COMPUTED, threads: 2, notes: [expect.stringContaining('limited to 256 MiB')] });
});

test('where all shared memory is refused, the build without threads runs', async () => {
  const result = await visitIsolated(refuseSharedAbove(0) + ON_TWO_THREADS);
  expect(result).toMatchObject({ ...COMPUTED, threads: 1, notes: ['Threads are off: shared memory was refused.'] });
});

test.each([
  [1, 1],
  [4, 4],
  [8, 4],
  [12, 6],
  [64, 8],
])("'auto' on %i cores takes %i", async (cores, threads) => {
  const result = await visitIsolated(`
    Object.defineProperty(navigator, 'hardwareConcurrency', { value: ${cores} });
    return compute(fourlane);`);
  expect(result).toMatchObject({ ...COMPUTED, threads });
});
