const { Tensor, memory, scope } = require('fourlane');
const { prepare } = require('../../autograd/support/sized.js');

/** The peak never falls, so ballast first brings the bytes in use up to it. */
function peakOf(work) {
  const ballast = Tensor.zeros([memory().peakBytes - memory().bytes], 'uint8');
  const before = memory().bytes;
  work();
  ballast.delete();
  return memory().peakBytes - before;
}

/** For each case, the most bytes beyond the inputs during a forward and a backward pass. */
function peaks(cases) {
  return cases.map((entry) =>
    scope(() => {
      const { forward } = prepare(entry, entry.dtype, (shape, _seed, dtype) => Tensor.ones(shape, dtype));
      return peakOf(() => scope(() => forward().sum()).backward());
    }),
  );
}

module.exports = { peaks };
