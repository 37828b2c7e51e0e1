import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { run, say, which } from './process.mjs';
import { EXTENSIONS, inRoot } from './project.mjs';
import { findLibrary, findToolchain } from './toolchain.mjs';

/** Configures build/<name>/, unless it is already configured by this very command, and brings it up to date. */
export async function cmakeBuild(name, { launcher = [], definitions, target = 'fourlane', env, quiet }) {
  const folder = inRoot('build', name);
  const cmake = which('cmake', env);
  const [command, ...args] = [
    ...launcher,
    cmake,
    ...['-S', inRoot(), '-B', folder, ...(which('ninja', env) ? ['-G', 'Ninja'] : [])],
    ...Object.entries(definitions).map(([key, value]) => `-D${key}=${value}`),
  ];
  const stamp = join(folder, 'configured-by');
  const configuration = JSON.stringify([command, ...args]);
  if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== configuration) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    await run(command, args, { env, quiet: true });
    writeFileSync(stamp, configuration);
  }
  const jobs = env.CMAKE_BUILD_PARALLEL_LEVEL ?? String(availableParallelism());
  await run(cmake, ['--build', folder, '--target', target, '--parallel', jobs], { env, quiet });
  return folder;
}

/** The folders of the headers that an extension includes. */
export const includesOf = (extension) => Promise.all(EXTENSIONS[extension].libraries.map(findLibrary));

/** Compiles an extension or a build of the core into build/<name>/fourlane.wasm. The core's glue is fourlane.js. */
export async function compile(name, { quiet = false } = {}) {
  const env = await findToolchain();
  if (!quiet) say(`Compiling the ${name} build`);
  const definitions =
    name in EXTENSIONS
      ? { FOURLANE_EXTENSION: name, FOURLANE_INCLUDES: (await includesOf(name)).join(';') }
      : { FOURLANE_RELAXED: name.startsWith('relaxed'), FOURLANE_THREADS: name.endsWith('-threads') };
  await cmakeBuild(name, { launcher: [which('emcmake', env)], definitions, env, quiet });
}
