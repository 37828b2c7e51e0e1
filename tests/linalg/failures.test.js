// Arguments that are refused, matrices that have no answer, and memory that runs out.
const { F, grad, memory, noGrad, scope, Tensor } = require('fourlane');
const linalg = require('fourlane/linalg');
const { expectClose, scoped } = require('../support');
const { errorOf, noise } = require('./support');

const eye = (size, options) => Tensor.eye(size, { dtype: 'float64', ...options });
const ones = (...shape) => Tensor.ones(shape, { dtype: 'float64' });
const FUNCTIONS = Object.keys(linalg).filter((name) => name !== 'LinAlgError');
const CALLS = {
  solve: (a) => linalg.solve(a, a),
  solveTriangular: (a) => linalg.solveTriangular(a, a, { upper: false }),
  choleskySolve: (a) => linalg.choleskySolve(a, a),
  lstsq: (a) => linalg.lstsq(a, a),
  matrixPower: (a) => linalg.matrixPower(a, -2),
  cross: (a) => linalg.cross(a.narrow(-1, 0, 3), a.narrow(-1, 0, 3).flip(-1)),
};
const call = (fn, a) => (CALLS[fn] ?? linalg[fn])(a);
const partsOf = (result) => (result instanceof Tensor ? [result] : Object.values(result));

test.each(FUNCTIONS)(
  '%s refuses integers',
  scoped((fn) => {
    const message = expect.stringMatching(new RegExp(`^${fn}: . must be float32 or float64, not int32`));
    expect(errorOf(() => call(fn, eye(3).to('int32')))).toMatchObject({ name: 'DTypeError', message });
  }),
);

test.each([
  ['ShapeError', 'inv: a must be a square matrix', () => linalg.inv(ones(2, 3))],
  ['ShapeError', 'svd: a must be a matrix', () => linalg.svd(ones(2))],
  ['ShapeError', 'pinv: a must be a square matrix', () => linalg.pinv(ones(2, 3), { hermitian: true })],
  ['ShapeError', 'cond: a must be a square matrix', () => linalg.cond(ones(2, 3), 1)],
  ['ShapeError', 'lstsq: the sizes do not fit', () => linalg.lstsq(ones(3, 2), ones(2))],
  ['ShapeError', 'lstsq: the batches [2] and [3]', () => linalg.lstsq(ones(2, 2, 2), ones(3, 2, 1))],
  ['ShapeError', 'choleskySolve: the sizes do not fit', () => linalg.choleskySolve(ones(3, 1), eye(2))],
  ['ShapeError', 'cross: a and b must have one rank', () => linalg.cross(ones(2), ones(2))],
  ['ShapeError', 'matrixNorm: dim must name different axes', () => linalg.matrixNorm(eye(2), { dim: [1, -1] })],
  ['ShapeError', 'matrixNorm: an empty matrix has no norm', () => linalg.matrixNorm(ones(0, 0), -2)],
  ['ShapeError', 'norm: it takes one axis or two', () => linalg.norm(ones(2, 2, 2), 1)],
  ['ArgumentError', 'norm: ord must be a number for a vector', () => linalg.norm(ones(2), 'nuc')],
  ['ArgumentError', 'norm: ord must be one of', () => linalg.norm(eye(2), 3)],
  ['ArgumentError', 'solveTriangular: upper is missing', () => linalg.solveTriangular(eye(2), eye(2))],
  ['ArgumentError', 'qr: mode must be one of', () => linalg.qr(eye(2), 'raw')],
  ['ArgumentError', 'pinv: rtol must be a number that is 0 or more', () => linalg.pinv(eye(2), NaN)],
  ['ArgumentError', 'matrixPower: n must be an integer', () => linalg.matrixPower(eye(2), 0.5)],
])(
  '%s: %s',
  scoped((name, text, body) => expect(errorOf(body)).toMatchObject({ name, message: expect.stringContaining(text) })),
);

