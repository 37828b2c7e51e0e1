// Gradients at sizes that cross the blocks of their kernels, against PyTorch's.
const { F, grad } = require('fourlane');
const { gradients: CASES } = require('../fixtures/backward/cases.json');
const { scoped } = require('../support');
const { digest, noise, prepare } = require('./support/sized.js');

const TOLERANCES = { float32: 1e-5, float64: 1e-10 };

function expectDigest(tensor, expected, tolerance) {
  const errors = digest(tensor).map((value, index) => Math.abs(value - expected[index]));
  expect(Math.max(...errors) / expected[0]).toBeLessThan(tolerance);
}

/** The same values with the last two axes but one swapped in memory, as attention's heads lie. */
function swapped(shape, seed, dtype) {
  const tensor = noise(shape, seed, dtype);
  const axes = shape.length > 2 ? [-3, -2] : [0, -1];
  return tensor
    .transpose(...axes)
    .clone()
    .transpose(...axes);
}

const lossOf = (output) => output.mul(noise(output.shape, 10).add(output)).sum();

describe.each(CASES)('$name', (entry) => {
  test.each([
    ['float32', noise],
    ['float32', swapped],
    ['float64', noise],
  ])(
    'has the gradients of PyTorch in %s, from %p',
    scoped((dtype, make) => {
      const { leaves, forward } = prepare(entry, dtype, make);
      const output = forward();
      expectDigest(output, entry.output, TOLERANCES[dtype]);
      grad(lossOf(output), leaves).forEach((gradient, index) => {
        expect(gradient.shape).toEqual(leaves[index].shape);
        expectDigest(gradient, entry.first[index], TOLERANCES[dtype]);
      });
    }),
  );

  test.each(['float32', 'float64'])(
    'has the second derivatives of PyTorch in %s',
    scoped((dtype) => {
      const { leaves, forward } = prepare(entry, dtype);
      const along = grad(lossOf(forward()), leaves, { createGraph: true })
        .map((gradient) => gradient.mul(noise(gradient.shape, 11)).sum())
        .reduce((a, b) => a.add(b));
      grad(along, leaves).forEach((second, index) => expectDigest(second, entry.second[index], TOLERANCES[dtype]));
    }),
  );
});

test.each([
  ['no filters', [2, 3, 4, 4], [0, 3, 3, 3]],
  ['nothing but padding', [2, 3, 0, 4], [5, 3, 3, 3]],
])(
  'a convolution with %s has gradients of zero',
  scoped((_name, ...shapes) => {
    const leaves = shapes.map((shape) => noise(shape, 1));
    for (const leaf of leaves) leaf.requiresGrad = true;
    const gradients = grad(F.conv2d(...leaves, null, { padding: 2 }).sum(), leaves);
    expect(gradients.map(({ shape }) => shape)).toEqual(shapes);
    expect(gradients.map((gradient) => gradient.abs().sum().item())).toEqual([0, 0]);
  }),
);
