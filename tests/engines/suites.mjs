import { readdirSync } from 'node:fs';
import { inRoot } from '../../scripts/lib/project.mjs';

const testsIn = (folder) =>
  readdirSync(inRoot('tests', folder))
    .filter((name) => /^[^.]+\.test\.js$/.test(name))
    .map((name) => `${folder}/${name}`);

const families = readdirSync(inRoot('tests/fixtures/ops')).map(
  (name) => `functional/${name.replace('.txt', '.test.js')}`,
);

/**
 * The Jest files that every engine runs. One may use `test`, `describe`, their `each`, `expect` and JSON fixtures, but
 * nothing of Node's. A new file in tests/sparse or tests/quantized, and a new family of calls, joins by itself.
 */
export const SUITES = [
  ...testsIn('functional').filter((file) => families.includes(file)),
  'functional/product-tiles.test.js',
  'autograd/gradients.test.js',
  ...testsIn('sparse'),
  ...testsIn('quantized'),
];