describe.each([3, 40])('at size %i', (size) => {
  const lastEntry = () => eye(size).mul(eye(size).narrow(0, size - 1, 1));
  const batchWith = (value) => F.stack([eye(size), eye(size).maskedFill(lastEntry().to('bool'), value)]);

  test.each([
    ...['inv', 'matrixPower', 'solveTriangular'].map((fn) => [fn, 0, 'a is singular']),
    ['choleskySolve', 0, 'l is singular'],
    ...[0, -1, NaN, Infinity].map((value) => ['cholesky', value, 'a is not positive definite, or not finite']),
    ...['svd', 'svdvals', 'eigh', 'eigvalsh', 'eig', 'eigvals', 'pinv', 'lstsq', 'matrixRank', 'cond'].flatMap((fn) =>
      [NaN, -Infinity].map((value) => [fn, value, 'a holds NaN or Infinity']),
    ),
  ])(
    '%s names the matrix that has a %d',
    scoped((fn, value, problem) => {
      const message = `${fn}: the matrix at batch index 1 of ${problem}`;
      expect(errorOf(() => call(fn, batchWith(value)))).toMatchObject({ name: 'LinAlgError', batchIndex: 1, message });
    }),
  );

  test.each(['solve', 'solveTriangular', 'inv', 'det', 'slogdet', 'lu', 'qr', 'matrixExp', 'matrixNorm'])(
    '%s keeps NaN to its own matrix',
    scoped((fn) => {
      const result = partsOf(call(fn, batchWith(NaN))).at(-1);
      expect(result.reshape(2, -1).isNaN().any(1).toArray().map(Boolean)).toEqual([false, true]);
    }),
  );

  test.each(Object.entries({ eigh: {}, eigvalsh: {}, cholesky: {}, pinv: { hermitian: true } }))(
    '%s does not read the other triangle',
    scoped((fn, options) => {
      const spoiled = eye(size).maskedFill(ones(size, size).triu(1).to('bool'), NaN);
      expect(partsOf(linalg[fn](spoiled, options))[0].toArray()).toEqual(
        partsOf(linalg[fn](eye(size), options))[0].toArray(),
      );
    }),
  );

  test.each(FUNCTIONS)(
    '%s ends on extreme entries, with a result or a LinAlgError',
    scoped((fn) => {
      const random = noise(size, size);
      const extremes = [random.mul(1.7e308), random.mul(1e-320), random.mul(0), F.pow(10, random.mul(300))];
      for (const a of [...extremes, random.maskedFill(random.gt(0.5), Infinity)]) {
        const outcome = errorOf(() => {
          call(fn, a);
          throw new RangeError();
        });
        expect(['RangeError', 'LinAlgError']).toContain(outcome.name);
      }
    }),
  );

  test.each(FUNCTIONS)(
    '%s gives each matrix of a strided batch what it gives it alone',
    scoped((fn) => {
      const batch = F.stack([1, 2, 3].map((seed) => noise(size, size, seed * 1000).add(eye(size).mul(9)))).mT;
      const last = partsOf(call(fn, batch.unbind()[2].contiguous()));
      const whole = ['norm', 'vectorNorm'].includes(fn) ? linalg[fn](batch, { dim: [1, 2] }) : call(fn, batch);
      for (const [place, part] of partsOf(whole).entries()) {
        expectClose(part.size > 0 ? part.unbind()[2] : part, last[place], { rtol: 1e-9, atol: 1e-9 });
      }
    }),
  );
});

test.each([
  ['eig', (a) => linalg.eig(a.narrow(0, 0, 2)).eigenvalues],
  ['eigvals', (a) => linalg.eigvals(a.narrow(0, 0, 2))],
  ['qr', (a) => linalg.qr(a, 'complete').R],
])(
  '%s refuses a gradient that it does not have',
  scoped((fn, of) => {
    const a = noise(3, 2);
    a.requiresGrad = true;
    const message = expect.stringContaining(`${fn}: there is no gradient`);
    expect(errorOf(() => of(a).sum().backward())).toMatchObject({ name: 'GradError', message });
    expect(noGrad(() => of(a)).requiresGrad).toBe(false);
  }),
);

test.each([
  ['eigh', (a) => linalg.eigh(a).eigenvalues],
  ['svd', (a) => linalg.svd(a).S],
])(
  'the values of %s have a gradient where they repeat, in float32 too',
  scoped((_, valuesOf) => {
    const a = eye(3, { dtype: 'float32', requiresGrad: true });
    const [gradient] = grad(valuesOf(a).sum(), [a]);
    expect([gradient.dtype, gradient.toArray().flat().map(Math.abs)]).toEqual(['float32', a.toArray().flat()]);
  }),
);

test.each(FUNCTIONS)(
  '%s leaves only its results, and they share nothing with its argument',
  scoped((fn) => {
    const a = eye(40);
    const before = memory();
    scope(() => {
      const parts = partsOf(call(fn, a));
      if (fn !== 'cross') expect(memory().tensors).toBe(before.tensors + parts.length);
      for (const part of parts) part.fill(7);
    });
    expect(memory()).toMatchObject({ tensors: before.tensors, bytes: before.bytes });
    expect(a.toArray()).toEqual(eye(40).toArray());
  }),
);
