import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { build } from 'esbuild';

async function exportsOf(file) {
  const { metafile } = await build({ entryPoints: [file], format: 'esm', metafile: true, write: false });
  return Object.values(metafile.outputs)[0].exports;
}

/**
 * Makes a plain object of each `export * as name` in `entry`. esbuild would fill the namespace by a call, which an
 * application's bundler must keep, with all that is in it, even if the application never uses the name.
 */
export function droppableNamespaces(entry) {
  return {
    name: 'droppable-namespaces',
    setup(bundler) {
      bundler.onLoad({ filter: /index\.ts$/ }, async ({ path }) => {
        if (path !== entry) return undefined;
        let contents = readFileSync(path, 'utf8');
        for (const [statement, name, module] of contents.matchAll(/^export \* as (\w+) from '(.+)\.js';$/gm)) {
          const names = await exportsOf(resolve(dirname(path), `${module}.ts`));
          const members = names.map((member) => `${member}: ${name}_.${member}`);
          const object = `import * as ${name}_ from '${module}.js'; export const ${name} = { ${members} };`;
          contents = contents.replace(statement, object);
        }
        return { contents, loader: 'ts' };
      });
    },
  };
}
