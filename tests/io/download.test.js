const { load } = require('fourlane/io');
const { answer, breakOff, ranged, withClock } = require('./network');
const { contentsOf, expectedOf, expectRejection, fixtureBytes, npy, withLoaded, withServer } = require('./support');

const COUNT = 4000;
const fileOf = (value) => npy('|u1', `(${COUNT},)`, Buffer.alloc(COUNT, value));
const [OLD, NEW] = [fileOf(1), fileOf(2)];
const HALF = OLD.length >> 1;
const TAG = { etag: '"1"' };
const DATE = { 'last-modified': 'Mon, 01 Jan 2024 00:00:00 GMT' };

/** Gives each request to the next of `answers`, and the rest to the last. */
function withAnswers(answers, use) {
  const requests = [];
  const handler = (request, response) =>
    answers[Math.min(requests.push(request.headers), answers.length) - 1](response, request);
  return withServer(handler, (url) => withClock((clock) => use(`${url}/file.npy`, requests, clock)));
}

const expectOld = async (url, options = {}) =>
  expect(await withLoaded(url, options, ({ tensors }) => tensors.array.toArray())).toEqual(Array(COUNT).fill(1));

describe('a broken transfer', () => {
  test.each([TAG, DATE])('resumes on %j', (validator) =>
    withAnswers([breakOff(OLD, validator), ranged(OLD, validator)], async (url, requests) => {
      await expectOld(url);
      expect(requests.slice(1)).toMatchObject([{ range: `bytes=${HALF}-`, 'if-range': Object.values(validator)[0] }]);
    }),
  );

  const NO_VALIDATORS = [{}, { etag: 'W/"1"', ...DATE }, { ...DATE, date: DATE['last-modified'] }];
  test.each(NO_VALIDATORS)('starts again on %j', (headers) =>
    withAnswers([breakOff(OLD, headers), ranged(OLD, headers)], async (url, requests) => {
      await expectOld(url);
      expect(requests.map(({ range }) => range)).toEqual([undefined, undefined]);
    }),
  );

  test.each([
    [TAG, { etag: '"2"' }],
    [DATE, { 'last-modified': 'Tue, 02 Jan 2024 00:00:00 GMT' }],
    ...NO_VALIDATORS.map((headers) => [headers, headers]),
  ])('is not joined to another version: %j, then %j', (before, after) =>
    withAnswers([breakOff(OLD, before), ranged(NEW, after)], (url) =>
      expectRejection(load(url), 'IOError', /the file changed/),
    ),
  );

  test('is not joined to a version that came with its first validator, and broke off before it could be compared', () =>
    withAnswers([breakOff(OLD), breakOff(NEW, TAG, 16), ranged(NEW, TAG)], (url) =>
      expectRejection(load(url), 'IOError', /the file changed/),
    ));

  test('resumes on a validator that came later, once the start has been compared', () =>
    withAnswers([breakOff(OLD), breakOff(OLD, TAG, HALF + 8), ranged(OLD, TAG)], async (url, requests) => {
      await expectOld(url);
      expect(requests.map(({ range }) => range)).toEqual([undefined, undefined, `bytes=${HALF + 8}-`]);
    }));

  const part = (range, body) => answer(206, { ...TAG, ...(range && { 'content-range': `bytes ${range}` }) }, body);
  const [size, last] = [OLD.length, OLD.length - 1];
  test.each([
    ['starts early', part(`0-${last}/${size}`, OLD)],
    ['starts late', part(`${HALF + 8}-${last}/${size}`, NEW.subarray(HALF + 8))],
    ['ends early', part(`${HALF}-${HALF + 7}/${size}`, OLD.subarray(HALF, HALF + 8))],
    ['is of a longer file', part(`${HALF}-${last}/${size + 1}`, NEW.subarray(HALF))],
    ['is not named', part(undefined, NEW.subarray(HALF))],
    ['is refused', answer(416)],
  ])('gets past a range that %s', (_, fault) =>
    withAnswers([breakOff(OLD, TAG), fault, ranged(OLD, TAG)], (url) => expectOld(url)),
  );
});

describe('a silent server', () => {
  /** An answer that is never given, and a promise of each request for it. */
  function silence() {
    let arrived;
    return { fault: () => arrived(), next: () => new Promise((resolve) => (arrived = resolve)) };
  }

  test('is asked again after 30 s, and in the end given up', () => {
    const { fault, next } = silence();
    return withAnswers([fault], async (url, requests, clock) => {
      const failed = expectRejection(load(url), 'IOError', /sent nothing for 30 s/);
      for (let attempt = 0; attempt < 4; attempt++) await next().then(() => clock.pass(30_000));
      await failed;
      expect(requests).toHaveLength(4);
    });
  });

  test('in the middle of a file is asked for the rest', () => {
    const stall = (response) => response.writeHead(200, TAG).write(OLD.subarray(0, HALF));
    return withAnswers([stall, ranged(OLD, TAG)], async (url, requests, clock) => {
      let passed;
      await expectOld(url, { onProgress: ({ loaded }) => loaded === HALF && (passed = clock.pass(30_000)) });
      await passed;
      expect(requests[1].range).toBe(`bytes=${HALF}-`);
    });
  });
});

describe('a busy server', () => {
  test.each([
    [{ ratelimit: '"resolvers";r=0;t=141' }, 141],
    [{ ratelimit: '"day";r=10;t=9000, "minute";r=0;t=7' }, 7],
    [{ 'retry-after': '45' }, 45],
  ])('that says %j is left alone for %i s', (headers, seconds) =>
    withAnswers([answer(429, headers), ranged(OLD)], (url, _, clock) =>
      Promise.all([expectOld(url), clock.pass(1000 * seconds)]),
    ),
  );

  test.each([{ ratelimit: '"api";r=0;t=3600' }, { 'retry-after': 'Fri, 01 Jan 2100 00:00:00 GMT' }])(
    'that says %j is not waited for',
    (headers) =>
      withAnswers([answer(429, headers)], async (url, requests) => {
        await expectRejection(load(url), 'IOError', /429, too many requests; try again in \d{4,} s/);
        expect(requests).toHaveLength(1);
      }),
  );

  test('is not waited for after an abort', () => {
    const controller = new AbortController();
    return withAnswers([answer(429, { 'retry-after': '60' })], async (url, _, clock) => {
      const aborted = expect(load(url, { signal: controller.signal })).rejects.toBe('enough');
      await clock.until(60_000);
      controller.abort('enough');
      await aborted;
    });
  });
});

test("shards are asked for with their index's query", () => {
  const signed = ({ url }, response) =>
    url.endsWith('?sig=a%2Fb') ? response.end(fixtureBytes(url.split('?')[0])) : response.writeHead(403).end();
  return withServer(signed, async (url) => {
    expect(await contentsOf(`${url}/sharded.index.json?sig=a%2Fb`)).toEqual(expectedOf('sharded.index.json'));
  });
});
