const { readFileSync } = require('node:fs');
const { COMPUTED, SOLVED, STRICT_POLICY, browserApp } = require('./pages');

const app = browserApp();
const BINARY = 'node_modules/fourlane/dist/wasm/fourlane-simd128.wasm';

/** Server options that answer the first request for a binary in this way. */
function firstBinaryIs(status, type, body) {
  let answered = false;
  return {
    intercept(request, response) {
      if (answered || !request.url.endsWith('.wasm')) return false;
      answered = true;
      response.writeHead(status, { 'Content-Type': type }).end(body);
      return true;
    },
  };
}

test('a page with no bundler fetches one binary, and is told why it has no threads', async () => {
  const result = await app.visitScript('return compute(fourlane);');
  expect(result).toMatchObject({ ...COMPUTED, threads: 1, binaries: [`fourlane-${result.simd}.wasm`] });
  expect(result.notes).toContainEqual(expect.stringContaining('not cross-origin isolated'));
});

test('the other entries need no bundler either, and share the runtime', async () => {
  const result = await app.visitScript(`
    const entry = (name) => import('/node_modules/fourlane/dist/web/' + name + '.js');
    const [io, nn, models] = await Promise.all(['io', 'nn', 'models'].map(entry));
    await fourlane.ready();
    const { tensors } = await io.load(await io.encode({ x: fourlane.Tensor.from([-1, 2]) }));
    const y = new nn.ReLU().forward(tensors.x);
    return { values: y.toArray(), shared: y instanceof fourlane.Tensor, load: typeof models.Bert.load };`);
  expect(result).toMatchObject({ values: [0, 2], shared: true, load: 'function' });
});

const IMPORT_LINALG = "const linalg = await import('/node_modules/fourlane/dist/web/linalg.js');";

test('an entry that is imported later has its binary fetched by the next ready, and only then', async () => {
  const result = await app.visitScript(
    `await fourlane.ready();
     ${IMPORT_LINALG}
     const early = await (async () => linalg.solve())().catch(({ name }) => name);
     return { early, ...(await solve(fourlane, linalg)) };`,
    { headers: STRICT_POLICY },
  );
  const binaries = [`fourlane-${result.simd}.wasm`, 'fourlane-linalg.wasm'];
  expect(result).toMatchObject({ ...SOLVED, early: 'InitError', binaries });
});

test('a page that imports only fft fetches no Eigen', async () => {
  const result = await app.visitScript(`
    const { transform } = await import('/compute.mjs');
    return transform(fourlane, await import('/node_modules/fourlane/dist/web/fft.js'));`);
  const binaries = [`fourlane-${result.simd}.wasm`, 'fourlane-fft.wasm'];
  expect(result).toMatchObject({ ...COMPUTED, spectrum: [10, 0, -2, 2, -2, 0], binaries });
});

test('it runs under a content security policy', async () => {
  expect(await app.visitScript('return compute(fourlane);', { headers: STRICT_POLICY })).toMatchObject(COMPUTED);
});

test('a policy that forbids WebAssembly is named', async () => {
  const headers = { 'Content-Security-Policy': "script-src 'self'" };
  const { name, message } = await app.visitScript('return compute(fourlane);', { headers });
  expect(name).toBe('InitError');
  expect(message).toContain("may lack 'wasm-unsafe-eval'");
});

test('a compiled module needs no fetch, no compilation and no worker', async () => {
  const result = await app.visitScript(`
    const wasm = await WebAssembly.compileStreaming(fetch('/${BINARY}'));
    const extensions = { linalg: await WebAssembly.compileStreaming(fetch('/${BINARY.replace('simd128', 'linalg')}')) };
    ${IMPORT_LINALG}
    globalThis.fetch = globalThis.Worker = WebAssembly.compile = WebAssembly.validate = undefined;
    return solve(fourlane, linalg, { wasm, extensions });`);
  expect(result).toMatchObject({ ...SOLVED, simd: 'simd128', threads: 1 });
});

test("a host that passes the core's module and cannot fetch an entry's is told to pass that too", async () => {
  const { message } = await app.visitScript(`
    const wasm = await WebAssembly.compileStreaming(fetch('/${BINARY}'));
    ${IMPORT_LINALG}
    globalThis.fetch = undefined;
    return solve(fourlane, linalg, { wasm });`);
  expect(message).toMatch(/could not load .*fourlane-linalg\.wasm: .* extensions: \{ linalg \}$/);
});

test('a wrong MIME type still loads', async () => {
  const server = firstBinaryIs(200, 'text/plain', readFileSync(app.path(BINARY)));
  const result = await app.visitScript('return compute(fourlane, { relaxedSimd: false });', server);
  expect(result).toMatchObject({ ...COMPUTED, binaries: ['fourlane-simd128.wasm'] });
});

test.each([
  ['is missing', 404, 'text/plain', 'answered 404'],
  ['comes back as HTML', 200, 'text/html', 'an HTML page'],
  ['is HTML under its own MIME type', 200, 'application/wasm', 'an HTML page'],
])('a binary that %s gives the URL and the cure, and ready can be called again', async (_, status, type, problem) => {
  const result = await app.visitScript(
    `const { name, message } = await fourlane.ready().catch((error) => error);
     return { name, message, wasReady: fourlane.isReady(), ...(await compute(fourlane)) };`,
    firstBinaryIs(status, type, '\n<!doctype html><title>App</title>'),
  );
  expect(result).toMatchObject({ ...COMPUTED, name: 'InitError', wasReady: false });
  expect(result.message).toMatch(/http:\/\/localhost:\d+\/node_modules\/fourlane\/dist\/wasm\/fourlane-\w+\.wasm/);
  expect(result.message).toContain(problem);
  expect(result.message).toContain('ready({ wasm:');
});
