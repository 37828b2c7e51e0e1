const fs = require('node:fs');
const { dirname, join } = require('node:path');
const { scope } = require('fourlane');
const { Bert, CausalLM } = require('fourlane/models');
const { bert: expected, llama } = require('../fixtures/models/tiny.json');
const { answer, breakOff, ranged, startProgram, withClock } = require('../io/network');
const { expectRejection, scratchFolder, withServer } = require('../io/support');
const { expectClose } = require('../support');
const {
  bertFiles,
  commitOf,
  filesIn,
  firstReleaseCache,
  laterBertFiles,
  modelFiles,
  modelServer,
} = require('./hub-support');
const { fixture, textOf, withModel } = require('./support');

const newFolder = scratchFolder();
const WEIGHTS = 'model.safetensors';
const SOURCES = ['hub', 'url'];

function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
    fs.writeFileSync(join(folder, name), content);
  }
  return folder;
}

const embeddingsOf = (loading) =>
  withModel(loading, (bert) => scope(() => bert.embed(expected.texts).flatten().toArray()));
const expectFirst = async (loading) => expectClose(await embeddingsOf(loading), expected.embeddings, { atol: 1e-5 });
/** Expects the model that these files are when they lie in a folder. */
const expectModel = async (loading, files) =>
  expect(await embeddingsOf(loading)).toEqual(await embeddingsOf(Bert.load(writeFiles(newFolder(), files))));
const without = (name, { [name]: _, ...files }) => files;
const on = (name, fault) => (file, response, request) => file === name && (fault(response, request), true);
const hangUp = (_, response) => response.socket.destroy();

/** `kind` is 'url', 'hub' or a style of `modelServer`. */
function withSource(kind, use) {
  const server = modelServer(SOURCES.includes(kind) ? 'direct' : kind);
  return withServer(server.handler, (endpoint) => {
    const cache = newFolder();
    const source = kind === 'url' ? `${endpoint}/model` : 'tiny/bert';
    const folder = join(
      cache,
      new URL(endpoint).host.replace(':', '%3a'),
      kind === 'url' ? 'model' : 'tiny/bert/resolve/main',
    );
    const load = (options, query = '') => Bert.load(`${source}${query}`, { endpoint, cache, ...options });
    const loadLm = () => CausalLM.load(source, { endpoint, cache });
    return withClock((clock) => use({ server, load, loadLm, cache, folder, clock, endpoint }));
  });
}

async function abortAt(name, load) {
  const controller = new AbortController();
  const onProgress = ({ file }) => file === name && controller.abort('enough');
  await expect(load({ signal: controller.signal, onProgress })).rejects.toBe('enough');
}

describe('an absence that is not certain', () => {
  const DOUBTS = [
    ['403', answer(403)],
    ['a page', answer(200, { 'content-type': 'text/html' }, '<html>')],
  ];

  test.each(DOUBTS)('%s, once, does not even spoil that load', (_, fault) =>
    withSource('url', async ({ server, load }) => {
      server.fault = on('modules.json', (response) => ((server.fault = () => false), fault(response)));
      await expectFirst(load());
    }),
  );

  test.each(DOUBTS)('%s, for a whole load, is mended by the next', (_, fault) =>
    withSource('url', async ({ server, load }) => {
      server.fault = on('modules.json', fault);
      await expectModel(load(), without('modules.json', bertFiles()));
      server.fault = () => false;
      await expectFirst(load());
      server.fault = hangUp;
      await expectFirst(load());
    }),
  );

  test('a bucket that always answers 403 loads, and again with no network', () =>
    withSource('url', async ({ server, load }) => {
      server.missing = 403;
      await expectFirst(load());
      await expectFirst(load());
      Object.assign(server, { fault: hangUp, requests: [] });
      await expectFirst(load());
      expect(server.requests).toHaveLength(1);
    }));

  test.each(SOURCES)('a 404 is certain, so a cached %s is not asked again', (kind) =>
    withSource(kind, async ({ server, load }) => {
      await expectFirst(load());
      server.requests = [];
      await expectFirst(load());
      expect(server.requests).toEqual([]);
    }),
  );
});

