// ml-matrix, which is plain JavaScript in float64. It has no batches, so it solves small systems one by one.
import { comparable } from '../page/numerics.mjs';
import { loadScript } from '../page/script.mjs';

let ml;

export async function start() {
  await loadScript('ml-matrix/matrix.umd.js');
  ml = globalThis.mlMatrix;
}

function matricesOf({ data, shape }) {
  const [rows, columns] = shape.slice(-2);
  const size = rows * columns;
  return Array.from({ length: data.length / size }, (_, at) =>
    ml.Matrix.from1DArray(rows, columns, data.subarray(at * size, (at + 1) * size)),
  );
}

const valuesOf = (part) => (Array.isArray(part) ? part : part.to1DArray());

/** `compute(a)` lists the result's parts, and `arrange` puts them in the others' layout, untimed. */
const matrixOp =
  (compute, arrange = (parts) => parts) =>
  (inputs) => {
    const [a] = matricesOf(inputs.a);
    return { run: () => compute(a), read: () => comparable(arrange(compute(a)).map(valuesOf)) };
  };

export const ops = {
  solve(inputs) {
    const [a, b] = [inputs.a, inputs.b].map(matricesOf);
    const run = () => a.map((matrix, at) => ml.solve(matrix, b[at]));
    return { run, read: () => run().flatMap(valuesOf) };
  },
  inv: matrixOp((a) => [ml.inverse(a)]),
  cholesky: matrixOp((a) => [new ml.CholeskyDecomposition(a).lowerTriangularMatrix]),
  qr: matrixOp((a) => {
    const { orthogonalMatrix, upperTriangularMatrix } = new ml.QrDecomposition(a);
    return [orthogonalMatrix, upperTriangularMatrix];
  }),
  eigh: matrixOp((a) => {
    const { realEigenvalues, eigenvectorMatrix } = new ml.EigenvalueDecomposition(a, { assumeSymmetric: true });
    return [realEigenvalues, eigenvectorMatrix];
  }),
  svd: matrixOp(
    (a) => {
      const { leftSingularVectors, diagonal, rightSingularVectors } = new ml.SingularValueDecomposition(a);
      return [leftSingularVectors, diagonal, rightSingularVectors];
    },
    ([u, s, v]) => [u, s, v.transpose()],
  ),
};
