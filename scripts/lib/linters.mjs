// The formatters and linters that are not npm packages.
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { condaEnvironment, findConda } from './cache.mjs';
import { includesOf } from './compile.mjs';
import { limit } from './limit.mjs';
import { outputOf, run, which } from './process.mjs';
import { EXTENSIONS, inRoot } from './project.mjs';
import { findToolchain } from './toolchain.mjs';

const CLANG_TOOLS = 'clang-tools=21.1.8';
const RUFF = 'ruff=0.16.9';
const environments = new Map();

/** Versions differ in their verdicts, so the pinned one is preferred to one on PATH. */
async function tool(name, condaPackage) {
  if (!findConda() && which(name)) return which(name);
  if (!environments.has(condaPackage)) environments.set(condaPackage, condaEnvironment([condaPackage], `bin/${name}`));
  return join(await environments.get(condaPackage), 'bin', name);
}

function projectFiles(...patterns) {
  const listing = outputOf('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard', ...patterns]);
  if (listing === undefined) throw new Error('Linting needs a git checkout.');
  return listing.split('\0').filter((file) => file && existsSync(inRoot(file)));
}

export async function clangFormat({ fix }) {
  const mode = fix ? ['-i'] : ['--dry-run', '--Werror'];
  return run(await tool('clang-format', CLANG_TOOLS), [...mode, ...projectFiles('*.h', '*.cpp')], { quiet: true });
}

export async function ruff({ fix }) {
  const program = await tool('ruff', RUFF);
  await run(program, ['check', '--no-cache', ...(fix ? ['--fix'] : [])], { quiet: true });
  await run(program, ['format', '--no-cache', ...(fix ? [] : ['--check'])], { quiet: true });
}

/** Compiler flags: src/ as the build with the most code in it, relaxed-threads, and the native tests as they are. */
async function tidyFlags() {
  const env = await findToolchain();
  const features = ['-fwasm-exceptions', '-msimd128', '-mrelaxed-simd', '-matomics'];
  const ask = (...args) => outputOf(which('em++', env), ['-Wno-version-check', ...args], { env }).trim();
  const emscripten = ask('--cflags', ...features).replace(/-mllvm \S+/g, '');
  // conda-forge's clang-tidy comes without the compiler's own headers.
  const native = ['-std=c++20', '-Isrc', '-DFOURLANE_THREADS=1', `-resource-dir=${ask('-print-resource-dir')}`];
  const includes = (await Promise.all(Object.keys(EXTENSIONS).map(includesOf))).flat();
  const libraries = includes.flatMap((folder) => ['-isystem', folder]);
  return { native, wasm: [...native, ...emscripten.trim().split(/\s+/), ...features, ...libraries] };
}

/**
 * Nearly all of clang-tidy's time goes into the standard headers, so the files of a folder are checked as one.
 * Their private names may clash there, so a file that such a batch blames is judged again, without the innocent ones.
 */
export async function clangTidy(files = projectFiles('*.cpp')) {
  const program = await tool('clang-tidy', CLANG_TOOLS);
  const { native, wasm } = await tidyFlags();
  const inTurn = limit(availableParallelism());

  async function findings(batch) {
    if (batch.length === 0) return [];
    const included = batch.slice(0, -1).flatMap((file) => ['-include', file]);
    const args = ['--quiet', batch.at(-1), '--', ...(batch[0].startsWith('src/') ? wasm : native), ...included];
    const report = await inTurn(() =>
      run(program, args, { quiet: true }).then(
        () => undefined,
        (error) => error.message,
      ),
    );
    if (report === undefined) return [];
    if (batch.length === 1) return [report];
    const blamed = batch.filter((file) => new RegExp(`${file}:\\d+:\\d+: error`).test(report));
    const isMixed = blamed.length > 0 && blamed.length < batch.length;
    const part = isMixed ? blamed : batch.slice(batch.length >> 1);
    return (await Promise.all([part, batch.filter((file) => !part.includes(file))].map(findings))).flat();
  }

  const folderOf = (file) => file.split('/', 2).join('/');
  const folders = [...new Set(files.map(folderOf))];
  const reports = await Promise.all(folders.map((folder) => findings(files.filter((f) => folderOf(f) === folder))));
  if (reports.flat().length > 0) throw new Error(reports.flat().join('\n'));
}
