const { join } = require('node:path');
const { execFileSync } = require('node:child_process');

const root = join(__dirname, '../..');

/** What a bundler keeps of the entry for an application that uses `name`. */
const bundleOf = (name) =>
  execFileSync(
    join(root, 'node_modules/.bin/esbuild'),
    ['--bundle', '--minify-whitespace', '--format=esm', '--external:./index.js'],
    {
      cwd: root,
      input: `export { ${name} } from './dist/web/nn.js';`,
      encoding: 'utf8',
    },
  );

// Each with a string that only its own code has.
const MARKS = { optim: 'exp_avg', init: 'xavierUniform', LSTM: 'weight_hh', lora: 'lora_A', Conv2d: 'kernel_size' };

test.each(Object.keys(MARKS))('an application that uses %s gets none of the other large parts', (name) => {
  const code = bundleOf(name);
  expect(Object.keys(MARKS).filter((part) => code.includes(MARKS[part]))).toEqual([name]);
});
