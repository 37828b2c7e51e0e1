const { scope } = require('fourlane');
const { AutoTokenizer, Bert, download } = require('fourlane/models');
const { withClock } = require('../io/network');
const { contentsOf, expectRejection, scratchFolder, withServer } = require('../io/support');
const { bertFiles, laterBertFiles, modelServer } = require('./hub-support');
const { fixture, withModel } = require('./support');

const newFolder = scratchFolder();
const WEIGHTS = 'model.safetensors';
const files = bertFiles();
/** A character for each byte, since strings compare much faster than buffers. */
const bytesOf = async (response) => Buffer.from(await (await response).arrayBuffer()).toString('latin1');
const served = (name) => files[name].toString('latin1');
const embeddingOf = (loading) => withModel(loading, (bert) => scope(() => bert.embed('the cat').toArray()));

function withSource(kind, use) {
  const server = modelServer(kind === 'mirror' ? 'plain' : 'direct');
  return withServer(server.handler, (endpoint) => {
    const source = kind === 'url' ? `${endpoint}/model` : 'tiny/bert';
    const options = { endpoint, cache: newFolder() };
    const get = (file, more) => download(source, file, { ...options, ...more });
    const goOffline = () => (server.fault = (_, response) => response.socket.destroy());
    return withClock(() => use({ server, source, options, get, goOffline }));
  });
}

describe.each(['hub', 'url', 'mirror'])('from a %s', (kind) => {
  test('files come whole, with progress, and the second time with no request', () =>
    withSource(kind, async ({ server, get }) => {
      const names = ['config.json', WEIGHTS, '1_Pooling/config.json'];
      for (const round of [1, 2]) {
        server.requests.length = 0;
        const last = {};
        const onProgress = (progress) => (last[progress.file] = progress);
        const bodies = await Promise.all(names.map((name) => bytesOf(get(name, { onProgress }))));
        expect(bodies).toEqual(names.map(served));
        expect(last[WEIGHTS]).toEqual({ file: WEIGHTS, loaded: files[WEIGHTS].length, total: files[WEIGHTS].length });
        expect(server.requests.length > 0).toBe(round === 1);
      }
    }));

  test('a cached model lends its files, and keeps them though the server has changed', () =>
    withSource(kind, async ({ server, source, options, get, goOffline }) => {
      const before = await embeddingOf(Bert.load(source, options));
      server.versions.push(laterBertFiles());
      expect(await bytesOf(get(WEIGHTS))).toBe(served(WEIGHTS));
      await AutoTokenizer.load(source, options);
      goOffline();
      server.requests.length = 0;
      expect(await embeddingOf(Bert.load(source, options))).toEqual(before);
      expect(server.requests).toEqual([]);
    }));

  test("a cached model's tokenizer loads with no network", () =>
    withSource(kind, async ({ source, options, goOffline }) => {
      const ids = await withModel(Bert.load(source, options), ({ tokenizer }) => tokenizer.encode('the cat'));
      goOffline();
      expect((await AutoTokenizer.load(source, options)).encode('the cat')).toEqual(ids);
    }));

  test('what was fetched before a model is not taken for the model', () =>
    withSource(kind, async ({ server, source, options, get }) => {
      await bytesOf(get(WEIGHTS));
      await AutoTokenizer.load(source, options);
      server.requests.length = 0;
      await AutoTokenizer.load(source, options);
      expect(server.requests).toEqual([]);
      server.versions.push(laterBertFiles());
      const later = await embeddingOf(Bert.load(source, { ...options, cache: false }));
      expect(await embeddingOf(Bert.load(source, options))).toEqual(later);
    }));

  test('a missing file is an IOError, and is asked for again', () =>
    withSource(kind, async ({ server, get }) => {
      await expectRejection(get('notes.txt'), 'IOError', /^download: .* has no notes.txt/);
      server.versions[0]['notes.txt'] = Buffer.from('late');
      expect(await (await get('notes.txt')).text()).toBe('late');
    }));
});

test('the files of a repository are of one commit', () =>
  withSource('hub', async ({ server, get }) => {
    await bytesOf(get('config.json'));
    server.versions.push(laterBertFiles());
    expect(await bytesOf(get(WEIGHTS))).toBe(served(WEIGHTS));
  }));

test('load takes the body from the cache, the network and a folder', () =>
  withSource('hub', async ({ get }) => {
    const expected = await contentsOf(files[WEIGHTS]);
    expect(await contentsOf(await get(WEIGHTS))).toEqual(expected);
    expect(await contentsOf(await get(WEIGHTS, { cache: false }))).toEqual(expected);
    expect(await contentsOf(await download(fixture('bert'), WEIGHTS))).toEqual(expected);
  }));

test('a file of many chunks, an empty one and a page come as they are', () =>
  withSource('url', async ({ server, get }) => {
    const large = Buffer.alloc(2_500_000, 'seven..');
    Object.assign(server.versions[0], { large, empty: Buffer.alloc(0) });
    server.fault = (file, response) =>
      file === 'a.html' && response.writeHead(200, { 'content-type': 'text/html' }).end('<html>');
    expect((await bytesOf(get('large'))) === large.toString('latin1')).toBe(true);
    expect(await bytesOf(get('empty'))).toHaveLength(0);
    expect(await (await get('a.html')).text()).toBe('<html>');
  }));

test.each([{}, { cache: false }])('with %j an abort gives its reason, and the next call works', (more) =>
  withSource('hub', async ({ get }) => {
    const reason = new Error('enough');
    for (let round = 0; round < 2; round++) {
      const controller = new AbortController();
      const onProgress = () => controller.abort(reason);
      await expect(bytesOf(get(WEIGHTS, { ...more, signal: controller.signal, onProgress }))).rejects.toBe(reason);
      expect(await bytesOf(get(WEIGHTS, more))).toBe(served(WEIGHTS));
    }
  }),
);

test('a refusal names the token', () =>
  withSource('hub', ({ server, get }) => {
    server.missing = 401;
    return expectRejection(get('secret.bin'), 'IOError', /401.*token/);
  }));

test.each([
  [[fixture('bert'), '../gpt2/config.json'], /file must be the name of a file/],
  [[fixture('bert'), '.fourlane.json'], /file must be the name of a file/],
  [[fixture('bert')], /file must be the name of a file/],
  [[fixture('gpt2-q8_0.gguf'), 'config.json'], /source must be a folder/],
  [[fixture('bert'), 'config.json', { weights: 'q8_0' }], /weights/],
  [[fixture('bert'), 'config.json', {}, 1], /too many arguments/],
])('bad arguments %# are refused', (args, message) => expectRejection(download(...args), 'ArgumentError', message));