describe.each(SOURCES)('a wrong answer of status 200 from a %s', (kind) => {
  const TEMPLATE = 'chat_template.jinja';
  const chatOf = (loading) => withModel(loading, (lm) => textOf(lm.generate(llama.chat, { maxTokens: 4 })));

  test('does not spoil the next load, though it is JSON', () =>
    withSource(kind, async ({ server, load }) => {
      server.fault = on('modules.json', answer(200, {}, '{"error":"busy"}'));
      await expectRejection(load(), 'FormatError', /modules.json must hold an array/);
      server.fault = () => false;
      await expectFirst(load());
    }));

  test.each([
    ['empty', ''],
    ['an HTML page', '<!DOCTYPE html>'],
  ])('is not kept as the chat template if it is %s', (fault, body) =>
    withSource(kind, async ({ server, loadLm }) => {
      Object.assign(server, { versions: [modelFiles('llama')], fault: on(TEMPLATE, answer(200, {}, body)) });
      await expectRejection(chatOf(loadLm()), 'FormatError', new RegExp(`${TEMPLATE} is ${fault}`));
      server.fault = () => false;
      expect(await chatOf(loadLm())).toBe(await chatOf(CausalLM.load(fixture('llama'))));
    }),
  );

  test('that the first release kept as the template does not stop a load with no network', () =>
    withSource(kind, async ({ server, loadLm, folder }) => {
      writeFiles(folder, { ...modelFiles('llama'), [TEMPLATE]: '' });
      server.fault = hangUp;
      await withModel(loadLm(), async (lm) => {
        expect(await textOf(lm.generate(llama.prompt, { maxTokens: 12 }))).toBe(llama.text);
        await expectRejection(textOf(lm.generate(llama.chat)), 'FormatError', /is empty/);
      });
    }));
});

describe('all files are of one version', () => {
  test.each(['direct', 'cache', 'cdn', 'plain', 'url'])('after an abort and an update: %s', (kind) =>
    withSource(kind, async ({ server, load }) => {
      await abortAt(WEIGHTS, load);
      server.versions.push(laterBertFiles());
      await expectModel(load(), laterBertFiles());
      server.fault = hangUp;
      await expectModel(load(), laterBertFiles());
    }),
  );

  test.each(
    ['direct', 'cache', 'cdn', 'head'].flatMap((kind) => [
      [kind, {}],
      [kind, { cache: false }],
    ]),
  )('when the hub is updated during a load: %s, %j', (kind, options) =>
    withSource(kind, async ({ server, load }) => {
      await expectFirst(load({ ...options, onProgress: () => (server.versions[1] ??= laterBertFiles()) }));
      expect(server.requests).toContain(`/tiny/bert/resolve/${commitOf(0)}/${WEIGHTS}`);
    }),
  );

  test.each(SOURCES)('and those of an aborted load from a %s are used if they still are', (kind) =>
    withSource(kind, async ({ load }) => {
      await abortAt(WEIGHTS, load);
      const downloaded = new Set();
      await expectFirst(load({ onProgress: ({ file }) => downloaded.add(file) }));
      expect([...downloaded]).toEqual([WEIGHTS]);
    }),
  );

  const lose = (cache, name) =>
    fs.rmSync(
      join(
        cache,
        filesIn(cache).find((path) => path.endsWith(name)),
      ),
    );

  test.each([WEIGHTS, 'modules.json'])("a lost %s comes from the hub's same commit", (name) =>
    withSource('hub', async ({ server, load, cache }) => {
      await expectFirst(load());
      server.versions.push(laterBertFiles());
      lose(cache, name);
      await expectFirst(load());
    }),
  );

  test.each([
    ['url', (versions) => versions.push(laterBertFiles())],
    ['url', (versions) => versions.push({ ...bertFiles(), [WEIGHTS]: laterBertFiles()[WEIGHTS] })],
    ['hub', (versions) => versions.splice(0, 1, {}, laterBertFiles())],
  ])('a lost file that the %s no longer has starts the model anew', (kind, update) =>
    withSource(kind, async ({ server, load, cache }) => {
      await expectFirst(load());
      update(server.versions);
      lose(cache, WEIGHTS);
      await expectRejection(load(), 'IOError', /the model changed on the server.*try again/);
      await expectModel(load(), server.versions.at(-1));
    }),
  );

  test('weights that are replaced while their download is broken are not spliced', () =>
    withSource('url', async ({ server, load }) => {
      const dated = (day) => ({ 'last-modified': `${day} Jan 2024 00:00:00 GMT` });
      const later = { ...bertFiles(), [WEIGHTS]: laterBertFiles()[WEIGHTS] };
      server.fault = on(WEIGHTS, (response) => {
        server.fault = on(WEIGHTS, ranged(later[WEIGHTS], dated(2)));
        breakOff(bertFiles()[WEIGHTS], dated(1))(response);
      });
      await expectRejection(load(), 'IOError', /the file changed/);
      await expectModel(load(), later);
    }));
});

