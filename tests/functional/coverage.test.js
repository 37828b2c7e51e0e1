const { F, Ops } = require('fourlane');
const { readAllCalls } = require('./support/calls.js');

// Their streams are not PyTorch's; sampling.test.js holds them to their distributions.
const RANDOM = ['bernoulli', 'dropout', 'multinomial', 'sample'];
// PyTorch has no zero points; tests/quantized holds it to exact arithmetic.
const EXACT = ['matmulInteger'];

test('every function of F and Ops has answers from PyTorch', () => {
  const answered = new Set(readAllCalls().map(({ name, isRefused }) => !isRefused && name));
  const names = [...Object.keys(F), ...Object.keys(Ops).map((name) => `Ops.${name}`)];
  expect(names.filter((name) => !answered.has(name)).sort()).toEqual([...RANDOM, ...EXACT].sort());
  expect(Object.keys(Ops)).toHaveLength(42);
});
