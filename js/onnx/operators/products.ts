// Matrix products.
import { F, type Tensor } from '../../index.js';
import { isFloat, typedLike } from './dtypes.js';
import { flag, operator, type Operators, real, required, text, unused } from './operator.js';

export const scaled = (x: Tensor, factor: number) => (factor === 1 ? x : x.mul(factor));

export const PRODUCTS: Operators = {
  MatMul: operator({ since: 1, inputs: ['tensor', 'tensor'], run: ([a, b]) => a.matmul(b) }),
  Gemm: operator({
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor?'],
    attributes: { alpha: real(1), beta: real(1), transA: flag(false), transB: flag(false), broadcast: unused },
    run([a, b, c], { alpha, beta, transA, transB }) {
      const x = transA ? a.T : a;
      const addend = c && beta !== 0 ? scaled(c, beta) : undefined;
      const isBias = !addend || (addend.ndim === 1 && addend.size === b.shape[0]);
      if (transB && alpha === 1 && isBias && isFloat(x)) return F.linear(x, b, addend);
      const product = scaled(x.matmul(transB ? b.T : b), alpha);
      return typedLike(addend ? product.add(addend) : product, a);
    },
  }),
  Einsum: operator({
    since: 12,
    inputs: ['tensor'],
    rest: 'tensor',
    attributes: { equation: required(text()) },
    run: (operands, { equation }) => typedLike(F.einsum(equation, operands), operands[0]),
  }),
};
