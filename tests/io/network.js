// Faults of servers, and a clock that need not be waited for.
const { spawn } = require('node:child_process');
const { join } = require('node:path');

/** Announces all of `body`, sends a part, and hangs up. */
const breakOff =
  (body, headers, sent = body.length >> 1) =>
  (response) => {
    response.writeHead(200, { 'content-length': body.length, ...headers });
    response.write(body.subarray(0, sent), () => response.socket.end());
  };

const answer = (status, headers, body) => (response) => response.writeHead(status, headers).end(body);

/** Answers a Range with that range, whatever If-Range says. */
const ranged = (body, headers) => (response, request) => {
  const from = Number(/\d+/.exec(request.headers.range) ?? 0);
  const range = from > 0 && { 'content-range': `bytes ${from}-${body.length - 1}/${body.length}` };
  answer(
    range ? 206 : 200,
    { 'content-length': body.length - from, ...range, ...headers },
    body.subarray(from),
  )(response);
};

/**
 * Runs `use(clock)` on fake timeouts. `clock.until(ms)` waits until a timeout of that length is pending, and
 * `clock.pass(ms)` then fires it. Those under two seconds, the pauses between attempts, fire by themselves.
 */
async function withClock(use) {
  const [realSet, realClear] = [setTimeout, clearTimeout];
  const pending = new Set();
  const fakes = [
    jest.spyOn(globalThis, 'setTimeout').mockImplementation((fire, ms) => {
      if (ms < 2000) return realSet(fire);
      const timer = { fire, ms };
      pending.add(timer);
      return timer;
    }),
    jest.spyOn(globalThis, 'clearTimeout').mockImplementation((timer) => pending.delete(timer) || realClear(timer)),
  ];
  async function until(ms) {
    for (let polls = 0; polls < 1000; polls++) {
      await new Promise((resolve) => realSet(resolve, 10));
      const timer = [...pending].find((candidate) => candidate.ms === ms);
      if (timer) return timer;
    }
    throw new Error(`No timeout of ${ms} ms was set.`);
  }
  try {
    const result = await use({ until, pass: async (ms) => (await until(ms)).fire() });
    expect([...pending]).toEqual([]);
    return result;
  } finally {
    for (const fake of fakes) fake.mockRestore();
  }
}

/** Starts a program that uses the package, and waits for its first output. Gives a function that kills it. */
async function startProgram(script) {
  const options = { cwd: join(__dirname, '../..'), stdio: ['ignore', 'pipe', 'inherit'] };
  const child = spawn(
    process.execPath,
    [
      '-e',
      `require('fourlane').ready({ threads: 1, relaxedSimd: ${/^relaxed/.test(process.env.FOURLANE_BUILD)} }).then(async () => { ${script} })`,
    ],
    options,
  );
  const exited = new Promise((resolve) => child.once('exit', resolve));
  await new Promise((resolve, reject) => {
    child.stdout.once('data', resolve);
    void exited.then(() => reject(new Error('The program ended by itself.')));
  });
  return () => (child.kill('SIGKILL'), exited);
}

module.exports = { answer, breakOff, ranged, startProgram, withClock };
