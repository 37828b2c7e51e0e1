// Joins test files into one module that needs nothing of Node. The library stays outside it, as dist/ has it.
import { readFileSync, readdirSync } from 'node:fs';
import { build } from 'esbuild';
import { inRoot } from '../../scripts/lib/project.mjs';

function callsByName() {
  const folder = inRoot('tests/fixtures/ops');
  const names = readdirSync(folder).filter((name) => name.endsWith('.txt'));
  return Object.fromEntries(names.map((name) => [name, readFileSync(`${folder}/${name}`, 'utf8')]));
}

/** The source of what takes the place of a module. `expect` uses Jest's two to trim stack traces. */
const STAND_INS = {
  'node:fs': () => `const calls = ${JSON.stringify(callsByName())}; exports.readFileSync = (name) => calls[name];`,
  'node:path': () => 'exports.join = (...parts) => parts.at(-1);',
  'jest-util': () => `exports.ErrorWithStack = Error; exports.isPromise = (value) => value instanceof Promise;
    exports.pluralize = (word, count) => count + ' ' + word + '(s)';`,
  'jest-message-util': () => `exports.formatExecError = String; exports.formatStackTrace = () => '';
    exports.separateMessageFromStack = (stack) => ({ message: '', stack });`,
};

/**
 * Writes a module whose `run({ urls, build, isEmulated })` runs `files`, given the URL of each entry of the package by
 * its name. Resolves to the names of the entries that the files use.
 */
export async function bundleSuites(files, outfile) {
  const entries = new Set(['fourlane']);
  const standIns = {
    name: 'stand-ins',
    setup({ onResolve, onLoad }) {
      const filter = new RegExp(`^(fourlane(/.*)?|${Object.keys(STAND_INS).join('|')})$`);
      onResolve({ filter }, ({ path }) => ({ path, namespace: 'stand-in' }));
      onLoad({ filter, namespace: 'stand-in' }, ({ path }) => {
        if (path in STAND_INS) return { contents: STAND_INS[path]() };
        entries.add(path);
        return { contents: `module.exports = fourlaneEntries['${path}'];` };
      });
    },
  };
  const contents = `export async function run({ urls, ...settings }) {
    const entries = {};
    for (const [name, url] of Object.entries(urls)) entries[name] = await import(url);
    const loaders = { ${files.map((file) => `'${file}': () => require('./${file}')`)} };
    return require('./engines/runner.js').runFiles(loaders, { entries, ...settings });
  }`;
  await build({
    stdin: { contents, resolveDir: inRoot('tests') },
    bundle: true,
    format: 'esm',
    define: { __dirname: '""', 'process.env.NODE_ENV': '"production"' },
    banner: { js: "const process = { env: {}, cwd: () => '' };" },
    plugins: [standIns],
    outfile,
  });
  return [...entries];
}
