const { inChild } = require('./support/child.js');

const MIB = 2 ** 20;

test.each([
  [20_000, 'float32'],
  [20_000, 'float16'],
])('reductions of %d rows of %s take under 3 MiB of scratch', (rows, dtype) => {
  expect(inChild('scratch', 'ofReductions', {}, rows, dtype).filter(([, bytes]) => bytes > 3 * MIB)).toEqual([]);
});

test("einsum contracts in a cheap order, and cdist's gradient takes under twice PyTorch's 9 MB", () => {
  const { einsum, manhattan, euclid } = inChild('scratch', 'ofOthers');
  expect(einsum).toBeLessThan(MIB);
  expect(manhattan).toBeLessThan(18e6);
  expect(euclid).toBeLessThan(18e6);
});
