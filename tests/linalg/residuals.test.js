// Factorizations that are large enough for the blocked code, by their identities. The generator has the same measures.
const { F, Tensor } = require('fourlane');
const linalg = require('fourlane/linalg');
const CASES = require('../fixtures/linalg/residuals.json');
const { expectClose, scoped } = require('../support');
const { noise } = require('./support');

const vectorOf = (length, entry) => Tensor.from(Float64Array.from({ length }, (_, place) => entry(place)));
const eye = (size) => Tensor.eye(size, { dtype: 'float64' });

function matrix(kind, rows, columns, symmetric) {
  const least = Math.min(rows, columns);
  const basis = (size, seed) => linalg.qr(noise(size, least, seed)).Q;
  const withSpectrum = (value) =>
    basis(rows, 1)
      .mul(vectorOf(least, value))
      .matmul(basis(columns, symmetric ? 1 : 2).mT);
  function tridiagonal(diagonal, beside) {
    const above = eye(rows).roll(1, 1).triu().mul(vectorOf(rows, beside));
    return eye(rows).mul(vectorOf(rows, diagonal)).add(above).add(above.mT);
  }
  const a = {
    random: () => noise(rows, columns),
    'a condition of 1e12': () => withSpectrum((place) => 10 ** ((-12 * place) / (least - 1))),
    'three repeated values': () => withSpectrum((place) => (place % 3) + 1),
    'rank 2': () => withSpectrum((place) => place < 2),
    ones: () => Tensor.ones([rows, columns], { dtype: 'float64' }),
    'second differences': () =>
      tridiagonal(
        () => 2,
        () => -1,
      ),
    'glued Wilkinson': () =>
      tridiagonal(
        (place) => Math.abs((place % 21) - 10),
        (place) => (place % 21 ? 1 : 1e-9),
      ),
  }[kind]();
  return symmetric ? a.add(a.mT).div(2) : a;
}

const norm = (x) => x.norm().item();
const apart = (actual, a) => norm(actual.sub(a)) / norm(a);
const skewness = (q) => apart(q.mT.matmul(q), eye(q.shape[1]));
const solved = (a, x, b) => [norm(a.matmul(x).sub(b)) / norm(a) / norm(x)];

function expectSpectrum(values, alone, descending) {
  expect(values.toArray()).toEqual(values.sort({ descending }).values.toArray());
  expectClose(alone, values, { rtol: 0, atol: 1e-13 * norm(values) });
}

const MEASURES = {
  solve(a) {
    const b = noise(a.shape[0], 11, 3);
    return solved(a, linalg.solve(a, b), b);
  },
  inv: (a) => solved(a, linalg.inv(a), eye(a.shape[0])),
  cholesky(a) {
    const factor = linalg.cholesky(a);
    expect([norm(factor.triu(1)), apart(linalg.cholesky(a, { upper: true }).mT, factor)]).toEqual([0, 0]);
    return [apart(factor.matmul(factor.mT), a)];
  },
  lu(a) {
    const { P, L, U } = linalg.lu(a);
    expect(L.abs().amax().item()).toBe(1);
    return [apart(P.matmul(L).matmul(U), a)];
  },
  qr(a) {
    const { Q, R } = linalg.qr(a);
    const complete = linalg.qr(a, 'complete');
    expect(Math.max(apart(complete.Q.matmul(complete.R), a), skewness(complete.Q))).toBeLessThan(1e-14);
    return [apart(Q.matmul(R.triu()), a), skewness(Q)];
  },
  eigh(a) {
    const { eigenvalues, eigenvectors } = linalg.eigh(a);
    expectSpectrum(eigenvalues, linalg.eigvalsh(a), false);
    return [apart(eigenvectors.mul(eigenvalues).matmul(eigenvectors.mT), a), skewness(eigenvectors)];
  },
  eig(a) {
    const [[p, q], [x, y]] = Object.values(linalg.eig(a)).map((complex) => complex.unbind(-1));
    const scaled = F.stack([x.mul(p).sub(y.mul(q)), x.mul(q).add(y.mul(p))]);
    expect(norm(F.stack([x, y])) ** 2).toBeCloseTo(a.shape[0], 9);
    return [norm(a.matmul(F.stack([x, y])).sub(scaled)) / norm(a)];
  },
  svd(a) {
    const { U, S, Vh } = linalg.svd(a);
    const thin = linalg.svd(a, { fullMatrices: false });
    expectSpectrum(S, linalg.svdvals(a), true);
    expect(apart(thin.U.mul(thin.S).matmul(thin.Vh), a)).toBeLessThan(1e-13);
    return [
      apart(
        U.narrow(1, 0, S.size)
          .mul(S)
          .matmul(Vh.narrow(0, 0, S.size)),
        a,
      ),
      skewness(U),
      skewness(Vh.mT),
    ];
  },
};

test.each(CASES)(
  "%s of %s, %i by %i, is within 10 times NumPy's residuals",
  scoped((fn, kind, rows, columns, ofNumPy) => {
    const found = MEASURES[fn](matrix(kind, rows, columns, fn === 'cholesky' || fn === 'eigh'));
    expect(found).toHaveLength(ofNumPy.length);
    for (const [place, residual] of found.entries()) expect(residual).toBeLessThanOrEqual(10 * ofNumPy[place]);
  }),
);

test.each([4, 30])(
  'a diagonal matrix of size %i keeps its tiny and zero singular values',
  scoped((size) => {
    const values = vectorOf(size, (place) => (place < size - 1 ? 1e-9 ** place : 0));
    expectClose(linalg.svdvals(eye(size).mul(values.flip(0).neg())), values, { rtol: 1e-15, atol: 0 });
  }),
);

test.each([1e-300, 1e300])(
  'entries near %d are neither squared to 0 nor to Infinity',
  scoped((scale) => {
    const a = matrix('random', 40, 40, true);
    const results = [(x) => linalg.qr(x).R, (x) => linalg.eigh(x).eigenvalues, linalg.svdvals];
    for (const of of [...results, (x) => linalg.eigvals(x).sort(0).values]) {
      expectClose(of(a.mul(scale)).div(scale), of(a), { rtol: 0, atol: 1e-12 });
    }
  }),
);
