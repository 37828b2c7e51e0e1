// A host runs one library on one thread count, in a process of its own: a page, or Node.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { inRoot } from '../../scripts/lib/project.mjs';
import { openBrowser } from './browsers.mjs';
import { buildFor, LIBRARIES } from './libraries.mjs';
import { modelsFolder } from './set-up.mjs';
import { TimeLimitError } from './slow-calls.mjs';

const CALL_LIMIT_MS = 120_000;
const QUIET = { pollMs: 25, limitMs: 500, busySeconds: 0.011 };

const entryUrls = (urlOf) => ({
  fourlane: urlOf('index'),
  'fourlane/nn': urlOf('nn'),
  'fourlane/linalg': urlOf('linalg'),
  'fourlane/fft': urlOf('fft'),
  'fourlane/models': urlOf('models'),
  'fourlane/onnx': urlOf('onnx'),
});

async function openPage(browser) {
  const { url } = browser;
  const places = { entries: entryUrls((name) => `${url}dist/web/${name}.js`), models: `${url}models` };
  return { ...(await browser.newPage()), places };
}

function openNode() {
  const child = fork(inRoot('bench/harness/node-host.mjs'), { serialization: 'advanced' });
  const ended = once(child, 'exit').then(([code, signal]) => [{ error: `Node ended with ${code ?? signal}` }]);
  return {
    places: { entries: entryUrls((name) => pathToFileURL(inRoot(`dist/node/${name}.mjs`)).href), models: modelsFolder },
    async send(method, argument) {
      if (child.connected) child.send({ method, argument });
      const [{ value, error }] = await Promise.race([once(child, 'message'), ended]);
      if (error) throw new Error(error);
      return value;
    },
    close: () => child.kill(),
  };
}

class Host {
  #open;
  #connection;
  /** After an error a library's state is unknown, so its next case gets a new process. */
  hasFailed = false;

  constructor(library, threads, build, open) {
    Object.assign(this, { library, threads, build });
    this.#open = open;
  }

  get page() {
    return this.#connection?.page;
  }

  /** A call that outlasts `limitMs` ends the process, and rejects with a `TimeLimitError`. */
  async call(method, argument, limitMs = CALL_LIMIT_MS) {
    let isLate = false;
    const timer = setTimeout(() => {
      isLate = true;
      this.#connection?.close();
    }, limitMs);
    try {
      if (!this.#connection) await this.#start();
      return await this.#connection.send(method, argument);
    } catch (error) {
      this.hasFailed = true;
      throw isLate ? new TimeLimitError(limitMs) : error;
    } finally {
      clearTimeout(timer);
    }
  }

  async #start() {
    const connection = await this.#open();
    const { library, threads, build } = this;
    this.#connection = connection;
    try {
      await connection.send('start', {
        library: LIBRARIES[library].module ?? library,
        threads,
        build,
        ...connection.places,
      });
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  async close() {
    const connection = this.#connection;
    this.#connection = undefined;
    this.hasFailed = false;
    await connection?.close();
  }
}

/** The browser, its server, and the hosts, which start at their first call. */
export async function openHosts(engine, build) {
  const mounts = { '/bench/': inRoot('bench'), '/dist/': inRoot('dist'), '/models/': modelsFolder };
  const browser = await openBrowser(engine, mounts);
  const { version, cpuSeconds } = browser;
  const hosts = new Map();

  return {
    version,

    get(library, threads) {
      const key = `${library} ${threads}`;
      const open = library === 'node' ? openNode : () => openPage(browser);
      if (!hosts.has(key)) hosts.set(key, new Host(library, threads, buildFor(library, build), open));
      return hosts.get(key);
    },

    /** Waits until the pages' background work (optimizing compiles, garbage collection) has died down. */
    async untilQuiet() {
      let before = await cpuSeconds();
      for (let waited = 0; waited < QUIET.limitMs; waited += QUIET.pollMs) {
        await sleep(QUIET.pollMs);
        const now = await cpuSeconds();
        if (now - before < QUIET.busySeconds) return;
        before = now;
      }
    },

    async close() {
      await Promise.all([...hosts.values()].map((host) => host.close()));
      await browser.close();
    },
  };
}
