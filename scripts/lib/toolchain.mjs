import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cached, condaEnvironment, findConda, toolsFolder } from './cache.mjs';
import { outputOf, run, say, which, withPath } from './process.mjs';

const EMSCRIPTEN = '4.0.9';
const EMSDK_REPOSITORY = 'https://github.com/emscripten-core/emsdk.git';
// conda-forge's Emscripten pins Binaryen 117, which lacks options that it passes at -O3.
const BINARYEN = '121';

/** The libraries of headers that extensions include. `proof` is one of the headers. */
const LIBRARIES = {
  eigen: {
    version: '5.0.1',
    repository: 'https://gitlab.com/libeigen/eigen.git',
    licence: 'the Mozilla Public License 2.0 (https://mozilla.org/MPL/2.0/)',
    inConda: 'include/eigen3',
    proof: 'Eigen/Core',
  },
};

/** The environment as it is, if its `emcc` is recent enough. */
function fromPath() {
  const emcc = which('emcc');
  const version = emcc && outputOf(emcc, ['--version'])?.match(/\d+\.\d+\.\d+/)?.[0];
  if (!version) return undefined;
  if (version.localeCompare(EMSCRIPTEN, 'en', { numeric: true }) >= 0) return process.env;
  say(`${emcc} is version ${version}; the build needs ${EMSCRIPTEN} or later`);
  return undefined;
}

async function fromConda() {
  if (!findConda() && !existsSync(join(toolsFolder, `emscripten-${EMSCRIPTEN}`))) return undefined;
  const emscripten = await condaEnvironment([`emscripten=${EMSCRIPTEN}`, 'cmake', 'ninja'], 'bin/emcc');
  const binaryen = await condaEnvironment([`binaryen=${BINARYEN}`], 'bin/wasm-opt');
  return { ...withPath(join(emscripten, 'bin')), EM_BINARYEN_ROOT: binaryen };
}

async function fromEmsdk() {
  const python = which('python3') ?? which('python');
  if (!python || !which('cmake')) {
    throw new Error(
      `The build needs Emscripten ${EMSCRIPTEN}. To have it installed, put micromamba, mamba or conda on PATH, ` +
        'or else Python and CMake.',
    );
  }
  const emsdk = await cached(`emsdk-${EMSCRIPTEN}`, 'upstream/emscripten/emcc.py', async (folder) => {
    await run('git', ['clone', '--quiet', '--depth=1', `--branch=${EMSCRIPTEN}`, EMSDK_REPOSITORY, folder]);
    for (const step of ['install', 'activate']) await run(python, [join(folder, 'emsdk.py'), step, EMSCRIPTEN]);
  });
  const nodes = readdirSync(join(emsdk, 'node')).map((version) => join(emsdk, 'node', version, 'bin'));
  return { ...withPath(join(emsdk, 'upstream', 'emscripten'), ...nodes), EM_CONFIG: join(emsdk, '.emscripten') };
}

async function installLibrary(name) {
  const { version, repository, inConda, proof } = LIBRARIES[name];
  if (findConda() || existsSync(join(toolsFolder, `${name}-${version}`))) {
    return join(await condaEnvironment([`${name}=${version}`], join(inConda, proof)), inConda);
  }
  return cached(`${name}-source-${version}`, proof, (folder) =>
    run('git', ['clone', '--quiet', '--depth=1', `--branch=${version}`, repository, folder]),
  );
}

/** What the package says of a library that it holds in compiled form. */
export function noticeOf(name) {
  const { version, licence, repository } = LIBRARIES[name];
  return `${name} ${version}\n\nCompiled, unchanged, into ../wasm under ${licence}.\nIts source is at ${repository}\n`;
}

const libraries = new Map();

/** The folder that holds a library's headers, installing it if need be. */
export function findLibrary(name) {
  if (!libraries.has(name)) libraries.set(name, installLibrary(name));
  return libraries.get(name);
}

let toolchain;

/** The environment in which `emcc` and `cmake` run, installing them if need be. */
export function findToolchain() {
  toolchain ??= (async () => {
    const env = fromPath() ?? (await fromConda()) ?? (await fromEmsdk());
    if (!which('cmake', env)) throw new Error(`The build needs CMake on PATH, beside ${dirname(which('emcc', env))}.`);
    return env;
  })();
  return toolchain;
}
