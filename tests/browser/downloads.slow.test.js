// The page and the models are on two origins, so the browser hides every header that is not exposed.
const { bert } = require('../fixtures/models/tiny.json');
const { bertFiles, commitOf, firstReleaseCache, laterBertFiles, modelServer } = require('../models/hub-support');
const { expectClose } = require('../support');
const { browserApp } = require('./pages');

const app = browserApp();
const WEIGHTS = 'model.safetensors';

/** Runs `body` in a page, with `embed(options)`, which loads the model from the server. */
async function visit(server, body, headers = { 'Access-Control-Allow-Origin': '*' }) {
  const endpoint = await app.serve('.', { headers, intercept: (...args) => (server.handler(...args), true) });
  return app.visitScript(`
    const { Bert } = await import('/node_modules/fourlane/dist/web/models.js');
    await fourlane.ready();
    const endpoint = '${endpoint}';
    const embed = async (options) =>
      (await Bert.load('tiny/bert', { endpoint, ...options })).embed(${JSON.stringify(bert.texts)}).toArray().flat();
    ${body}`);
}

const exposing = (names) => ({ 'Access-Control-Allow-Origin': '*', 'Access-Control-Expose-Headers': names });
const expectFirst = ({ embeddings }) => expectClose(embeddings, bert.embeddings, { atol: 1e-5 });

test.each([
  ['direct', 'X-Repo-Commit'],
  ['direct', 'Link'],
  ['cache', 'Link'],
  ['cdn', 'X-Repo-Commit'],
])('a hub that is updated during a load gives one commit: %s, exposing %s', async (style, names) => {
  const server = modelServer(style);
  server.fault = (file) => void (file === 'tokenizer.json' && server.versions.push(laterBertFiles()));
  const body = `await embed(); globalThis.fetch = undefined; return { embeddings: await embed() };`;
  expectFirst(await visit(server, body, exposing(names)));
  expect(server.requests).toContain(`/tiny/bert/resolve/${commitOf(0)}/${WEIGHTS}`);
});

test.each([
  ['Link', [false]],
  ['ETag', [true, false]],
  ['ETag, Content-Range', [true]],
])('a broken transfer goes on, exposing %s', async (names, ranges) => {
  const server = modelServer();
  const requests = [];
  server.fault = (file, response, request) => {
    // Or else the browser's HTTP cache would ask for ranges of its own.
    response.setHeader('cache-control', 'no-store');
    if (file !== WEIGHTS || requests.push(request) > 1) return false;
    // The page lets the transfer break once it has seen a part, which a browser would else drop.
    response.writeHead(200, {
      etag: '"0"',
      'content-length': bertFiles()[WEIGHTS].length,
    });
    response.write(bertFiles()[WEIGHTS].subarray(0, 20_000));
    const { fault } = server;
    server.fault = (name, ...rest) => (name === 'break' ? void response.socket.end() : fault(name, ...rest));
    return true;
  };
  const body = `
    const onProgress = ({ file, loaded }) => file === '${WEIGHTS}' && loaded === 20000 && fetch(endpoint + 'model/break');
    return { embeddings: await embed({ onProgress }) };`;
  expectFirst(await visit(server, body, exposing(names)));
  expect(requests.slice(1).map(({ headers }) => 'range' in headers)).toEqual(ranges);
});

test("the first release's cache opens with no network, though it knows nothing of a file", async () => {
  const server = modelServer();
  server.fault = (_, response) => response.socket.destroy();
  const { 'config_sentence_transformers.json.missing': _, ...files } = firstReleaseCache(bertFiles());
  const entries = Object.entries(files).map(([name, content]) => [name, [...Buffer.from(content)]]);
  const body = `
    const cache = await caches.open('fourlane-models');
    for (const [name, bytes] of ${JSON.stringify(entries)}) {
      await cache.put(endpoint + 'tiny/bert/resolve/main/' + name, new Response(Uint8Array.from(bytes)));
    }
    return { embeddings: await embed() };`;
  expectFirst(await visit(server, body));
});

test.each([
  ['Cache.prototype.put', /does not keep http.*\.json: no room/],
  ['caches.open', /does not keep downloads for this page: no room/],
])('the caller learns when %s refuses, and the model loads', async (method, message) => {
  const body = `
    ${method} = () => Promise.reject(new DOMException('no room', 'QuotaExceededError'));
    const errors = [];
    return { errors, embeddings: await embed({ onCacheError: (error) => errors.push(String(error)) }) };`;
  const result = await visit(modelServer(), body);
  expectFirst(result);
  expect(result.errors[0]).toMatch(message);
});

test('a server that does not allow the page is told from a missing network', async () => {
  const { message } = await visit(modelServer(), `return embed().catch(({ message }) => ({ message }));`, {});
  expect(message).toMatch(/Access-Control-Allow-Origin \(CORS\)$/);
});
