// These tests run a real `npm install`, so they need the registry or npm's cache.
const { copyFileSync, existsSync, mkdirSync, readdirSync } = require('node:fs');
const { delimiter, dirname, join } = require('node:path');
const { SOLVED } = require('../browser/pages');
const { cleanEnvironment, pack, root, temporaryFolder } = require('../support/packed');

const INSTALL_TIMEOUT_MS = 600_000;

async function installAndCompute(app, source, env = cleanEnvironment()) {
  app.write({ 'package.json': '{ "private": true }' });
  copyFileSync(join(root, 'tests/browser/app/compute.mjs'), app.path('compute.mjs'));
  const options = { env: { ...env, npm_config_prefer_offline: 'true' }, timeout: INSTALL_TIMEOUT_MS };
  await app.run('npm', ['install', '--no-audit', source], options);
  const script = `
    import * as fourlane from 'fourlane';
    import 'fourlane/models';
    import * as linalg from 'fourlane/linalg';
    import { solve } from './compute.mjs';
    console.log(JSON.stringify(await solve(fourlane, linalg, { threads: 2 })));`;
  expect(JSON.parse(await app.node('--input-type=module', '-e', script))).toMatchObject({ ...SOLVED, threads: 2 });
  expect(readdirSync(app.path('node_modules/fourlane/dist/wasm'))).toEqual(readdirSync(join(root, 'dist/wasm')));
  expect(existsSync(app.path('node_modules/fourlane/dist/types/index.d.ts'))).toBe(true);
}

describe('npm install', () => {
  const [fromArchive, fromGit, repository, tools] = [0, 1, 2, 3].map(temporaryFolder);

  test('from the archive', async () => installAndCompute(fromArchive, await pack(fromArchive)), INSTALL_TIMEOUT_MS);

  /** A repository of the working tree, so that uncommitted changes are tested too. */
  async function commitWorkingTree() {
    const listing = await repository.run('git', ['ls-files', '-z', '-co', '--exclude-standard'], { cwd: root });
    for (const file of listing.split('\0').filter((name) => name && existsSync(join(root, name)))) {
      mkdirSync(dirname(repository.path(file)), { recursive: true });
      copyFileSync(join(root, file), repository.path(file));
    }
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
    for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Test']])
      await repository.run('git', args);
  }

  /** The checkout has compiled these very sources, so a stand-in for the compiler hands over its results. */
  function standInCompiler() {
    const scripts = {
      emcc: 'echo "emcc 4.0.9"',
      emcmake: 'true',
      cmake: `cp "${root}/build/$(basename "$2")"/fourlane.* "$2"`,
    };
    for (const [name, body] of Object.entries(scripts))
      tools.write({ [name]: `#!/bin/sh\n${body}\n` }, { mode: 0o755 });
    return { ...cleanEnvironment(), PATH: tools.path() + delimiter + process.env.PATH };
  }

  test(
    'from a git URL, which builds the package',
    async () => {
      await commitWorkingTree();
      await installAndCompute(fromGit, `git+file://${repository.path()}`, standInCompiler());
    },
    INSTALL_TIMEOUT_MS,
  );
});
