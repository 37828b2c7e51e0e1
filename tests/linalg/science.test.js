// The examples of docs/science.md, as they stand there, against NumPy and PyTorch.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const EXPECTED = require('../fixtures/linalg/science.json');
const { expectClose } = require('../support');

const page = readFileSync(join(__dirname, '../../docs/science.md'), 'utf8');
const AsyncFunction = (async () => {}).constructor;

/** Runs the example under `heading`, and gives its variable `name`. Jest has started the library already. */
function valueIn(heading, name) {
  const [, code] = /^```js\n([^]*?)^```$/m.exec(page.slice(page.indexOf(`## ${heading}`)));
  const body = code.replace(/^import (?:\* as )?(.+) from (.+);$/gm, 'const $1 = require($2);');
  return new AsyncFunction('require', 'console', `${body}\nreturn ${name};`)(require, { log() {} });
}

test("principal components are those of NumPy's covariance", async () => {
  const { explained, scores } = await valueIn('Principal components', 'result');
  const tolerance = { rtol: 1e-11, atol: 1e-12 };
  expectClose(explained, EXPECTED.explained, tolerance);
  expectClose(
    scores.map((row) => row.map(Math.abs)),
    EXPECTED.scoreSizes,
    tolerance,
  );
});

test('a Gaussian process fits and predicts as in PyTorch', async () => {
  const result = await valueIn('A Gaussian process', 'result');
  for (const key of ['fitted', 'mean', 'deviation']) expectClose(result[key], EXPECTED[key], { rtol: 1e-8, atol: 0 });
});