describe.each(SOURCES)("the first release's cache of a %s", (kind) => {
  const NEVER_ASKED = without('config_sentence_transformers.json.missing', firstReleaseCache(bertFiles()));

  test('opens with no network, at one attempt, though it knows nothing of a file', () =>
    withSource(kind, async ({ server, load, folder }) => {
      writeFiles(folder, NEVER_ASKED);
      for (const fault of [hangUp, (_, response) => answer(503)(response)]) {
        Object.assign(server, { fault, requests: [] });
        await expectFirst(load());
        expect(server.requests).toHaveLength(1);
      }
    }));

  test('waits 3 s for a silent network', () =>
    withSource(kind, async ({ server, load, folder, clock }) => {
      writeFiles(folder, NEVER_ASKED);
      server.fault = () => true;
      await Promise.all([expectFirst(load()), clock.pass(3000)]);
    }));

  test('gains such a file from the network, for good', () =>
    withSource(kind, async ({ server, load, folder }) => {
      writeFiles(folder, without('modules.json', firstReleaseCache(bertFiles())));
      await expectFirst(load());
      expect(server.requests.filter((url) => url.endsWith(WEIGHTS))).toEqual([]);
      server.requests = [];
      await expectFirst(load());
      expect(server.requests).toEqual([]);
    }));

  test('gains none from another version', () =>
    withSource(kind, async ({ load, folder }) => {
      writeFiles(folder, laterBertFiles());
      await expectModel(load(), laterBertFiles());
    }));

  test('is not built on if its load never finished', () =>
    withSource(kind, async ({ server, load, folder }) => {
      writeFiles(folder, without(WEIGHTS, bertFiles()));
      server.versions.push(laterBertFiles());
      await expectModel(load(), laterBertFiles());
    }));

  test('opens if it cannot be written to, and says so', () =>
    withSource(kind, async ({ load, folder }) => {
      writeFiles(folder, without('modules.json', NEVER_ASKED));
      const refusal = Object.assign(new Error('read-only file system'), { syscall: 'mkdir' });
      const mkdir = jest.spyOn(fs.promises, 'mkdir').mockRejectedValue(refusal);
      const onCacheError = jest.fn();
      await expectFirst(load({ onCacheError })).finally(() => mkdir.mockRestore());
      expect(onCacheError.mock.calls[0][0]).toMatchObject({ name: 'IOError', cause: refusal });
    }));
});

test("the first release's mark of a missing file is checked, since a 403 may have made it", () =>
  withSource('url', async ({ load, folder }) => {
    writeFiles(folder, firstReleaseCache(without('modules.json', without('1_Pooling/config.json', bertFiles()))));
    await expectFirst(load());
  }));

describe("a folder's query", () => {
  test('is sent for each file, tells models apart, and is neither shown nor stored', () =>
    withSource('url', async ({ server, load, cache }) => {
      await expectFirst(load({}, '?sig=secret'));
      expect(server.requests.filter((url) => !url.endsWith('?sig=secret'))).toEqual([]);
      server.versions.push(laterBertFiles());
      await expectModel(load({}, '?v=2'), laterBertFiles());
      server.fault = hangUp;
      await expectFirst(load({}, '?sig=secret'));
      const { message } = await load({}, '?sig=secret2').catch((error) => error);
      expect([message, ...filesIn(cache)].join()).not.toMatch('secret');
    }));

  test('does not hide what the first release cached without it', () =>
    withSource('url', async ({ server, load, folder }) => {
      writeFiles(folder, firstReleaseCache(bertFiles()));
      await expectFirst(load());
      server.fault = hangUp;
      await expectFirst(load({}, '?sig=secret'));
    }));
});

test.each([
  [429, /answered 429, too many requests; try again later$/],
  [500, /answered 500, a fault on its side; try again later$/],
])('a %i is not blamed on the network', (status, message) =>
  withSource('hub', async ({ server, load }) => {
    server.fault = (_, response) => answer(status)(response);
    await expectRejection(load(), 'IOError', message);
  }),
);

test("a killed download's draft is cleared by the next, even of another commit", () =>
  withSource('hub', async ({ server, load, cache, endpoint }) => {
    server.fault = on(WEIGHTS, (response) => response.writeHead(200).write('part'));
    const kill = await startProgram(`
      const onProgress = ({ file }) => file === '${WEIGHTS}' && console.log(file);
      await require('fourlane/models').Bert.load('tiny/bert', { ...${JSON.stringify({ endpoint, cache })}, onProgress });`);
    await kill();
    const drafts = () => filesIn(cache).filter((name) => name.endsWith('.partial'));
    expect(drafts()).toHaveLength(1);
    Object.assign(server, { fault: () => false, versions: [{}, bertFiles()] });
    await expectFirst(load());
    expect(drafts()).toEqual([]);
  }));
