// Second derivatives of every function that has a gradient case, as products of the Hessian with one direction.
const { Tensor, grad, noGrad, scope } = require('fourlane');
const { Linear, Sequential, Tanh, optim } = require('fourlane/nn');
const { expectClose, scoped } = require('../support');
const { prepare, strided } = require('./cases');
const CASES = require('../fixtures/autograd/gradients.json');
const PYTORCH = require('../fixtures/autograd/second_order.json');

const rows = (cases) => cases.map((entry, index) => [entry.call, index, entry]);

function direction({ size, shape, dtype }) {
  return Tensor.from(
    Array.from({ length: size }, (_, index) => Math.cos(index + 1)),
    { shape, dtype },
  );
}

/** The gradients, and the derivatives of their product with the direction: by each input, then by the weights. */
function differentiateTwice({ inputs, weights, loss }) {
  for (const leaf of [...inputs, weights]) leaf.requiresGrad = true;
  const first = grad(loss(), inputs, { createGraph: true });
  const along = first.map((gradient) => gradient.mul(direction(gradient)).sum()).reduce((sum, term) => sum.add(term));
  return { first, second: grad(along, [...inputs, weights]) };
}

/** The same, from ordinary gradients a small step to either side. */
function centralDifferences(entry) {
  const step = 1e-6;
  const [above, below] = [step, -step].map((distance) => {
    const { inputs, weights, loss } = prepare(entry, 'float64');
    for (const input of inputs) input.assign(input.add(direction(input).mul(distance)));
    for (const leaf of [...inputs, weights]) leaf.requiresGrad = true;
    return grad(loss(), [...inputs, weights]);
  });
  return above.map((gradient, index) => gradient.sub(below[index]).div(2 * step));
}

function expectAll(actual, expected, tolerance) {
  expect(actual.length).toBe(expected.length);
  actual.forEach((tensor, index) =>
    expectClose(tensor, expected[index].map(Number), { ...tolerance, shape: tensor.shape }),
  );
}

test.each(rows(CASES.filter(({ smooth, call }) => smooth && !call.startsWith('Ops.'))))(
  '%s (smooth case %i) agrees with finite differences',
  scoped((_call, _index, entry) => {
    const expected = centralDifferences(entry).map((tensor) => Array.from(tensor.toTypedArray()));
    const { first, second } = differentiateTwice(prepare(entry, 'float64'));
    expectAll(first, entry.gradients, { rtol: 1e-8, atol: 1e-12 });
    expectAll(second, expected, { rtol: 1e-5, atol: 1e-6 });
    expectAll(differentiateTwice(prepare(entry, 'float32', strided)).second, expected, { rtol: 1e-3, atol: 1e-3 });
  }),
);

test.each(rows(PYTORCH.cases))(
  '%s (case %i, at a kink or in float32) agrees with PyTorch',
  scoped((_call, _index, entry) => {
    const { second } = differentiateTwice(prepare(entry, 'float64'));
    // Where PyTorch finds no value, as for the norm of zero, fourlane may.
    const comparable = second.map((tensor, index) => {
      const isUndefined = entry.second[index].map((value) => value === 'NaN');
      return tensor.maskedFill(Tensor.from(isUndefined, { shape: tensor.shape, dtype: 'bool' }), NaN);
    });
    expectAll(comparable, entry.second, { rtol: 1e-4, atol: 1e-5 });
  }),
);

test.each([
  ['float64', 1e-7],
  ['float32', 1e-2],
])(
  "a physics-informed net follows PyTorch's loss curve in %s",
  scoped((dtype, rtol) => {
    const { state, losses } = PYTORCH.physics;
    const linear = (inputs, outputs) => new Linear(inputs, outputs, { dtype });
    const net = new Sequential(linear(1, 8), new Tanh(), linear(8, 8), new Tanh(), linear(8, 1));
    for (const [name, parameter] of net.namedParameters()) noGrad(() => parameter.assign(state[name]));
    const adam = new optim.Adam(net.parameters(), { lr: 0.01 });
    const x = Tensor.linspace(0, 1, 16, { dtype }).reshape([16, 1]);
    const force = x
      .mul(Math.PI)
      .sin()
      .mul(Math.PI ** 2);
    x.requiresGrad = true;
    const step = () => {
      adam.zeroGrad();
      const u = net.forward(x);
      const [slope] = grad(u, [x], { gradOutput: Tensor.ones(u.shape, { dtype }), createGraph: true });
      const [curvature] = grad(slope.sum(), [x], { createGraph: true });
      const loss = curvature
        .add(force)
        .square()
        .mean()
        .add(u.index([0, -1]).square().sum());
      loss.backward();
      adam.step();
      return loss.item();
    };
    expectClose(
      losses.map(() => scope(step)),
      losses,
      { rtol, atol: 0 },
    );
  }),
);
