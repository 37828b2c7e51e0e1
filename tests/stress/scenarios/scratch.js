const { F, Tensor, memory, scope } = require('fourlane');

/** Each takes [rows, 384], and gives a result far smaller than that. */
const REDUCTIONS = {
  cosineSimilarity: (x) => F.cosineSimilarity(x.index(':1'), x),
  norm: (x) => x.norm({ dims: [1] }),
  'norm of order 3': (x) => x.norm(3),
  var: (x) => x.var(0),
  std: (x) => x.std(),
  logsumexp: (x) => x.logsumexp(1),
  'cdist by a product': (x) => F.cdist(x, x.index(':2')),
  'cdist by differences': (x) => F.cdist(x.index(':2'), x, 1),
  'sum of a narrowed view': (x) => x.narrow(1, 1, 380).sum(),
  'sum over axes apart': (x) => x.reshape([-1, 192, 2]).sum([0, 2]),
  'sum with a cast': (x) => x.sum({ dtype: 'float64' }),
  'amax of a broadcast': (x) => x.expand([2, ...x.shape]).amax([0, 1]),
  any: (x) => x.any(1),
  allclose: (x) => F.allclose(x, x),
};

/** The bytes that `call` adds to the peak. Ballast first lifts the bytes in use to the peak so far. */
function extraBytes(call) {
  return scope(() => {
    Tensor.zeros([memory().peakBytes - memory().bytes], 'uint8');
    const { peakBytes } = memory();
    call();
    return memory().peakBytes - peakBytes;
  });
}

function ofReductions(rows, dtype) {
  const x = Tensor.ones([rows, 384], dtype);
  return Object.entries(REDUCTIONS).map(([name, reduce]) => [name, extraBytes(() => reduce(x))]);
}

function ofOthers() {
  const square = Tensor.ones([100, 100]);
  const rows = () => Tensor.randn([1000, 128], { requiresGrad: true });
  const [a, b] = [rows(), rows()];
  return {
    einsum: extraBytes(() => F.einsum('ij,kl,jk->il', square, square, square)),
    manhattan: extraBytes(() => F.cdist(a, b, 1).sum().backward()),
    euclid: extraBytes(() => F.cdist(a, b).sum().backward()),
  };
}

module.exports = { ofOthers, ofReductions };
