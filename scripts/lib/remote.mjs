// Calls functions in pages of Firefox and WebKit, whose stock builds Playwright cannot drive. Each page has a browser of
// its own, and asks the server for its next call.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { mkdtempSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { BROWSERS } from './engines.mjs';
import { serve } from './serve.mjs';

const START_LIMIT_MS = 120_000;
/** A browser gives up on a request that is left unanswered for a minute. */
const POLL_MS = 20_000;
const KEPT_OUTPUT = 2000;

const PAGE = `<!doctype html><link rel="icon" href="data:," /><script type="module">
for (let reply = {}; ; ) {
  const call = await (await fetch(location.href, { method: 'POST', body: JSON.stringify(reply) })).json();
  try {
    reply = call ? { value: await (await import(call.module))[call.name](call.argument) } : {};
  } catch (error) {
    reply = { error: String(error) };
  }
}
</script>`;

const running = new Set();
process.on('exit', () => running.forEach((page) => page.kill()));
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

class RemotePage {
  #events = new EventEmitter();
  #home = mkdtempSync(join(tmpdir(), 'fourlane-browser-'));
  #child;
  #ended;
  /** The page's open request, which the next call answers. */
  #waiting;

  async start({ title, command }, program, url) {
    const { argv, env } = command(program, url, this.#home);
    const folders = { HOME: this.#home, TMPDIR: this.#home };
    // A process group of its own lets the browser's helpers be ended with it.
    this.#child = spawn(argv[0], argv.slice(1), { env: { ...process.env, ...folders, ...env }, detached: true });
    running.add(this);
    let output = '';
    for (const stream of [this.#child.stdout, this.#child.stderr]) {
      stream.on('data', (chunk) => (output = (output + chunk).slice(-KEPT_OUTPUT)));
    }
    this.#ended = once(this.#child, 'exit').then(([code, signal]) => [
      { error: `${title} ended with ${code ?? signal}\n${output}` },
    ]);
    const timer = setTimeout(() => this.kill(), START_LIMIT_MS);
    await this.#nextReply().finally(() => clearTimeout(timer));
  }

  get processGroup() {
    return this.#child.pid;
  }

  async #nextReply() {
    const [{ value, error }] = await Promise.race([once(this.#events, 'reply'), this.#ended]);
    if (error) throw new Error(error);
    return value;
  }

  receive(reply, response) {
    const timer = setTimeout(() => this.#answer(null), POLL_MS).unref();
    this.#waiting = { response, timer };
    this.#events.emit('reply', reply);
  }

  #answer(call) {
    clearTimeout(this.#waiting.timer);
    this.#waiting.response.end(JSON.stringify(call));
    this.#waiting = undefined;
  }

  /** Resolves to the result, as JSON, of a function that the module at a URL exports. One call at a time. */
  async call(module, name, argument) {
    if (!this.#waiting) await this.#nextReply();
    this.#answer({ module, name, argument });
    return this.#nextReply();
  }

  kill() {
    if (!running.delete(this)) return;
    try {
      // On this signal, Xvfb takes its lock file away.
      process.kill(-this.processGroup, 'SIGTERM');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }

  async close() {
    this.kill();
    await this.#ended;
    rmSync(this.#home, { recursive: true, force: true, maxRetries: 10 });
  }
}

function cpuTicksOf(pid, groups) {
  try {
    // The fields of proc(5), from the third on.
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ').map(Number);
    return groups.includes(fields[2]) ? fields[11] + fields[12] : 0;
  } catch {
    return 0; // It has just ended.
  }
}

/** Serves `mounts`, cross-origin isolated, for pages of one of `BROWSERS`, which is installed if need be. */
export async function openRemote(engine, mounts) {
  const program = await BROWSERS[engine].find();
  const pages = new Map();
  async function intercept(request, response) {
    const page = pages.get(request.url);
    if (!page) return false;
    if (request.method === 'POST') page.receive(await json(request), response);
    else response.writeHead(200, { 'Content-Type': 'text/html' }).end(PAGE);
    return true;
  }
  const server = await serve(mounts, { isolated: true, intercept });
  const url = server.url.replace('localhost', '127.0.0.1');
  let starting = Promise.resolve();
  return {
    url,
    program,
    async newPage() {
      const [name, page] = [randomUUID(), new RemotePage()];
      pages.set(`/${name}`, page);
      // One at a time, since two of xvfb-run may choose the same display.
      const start = () => page.start(BROWSERS[engine], program, url + name);
      await (starting = starting.then(start, start));
      return page;
    },
    /** The processor time that the pages' browsers have used. Linux only. */
    cpuSeconds() {
      const groups = [...running].map((page) => page.processGroup);
      const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
      return pids.reduce((total, pid) => total + cpuTicksOf(pid, groups), 0) / 100;
    },
    async close() {
      await Promise.all([...pages.values()].map((page) => page.close()));
      await server.close();
    },
  };
}
