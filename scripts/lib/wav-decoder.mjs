import { readFileSync } from 'node:fs';
import { transform } from 'esbuild';
import { inRoot } from './project.mjs';

/**
 * Bundles the WAV decoder inside a function. It fills its tables as it is imported, which an application that reads no
 * sound would have to keep; and it is only an ES module, which Node's CommonJS entries cannot require.
 */
export const wavDecoder = {
  name: 'wav-decoder',
  setup(bundler) {
    bundler.onResolve({ filter: /^@audio\/decode-wav$/ }, ({ path }) => ({ path, namespace: 'wav' }));
    bundler.onLoad({ filter: /./, namespace: 'wav' }, async ({ path }) => {
      const source = readFileSync(inRoot('node_modules', path, 'decode-wav.js'), 'utf8');
      const { code } = await transform(source, { format: 'iife', globalName: 'library' });
      return {
        contents: `let wav; export const decoder = () => (wav ??= (() => { ${code} return library; })()).decoder();`,
      };
    });
  },
};
