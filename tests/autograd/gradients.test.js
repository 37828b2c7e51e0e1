// Every differentiable function, against PyTorch's gradients and against finite differences.
const { F, Ops, grad, noGrad, scope } = require('fourlane');
const { expectClose, scoped } = require('../support');
const { prepare, strided } = require('./cases');
const CASES = require('../fixtures/autograd/gradients.json');

function expectGradients({ inputs, loss }, gradients, tolerance) {
  for (const input of inputs) input.requiresGrad = true;
  loss().backward();
  inputs.forEach((input, index) => {
    expect(input.grad().dtype).toBe(input.dtype);
    expectClose(input.grad(), gradients[index], { ...tolerance, shape: input.shape });
  });
}

function centralDifferences(input, loss) {
  const step = 1e-6;
  const flat = input.detach().reshape([input.size]);
  return flat.toArray().map((value, index) => {
    const lossAt = (shifted) => scope(() => noGrad(() => flat.set([index], shifted) && loss().item()));
    const slope = (lossAt(value + step) - lossAt(value - step)) / (2 * step);
    flat.set([index], value);
    return slope;
  });
}

const FLOAT32 = { rtol: 1e-4, atol: 1e-5 };
const FLOAT64 = { rtol: 1e-8, atol: 1e-12 };
const rows = (cases) => cases.map((entry) => [entry.call, CASES.indexOf(entry), entry]);
const expectedOf = ({ gradients }) => gradients.map((values) => values.map(Number));
const takesFloat64 = ({ call }) => !call.startsWith('Ops.');

test.each(rows(CASES))(
  '%s (case %i) has the gradients of PyTorch',
  scoped((_call, _index, entry) => {
    const expected = expectedOf(entry);
    expectGradients(prepare(entry, 'float32'), expected, FLOAT32);
    expectGradients(prepare(entry, 'float32', strided), expected, FLOAT32);
    expectGradients(prepare(entry, 'float64'), expected, takesFloat64(entry) ? FLOAT64 : FLOAT32);
    // Each input alone, so that the rules skip the others.
    expected.forEach((values, index) => {
      const { inputs, loss } = prepare(entry, 'float32');
      inputs[index].requiresGrad = true;
      expectClose(grad(loss(), [inputs[index]])[0], values, { ...FLOAT32, shape: inputs[index].shape });
    });
  }),
);

test.each(rows(CASES.filter(({ smooth }) => smooth)))(
  '%s (case %i) agrees with finite differences',
  scoped((_call, _index, entry) => {
    const prepared = prepare(entry, 'float64');
    const slopes = prepared.inputs.map((input) => centralDifferences(input, prepared.loss));
    expectGradients(prepared, slopes, { rtol: 1e-5, atol: 1e-6 });
  }),
);

test.each(rows(CASES.filter(({ smooth }) => smooth)))(
  '%s (case %i) has float16 gradients near the float32 ones',
  scoped((_call, _index, entry) => {
    const wide = prepare(entry, 'float32', (tensor) => tensor.to('float16').to(tensor.dtype));
    for (const input of wide.inputs) input.requiresGrad = true;
    const expected = grad(wide.loss(), wide.inputs);
    expectGradients(prepare(entry, 'float16'), expected, { rtol: 0.02, atol: 0.02 });
  }),
);

test('every function with a float result has a case', () => {
  const covered = new Set(CASES.map(({ call }) => call));
  const uncovered = (owner, names) => Object.keys(names).filter((name) => !covered.has(`${owner}.${name}`));
  const notFloat = `isNaN isInf isFinite logicalNot bitwiseNot eq ne lt le gt ge logicalAnd logicalOr logicalXor
    bitwiseAnd bitwiseOr bitwiseXor argmax argmin any all allclose nonzero oneHot argsort multinomial sample
    bitwiseLeftShift bitwiseRightShift isclose countNonzero equal searchsorted histc unique bernoulli matmulInteger`;
  // Dropout is random, and has a test of its own.
  expect(uncovered('F', F).sort()).toEqual([...notFloat.split(/\s+/), 'dropout'].sort());
  expect(uncovered('Ops', Ops)).toEqual([]);
});
