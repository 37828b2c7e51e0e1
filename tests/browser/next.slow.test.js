// A real Next application with a route handler and a client component. Next is installed in the tools' cache, once.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { createServer } = require('node:net');
const { join } = require('node:path');
const { importModule } = require('../support');
const { cleanEnvironment, temporaryFolder } = require('../support/packed');
const { SOLVED, browserApp } = require('./pages');

const PACKAGES = ['next@16.5.3', 'react@19.3.1', 'react-dom@19.3.1'];
const HOST = '127.0.0.1';
const TIMEOUT_MS = 300_000;

const app = browserApp();
const deployed = temporaryFolder();
let next, project, env;

beforeAll(async () => {
  const { cached } = await importModule('./scripts/lib/cache.mjs');
  const program = 'node_modules/next/dist/bin/next';
  const workspace = await cached(PACKAGES[0].replace('@', '-'), program, (cwd) => {
    fs.mkdirSync(cwd);
    fs.writeFileSync(join(cwd, 'package.json'), '{ "private": true }');
    return app.run('npm', ['install', '--no-audit', ...PACKAGES], { cwd, timeout: TIMEOUT_MS });
  });
  next = join(workspace, program);
  // Turbopack follows no link out of its root, so the application lies beside Next, as in a monorepo.
  project = fs.mkdtempSync(join(workspace, 'app-'));
  fs.cpSync(join(__dirname, 'next'), project, { recursive: true });
  for (const name of ['package.json', 'compute.mjs', 'node_modules']) {
    fs.cpSync(app.path(name), join(project, name), { recursive: true });
  }
  const preload = `--require ${JSON.stringify(join(project, 'offline.cjs'))}`;
  env = { ...cleanEnvironment(), NEXT_TELEMETRY_DISABLED: '1', NODE_OPTIONS: preload };
}, TIMEOUT_MS);

afterAll(() => project && fs.rmSync(project, { recursive: true }));

async function freePort() {
  const probe = createServer().listen(0, HOST);
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

/** Runs Node with `args` until both the route and the page have computed. */
async function expectItServes(args, cwd) {
  const port = await freePort();
  const server = spawn(process.execPath, args, { cwd, env: { ...env, HOSTNAME: HOST, PORT: port } });
  const ended = once(server, 'exit');
  try {
    await new Promise((resolve, reject) => {
      let log = '';
      const listen = (chunk) => /Ready in/.test((log += chunk)) && resolve();
      for (const stream of [server.stdout, server.stderr]) stream.on('data', listen);
      ended.then(() => reject(new Error(log)), reject);
    });
    const url = `http://${HOST}:${port}/`;
    expect(await (await fetch(`${url}solve`)).json()).toMatchObject({ ...SOLVED, threads: 2 });
    expect(await app.visit(url)).toMatchObject({ ...SOLVED, threads: 2 });
  } finally {
    server.kill();
    await ended;
  }
}

describe.each(['turbopack', 'webpack'])('with %s', (bundler) => {
  test('next dev', () => expectItServes([next, 'dev', `--${bundler}`, '-H', HOST], project), TIMEOUT_MS);

  describe('after next build', () => {
    beforeAll(async () => {
      const options = { cwd: project, env, timeout: TIMEOUT_MS };
      expect(await app.run(process.execPath, [next, 'build', `--${bundler}`], options)).not.toMatch(/warning/i);
    }, TIMEOUT_MS);

    test('next start, from another folder', () =>
      expectItServes([next, 'start', project, '-H', HOST], deployed.path()));

    test('the standalone server, moved away from the project', async () => {
      const built = (...parts) => join(project, '.next', ...parts);
      const { relativeAppDir } = JSON.parse(fs.readFileSync(built('required-server-files.json'), 'utf8'));
      const folder = deployed.path(bundler, relativeAppDir);
      fs.cpSync(built('standalone'), deployed.path(bundler), { recursive: true });
      fs.cpSync(built('static'), join(folder, '.next/static'), { recursive: true });
      // A path that the tracer cannot follow makes it take the whole project.
      expect(fs.readdirSync(folder)).not.toContain('offline.cjs');
      await expectItServes([join(folder, 'server.js')], deployed.path());
    });
  });
});
