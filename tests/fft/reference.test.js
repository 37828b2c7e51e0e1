// Every function against PyTorch, torchaudio, librosa or NumPy.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const fourlane = require('fourlane');
const fft = require('fourlane/fft');
const ACCURACY = require('../fixtures/fft/accuracy.json');
const CASES = require('../fixtures/fft/cases.json');
const [LOG_MEL] = require('../fixtures/fft/log-mel.json');
const { expectClose, scoped } = require('../support');
const { DTYPES, noise } = require('./support');

const { grad, scope, Tensor } = fourlane;
const TOLERANCES = { float32: 1e-5, float64: 1e-12 };

test('every function has a case', () => {
  expect([...new Set(CASES.map(({ op }) => op))].sort()).toEqual(Object.keys(fft).sort());
});

describe.each(DTYPES)('in %s', (dtype) => {
  function expectMatch(actual, expected) {
    expect(actual.dtype).toBe(dtype);
    expectClose(actual, expected, {
      rtol: 0,
      atol: TOLERANCES[dtype] * Math.max(...expected.data.map(Math.abs), 1e-3),
    });
  }

  test.each(CASES.map((row) => [row.op, JSON.stringify([...row.args, row.options]), row]))(
    '%s %s gives the values and two derivatives of its reference',
    scoped((op, _, row) => {
      const inputs = [];
      const made = (value) =>
        value?.shape ? inputs[inputs.push(noise(value.shape, inputs.length, dtype)) - 1] : value;
      const args = row.args.map(made);
      const options = Object.fromEntries(Object.entries(row.options).map(([key, value]) => [key, made(value)]));
      if (inputs.length === 0) options.dtype = dtype;
      const call = () => fft[op](...args, Object.keys(options).length > 0 ? options : undefined);
      expectMatch(call(), row.output);
      inputs.forEach((input, seed) => expectClose(input, noise(input.shape, seed, dtype), { rtol: 0, atol: 0 }));
      if (inputs.length === 0) return;

      for (const input of inputs) input.requiresGrad = true;
      const weighed = (x, seed) => x.mul(noise(x.shape, seed, dtype)).sum();
      const first = grad(weighed(call().square(), 9), inputs, { createGraph: true });
      first.forEach((each, place) => expectMatch(each, row.first[place]));
      const total = first.map((each) => weighed(each, 8)).reduce((sum, each) => sum.add(each));
      grad(total, inputs).forEach((each, place) => expectMatch(each, row.second[place]));
    }),
  );

  test.each(ACCURACY.map((row) => [row.op, row.n, row]))(
    "%s of %i points errs at most ten times as much as NumPy's",
    scoped((op, n, { shape, places, exact, errors }) => {
      const actual = fft[op](noise(shape, 0, dtype), n).toTypedArray();
      const error = Math.hypot(...places.map((place, index) => actual[place] - exact[index])) / places.length ** 0.5;
      expect(error / errors[dtype]).toBeLessThan(10);
    }),
  );
});

test("the log-mel spectrogram of docs/science.md is PyTorch's, with librosa's filters", () => {
  const page = readFileSync(join(__dirname, '../../docs/science.md'), 'utf8');
  const [source] = page.match(/^function logMel[^]*?^}/m);
  const logMel = new Function('fft', 'scope', `return ${source}`)(fft, scope);
  scope(() => {
    const audio = Tensor.init([1600], ([index]) => Math.sin((2 * Math.PI * 440 * index) / 16000));
    expectClose(logMel(audio), LOG_MEL, { rtol: 0, atol: 2e-3 });
  });
});
