const { existsSync, readFileSync, truncateSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { Bert, CausalLM } = require('fourlane/models');
const { bert: expected, gpt2 } = require('../fixtures/models/tiny.json');
const { expectRejection, scratchFolder, withServer } = require('../io/support');
const { expectClose } = require('../support');
const { filesIn } = require('./hub-support');
const { fixture, withModel, withScopedModel } = require('./support');

const newFolder = scratchFolder();
const WEIGHTS = readFileSync(fixture('bert/model.safetensors'));
const cachedWeights = (cache) =>
  filesIn(cache)
    .filter((name) => /model\.safetensors|partial/.test(name))
    .map((name) => join(cache, name));

const expectWorking = (loading) =>
  withScopedModel(loading, (bert) =>
    expectClose(bert.embed(expected.texts), expected.embeddings, { atol: 1e-5, shape: [5, 32] }),
  );

/** A hub that serves the tiny models. Each request for the weights is first offered to the next of `faults`. */
function withHub(faults, use) {
  const requests = [];
  const handler = (request, response) => {
    requests.push(request);
    const path = fixture(request.url.replace(/^\/tiny\/([^/]+)\/resolve\/[^/]+/, '$1'));
    if (path.endsWith('.safetensors') && faults.length > 0) return faults.shift()(response, request);
    if (!existsSync(path)) return response.writeHead(404).end();
    const from = Number(/\d+/.exec(request.headers.range) ?? 0);
    const body = readFileSync(path).subarray(from);
    response.writeHead(from ? 206 : 200, { etag: '"1"', 'content-length': body.length }).end(body);
  };
  return withServer(handler, (endpoint) => use({ endpoint, cache: newFolder() }, requests));
}

const status = (code) => (response) => response.writeHead(code).end();
const send =
  (body, etag = '"1"') =>
  (response) =>
    response.writeHead(200, { etag }).end(body);
/** Announces all the weights, sends a part, and hangs up. */
function breakOff(response) {
  response.writeHead(200, { etag: '"1"', 'content-length': WEIGHTS.length });
  response.write(WEIGHTS.subarray(0, 20_000), () => response.socket.end());
}

test('a download reports progress, and afterwards the model loads with no network', async () => {
  const reports = [];
  const options = await withHub([], async (hub) => {
    await expectWorking(Bert.load('tiny/bert', { ...hub, onProgress: (progress) => reports.push(progress) }));
    return hub;
  });
  const done = { file: 'model.safetensors', loaded: WEIGHTS.length, total: WEIGHTS.length };
  expect(reports.filter(({ file, loaded }) => file === done.file && loaded === done.total)).toEqual([done]);
  await expectWorking(Bert.load('tiny/bert', options));
});

test('with no network and no copy, the error says how to pass a folder', async () => {
  const options = await withHub([], (hub) => hub);
  await expectRejection(Bert.load('tiny/bert', options), 'IOError', /ECONNREFUSED.*in a folder and pass its path/);
});

test('HF_ENDPOINT, revision and token reach the hub, and cache: false keeps nothing', () =>
  withHub([], async ({ endpoint, cache }, requests) => {
    const environment = jest.replaceProperty(process, 'env', { HF_ENDPOINT: `${endpoint}/`, XDG_CACHE_HOME: cache });
    const options = { revision: 'refs/pr/1', token: 'made-up', cache: false };
    await expectWorking(Bert.load('tiny/bert', options)).finally(() => environment.restore());
    expect(requests[0]).toMatchObject({ url: '/tiny/bert/resolve/refs%2Fpr%2F1/config.json' });
    expect(requests.at(-1).headers.authorization).toBe('Bearer made-up');
    expect(filesIn(cache)).toEqual([]);
  }));

test('a URL names a folder or a GGUF file, and is never sent HF_TOKEN', () =>
  withHub([], async ({ endpoint, cache }, requests) => {
    const environment = jest.replaceProperty(process, 'env', { HF_TOKEN: 'made-up' });
    await expectWorking(Bert.load(`${endpoint}/bert`, { cache })).finally(() => environment.restore());
    expect(requests.filter(({ headers }) => headers.authorization)).toEqual([]);
    for (const options of [{ cache }, { cache: false }]) {
      await withModel(CausalLM.load(new URL(`${endpoint}/gpt2-q8_0.gguf`), options), ({ tokenizer }) => {
        expect(tokenizer.encode(gpt2.prompt)).toEqual(gpt2.ids);
      });
    }
  }));

test.each([
  ['a busy server', [status(503)], {}],
  ['a broken transfer', [breakOff], {}],
  ['a broken transfer with no cache', [breakOff], { cache: false }],
  ['a server that cannot resume', [breakOff, send(WEIGHTS)], {}],
])('it gets past %s', (_, faults, options) =>
  withHub(faults, (hub) => expectWorking(Bert.load('tiny/bert', { ...hub, ...options }))),
);

test.each([
  [
    'weights that end early',
    [send(WEIGHTS.subarray(0, -1))],
    'FormatError',
    /model.safetensors is unusable.*cut short/,
  ],
  ['a login page', [send('<html>Log in</html>')], 'FormatError', /HTML/],
  ['a file that changes meanwhile', [breakOff, send(WEIGHTS, '"2"')], 'IOError', /the file changed/],
  ['a gated model', [status(401)], 'IOError', /answered 401.*pass \{ token \}/],
  ['weights that are missing for now', [status(404)], 'IOError', /has no model.safetensors/],
])('%s: nothing enters the cache, and the next try works', (_, faults, name, message) =>
  withHub(faults, async (hub) => {
    await expectRejection(Bert.load('tiny/bert', hub), name, message);
    expect(cachedWeights(hub.cache)).toEqual([]);
    await expectWorking(Bert.load('tiny/bert', hub));
  }),
);

test.each([{}, { cache: false }])('an abort or a callback that throws stops a stalled download, with %j', (options) => {
  const stall = (response) => response.writeHead(200).write(WEIGHTS.subarray(0, 20_000));
  return withHub([stall, stall], async (hub) => {
    const controller = new AbortController();
    const loadUntil = (action, signal) => {
      const onProgress = ({ file }) => file === 'model.safetensors' && action();
      return Bert.load('tiny/bert', { ...hub, ...options, signal, onProgress });
    };
    await expect(loadUntil(() => controller.abort('enough'), controller.signal)).rejects.toBe('enough');
    await expect(loadUntil(() => controller.signal.throwIfAborted())).rejects.toBe('enough');
    expect(cachedWeights(hub.cache)).toEqual([]);
  });
});

test('a cached file that was damaged later is downloaded again', () =>
  withHub([], async (hub) => {
    await expectWorking(Bert.load('tiny/bert', hub));
    truncateSync(cachedWeights(hub.cache)[0], 9000);
    await expectWorking(Bert.load('tiny/bert', hub));
  }));

test('an unknown id and a cache that cannot be written each give their way out', () =>
  withHub([], async (hub) => {
    await expectRejection(
      Bert.load('tiny/absent', hub),
      'IOError',
      /has no config.json.*a path must be absolute or start/,
    );
    const cache = join(hub.cache, 'a-file');
    writeFileSync(cache, '');
    await expectRejection(
      Bert.load('tiny/bert', { ...hub, cache }),
      'IOError',
      /cannot write to the cache.*cache: false/,
    );
  }));
