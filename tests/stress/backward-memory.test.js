const { peaks: CASES } = require('../fixtures/backward/cases.json');
const { inChild } = require('./support/child.js');

const MIB = 2 ** 20;
/** As PyTorch was measured. Each further thread has scratch of its own. */
const ONE_THREAD = { threads: 1 };
/** What the smallest jobs may take beyond PyTorch's figure. */
const SLACK = MIB / 2;

test.each([1, 10])(
  'at %i times the usual size, no backward pass takes more than twice the memory of PyTorch',
  (scale) => {
    const cases = CASES.filter((entry) => entry.scale === scale);
    const peaks = inChild('backward', 'peaks', ONE_THREAD, cases);
    const reports = cases.map(({ name, bytes }, index) => ({ name, pytorch: bytes, ours: peaks[index] }));
    expect(
      reports.filter(({ pytorch, ours }) => !(ours > 0 && ours <= Math.max(2 * pytorch, pytorch + SLACK))),
    ).toEqual([]);
  },
);

test.each(['float32', 'float64'])('attention with dropout holds no matrix of scores in %s', (dtype) => {
  const head = { make: 'floats', shape: [2, 2000, 4] };
  const entry = { call: 'scaledDotProductAttention', args: [head, head, head], options: { dropoutP: 0.1 }, dtype };
  expect(inChild('backward', 'peaks', ONE_THREAD, [entry])[0]).toBeLessThan(5 * MIB);
});
