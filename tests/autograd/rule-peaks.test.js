const { inChild } = require('../stress/support/child');
const PYTORCH = require('../fixtures/autograd/rule_peaks.json');

test("no call and its backward pass take more than twice PyTorch's memory", () => {
  const peaks = inChild('rule-peaks', 'rules');
  expect(Object.keys(peaks)).toEqual(Object.keys(PYTORCH));
  // The graph has its own copy of an index, as int32, where PyTorch keeps the caller's int64 tensor alive.
  peaks.gather -= 256 * 256 * 4;
  const ratios = Object.entries(peaks).map(([name, bytes]) => [name, bytes / PYTORCH[name]]);
  expect(ratios.filter(([, ratio]) => !(ratio > 0 && ratio <= 2))).toEqual([]);
});

// A pass that worked on the whole tensor at each step would need a second one of that size.
test.each([false, true])(
  'a loop over the parts of a tensor builds one gradient in place (createGraph %s)',
  (creates) => {
    const peaks = Object.entries(inChild('rule-peaks', 'loops', {}, creates));
    expect(peaks).toHaveLength(9);
    expect(peaks.filter(([, gradients]) => !(gradients >= 1 && gradients < 1.2))).toEqual([]);
  },
);
