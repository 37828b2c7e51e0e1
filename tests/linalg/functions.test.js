// Every function against PyTorch: values in both dtypes, and first and second gradients.
const { F, grad, Tensor } = require('fourlane');
const linalg = require('fourlane/linalg');
const CASES = require('../fixtures/linalg/functions.json');
const { expectClose, scoped } = require('../support');
const { named, tensorOf } = require('./support');

const TOLERANCES = { float32: { rtol: 1e-5, atol: 1e-6 }, float64: { rtol: 1e-11, atol: 1e-12 } };
const columnSums = (x) => x.sum(-2, { keepdim: true });

/** Takes out the signs and orders that are open, as the generator does. */
const SETTLED = {
  eigh: ({ eigenvalues, eigenvectors }) => [eigenvalues, eigenvectors.mul(columnSums(eigenvectors))],
  svd({ U, S, Vh }) {
    const [u, vh] = [U.narrow(-1, 0, S.shape.at(-1)), Vh.narrow(-2, 0, S.shape.at(-1))];
    return [u.mul(columnSums(u)), S, vh.mul(columnSums(u).mT)];
  },
  eig({ eigenvalues, eigenvectors }) {
    const keys = eigenvalues.mul(Tensor.from([1, 1 / 1024])).sum(-1);
    const [order, sizes] = [keys.argsort(), eigenvectors.square().sum(-1)];
    return [
      eigenvalues.gather(-2, order.unsqueeze(-1).expand(eigenvalues.shape)),
      sizes.gather(-1, order.unsqueeze(-2).expand(sizes.shape)),
    ];
  },
};

function run({ fn, args, options }, dtype, tracked) {
  const given = args.map((arg) => (arg.shape ? tensorOf(arg, dtype, tracked) : /Inf/.test(arg) ? Number(arg) : arg));
  const result = linalg[fn](...given, ...(Object.keys(options).length > 0 ? [options] : []));
  const outputs = result instanceof Tensor ? [result] : (SETTLED[fn] ?? Object.values)(result);
  return { inputs: given.filter((arg) => arg instanceof Tensor), outputs };
}

function expectAll(actual, expected, tolerance) {
  expect(actual).toHaveLength(expected.length);
  for (const [place, tensor] of actual.entries()) expectClose(tensor, tensorOf(expected[place]), tolerance);
}

function gradientsOf(outputs, inputs) {
  const weights = ({ size, shape }) =>
    Tensor.arange(1, size + 1, { dtype: 'float64' })
      .cos()
      .reshape(shape);
  const terms = outputs.filter((t) => t.requiresGrad).map((t) => t.mul(weights(t)).sum());
  return grad(F.stack(terms).sum(), inputs, { createGraph: true });
}

describe.each(['float64', 'float32'])('%s', (dtype) => {
  test.each(named(CASES))(
    '%s',
    scoped((_, row) => {
      const { inputs, outputs } = run(row, dtype, false);
      expectAll(outputs, row.outputs, TOLERANCES[dtype]);
      const isRank = (place) => row.fn === 'matrixRank' || (row.fn === 'lstsq' && place === 2);
      expect(outputs.map((t) => t.dtype)).toEqual(outputs.map((_, place) => (isRank(place) ? 'int64' : dtype)));
      expectAll(
        inputs,
        row.args.filter((arg) => arg.shape),
        TOLERANCES[dtype],
      );
    }),
  );
});

test.each(named(CASES.filter(({ first }) => first)))(
  'gradients of %s',
  scoped((_, row) => {
    const { inputs, outputs } = run(row, 'float64', true);
    expectAll(outputs, row.outputs, TOLERANCES.float64);
    const first = gradientsOf(outputs, inputs);
    expectAll(first, row.first, { rtol: 1e-9, atol: 1e-10 });
    if (row.second) expectAll(gradientsOf(first, inputs), row.second, { rtol: 1e-8, atol: 1e-9 });
  }),
);

test('the cases name every function', () => {
  const tested = new Set([...CASES.map(({ fn }) => fn), 'eigvals', 'LinAlgError']);
  expect([...tested].sort()).toEqual(Object.keys(linalg).sort());
});

test.each(named(CASES.filter(({ fn }) => fn === 'eig')))(
  'eigvals agrees with %s',
  scoped((_, { args }) => {
    const a = tensorOf(args[0]);
    expectClose(linalg.eigvals(a), linalg.eig(a).eigenvalues, TOLERANCES.float64);
  }),
);
