const { createHash } = require('node:crypto');
const fourlane = require('fourlane');
const { data } = require('../../functional/support/inputs.js');

const { BlockSparseTensor, CsrTensor, F, Ops, QuantizedTensor, Random, Tensor, fuse, grad, info, scope } = fourlane;

const x = (...shape) => data(shape, 'float32', shape.length + shape[0]);
const mostlyZero = (...shape) => F.relu(x(...shape).sub(3));
const attend = (q, k, options) => F.scaledDotProductAttention(x(...q), x(...k), x(...k).flip([-1]), options);

/** The gradients of `forward` for inputs of `shapes`, as one tensor. */
function gradientsOf(forward, ...shapes) {
  const leaves = shapes.map((shape) => x(...shape).mul(0.25));
  for (const leaf of leaves) leaf.requiresGrad = true;
  const gradients = grad(
    forward(...leaves)
      .square()
      .sum(),
    leaves,
  );
  return F.cat(gradients.map((gradient) => gradient.flatten()));
}

// Each is large enough to be shared out, and has odd sizes, so that the shares are uneven.
const JOBS = {
  unary: () => F.gelu(x(701, 703)),
  broadcast: () => F.pow(x(701, 703).abs(), x(703)),
  cast: () => x(701, 703).transpose(0, 1).to('float16').contiguous(),
  fuse: () => fuse((a, b) => Ops.tanh(Ops.add(Ops.mul(a, b), a)))(x(701, 703), x(701, 1)),
  ...Object.fromEntries(
    ['sum', 'var', 'logsumexp', 'argmax'].flatMap((name) => [
      [`${name} of all`, () => F[name](x(1201, 1003))],
      [`${name} of rows`, () => F[name](x(701, 703), 1)],
      [`${name} of columns`, () => F[name](x(701, 703), 0)],
      [`${name} of a few long columns`, () => F[name](x(200_003, 3), 0)],
    ]),
  ),
  cumsum: () => F.cumsum(x(701, 703), 0),
  'softmax of rows': () => F.softmax(x(301, 1031)),
  'softmax of columns': () => F.logSoftmax(x(301, 1031), 0),
  layerNorm: () => F.layerNorm(x(701, 703), [703], { weight: x(703) }),
  rmsNorm: () => F.rmsNorm(x(701, 703), [703]),
  rope: () => F.rope(x(9, 301, 128)),
  matmul: () => F.matmul(x(259, 601), x(601, 263)),
  'batched matmul': () => F.matmul(x(7, 61, 67), x(7, 67, 71)),
  'deep matmul': () => F.matmul(x(9, 40_001), x(40_001, 7)),
  'row by matrix': () => F.matmul(x(1031), x(1031, 1033)),
  'float64 matmul': () => F.matmul(x(131, 137).to('float64'), x(137, 139).to('float64')),
  linear: () => F.linear(x(67, 385), x(771, 385), x(771), { activation: 'gelu' }),
  'one-row linear': () => F.linear(x(1, 1031), x(1033, 1031)),
  'three-row linear of halves': () => F.linear(x(3, 1031), x(1033, 1031).to('bfloat16')),
  attention: () => attend([5, 261, 40], [5, 263, 40], { causal: true }),
  'one-head attention': () => attend([1, 517, 40], [1, 519, 40]),
  'one-query attention': () => attend([6, 1, 64], [2, 4099, 64]),
  'Winograd convolution': () => F.conv2d(x(2, 33, 37, 39), x(35, 33, 3, 3), x(35), { padding: 1 }),
  'strided convolution': () => F.conv2d(x(1, 13, 67, 69), x(35, 13, 5, 5), null, { stride: 2 }),
  'depthwise convolution': () => F.conv2d(x(2, 67, 57, 59), x(67, 1, 3, 3), null, { groups: 67 }),
  'transposed convolution': () => F.convTranspose2d(x(1, 33, 37, 39), x(33, 17, 3, 3), null, { stride: 2 }),
  pooling: () => F.avgPool2d(x(2, 33, 87, 89), 3),
  interpolate: () => F.interpolate(x(1, 3, 301, 303), { size: 411, mode: 'bicubic' }),
  randn: () => Tensor.randn([500_003], { random: new Random(1) }),
  ...Object.fromEntries(
    Object.entries({
      csr: () => CsrTensor.fromDense(mostlyZero(1028, 1024)),
      blocks: () => BlockSparseTensor.fromDense(x(1028, 1024), { blockShape: [4, 4], sparsity: 0.5 }),
      q8_0: () => QuantizedTensor.fromDense(x(1027, 1024), 'q8_0'),
      q4_0: () => QuantizedTensor.fromDense(x(1027, 1024), 'q4_0'),
    }).flatMap(([name, weight]) =>
      [1, 19].map((rows) => [`${rows} rows by ${name}`, () => F.linear(x(rows, 1024), weight())]),
    ),
  ),
  'gradients of attention with dropout': () =>
    gradientsOf(
      (q, k, v) => F.scaledDotProductAttention(q, k, v, { causal: true, dropoutP: 0.2, random: new Random(1) }),
      [3, 4, 131, 20],
      [3, 2, 133, 20],
      [3, 2, 133, 21],
    ),
  'gradients of attention and its mask': () =>
    gradientsOf((q, k, mask) => F.scaledDotProductAttention(q, k, k, mask), [5, 131, 20], [5, 133, 20], [131, 133]),
  'gradients of a depthwise convolution': () =>
    gradientsOf(
      (image, weight) => F.conv2d(image, weight, null, { groups: 67, stride: 2 }),
      [2, 67, 57, 59],
      [67, 1, 3, 3],
    ),
  'gradients of layerNorm': () => gradientsOf((rows, weight) => F.layerNorm(rows, [703], weight), [701, 703], [703]),
  gradient() {
    const weight = x(35, 17, 3, 3);
    weight.requiresGrad = true;
    return grad(
      F.conv2d(x(3, 17, 37, 39), weight)
        .tanh()
        .sum(),
      [weight],
    )[0];
  },
};

function digests() {
  const digestOf = (job) => scope(() => createHash('sha256').update(job().toByteArray()).digest('hex'));
  return { threads: info().threads, jobs: Object.entries(JOBS).map(([name, job]) => `${name}: ${digestOf(job)}`) };
}

module.exports = { digests };
