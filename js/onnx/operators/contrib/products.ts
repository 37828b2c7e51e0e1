// Products with their scales or their activations folded in.
import type { Tensor } from '../../../index.js';
import { layerFault, LSTM_ATTRIBUTES } from '../cells.js';
import { CONV_ATTRIBUTES, convolve } from '../convolutions.js';
import { flag, numbers, operator, type Operators, real, unused } from '../operator.js';
import { scaled } from '../products.js';
import { scaleSums } from '../quantized-fused.js';
import { multiplyBytes, quantizeDynamically, scalarIfSingle } from '../quantized.js';
import { runLayer } from '../recurrent.js';
import { activateAsNamed, ACTIVATION } from './activations.js';

/** With `movesBatch` the first axis comes to lie before the last. A vector stays as it is. */
function transposed(x: Tensor, swapsLast: boolean, movesBatch = false): Tensor {
  if (x.ndim < 2) return x;
  const moved = movesBatch ? x.movedim(0, -2) : x;
  return swapsLast ? moved.mT : moved;
}

/** Rounds `a` to bytes, and multiplies exactly. */
function multiplyDynamically(a: Tensor, b: Tensor, bScale: Tensor, bZero?: Tensor, bias?: Tensor): Tensor {
  const { bytes, scale, zero } = quantizeDynamically(a);
  const sums = bytes.matmulInteger(b, { aZeroPoint: zero, bZeroPoint: bZero && scalarIfSingle(bZero) });
  return scaleSums(sums, scalarIfSingle(bScale).mul(scale), bias ? [bias] : []);
}

/** For each direction, what multiplies by its matrix. */
const byDirection = (...parts: Tensor[]) =>
  parts[0].unbind().map((weight, direction) => {
    const [scale, zero] = parts.slice(1).map((part) => part.index(direction));
    return (x: Tensor) => multiplyDynamically(x, weight, scale, zero);
  });

const PRODUCT = { alpha: real(1), transA: flag(false), transB: flag(false) };

export const PRODUCTS: Operators = {
  DynamicQuantizeMatMul: operator({
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor', 'tensor?', 'tensor?'],
    run: ([a, b, bScale, bZero, bias]) => multiplyDynamically(a, b, bScale, bZero, bias),
  }),
  MatMulIntegerToFloat: operator({
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor', 'tensor', 'tensor?', 'tensor?', 'tensor?'],
    run([a, b, aScale, bScale, aZero, bZero, bias]) {
      const factor = scalarIfSingle(aScale.to('float32')).mul(scalarIfSingle(bScale.to('float32')));
      return scaleSums(multiplyBytes(a, b, aZero, bZero), factor, bias ? [bias] : []).to(aScale.dtype);
    },
  }),
  DynamicQuantizeLSTM: operator({
    since: 1,
    // prettier-ignore
    inputs: [
      'tensor', 'tensor', 'tensor', 'tensor?', 'numbers?', 'tensor?', 'tensor?', 'tensor?', 'tensor', 'tensor',
      'tensor', 'tensor',
    ],
    attributes: LSTM_ATTRIBUTES,
    run([x, w, r, bias, lengths, h, c, peepholes, wScale, wZero, rScale, rZero], attributes) {
      const hidden = byDirection(r, rScale, rZero);
      const weights = byDirection(w, wScale, wZero).map((input, direction) => ({ input, hidden: hidden[direction] }));
      return runLayer('LSTM', x, weights, r.shape[1], [bias, lengths, h, c, peepholes], attributes);
    },
    refuse: (attributes) => layerFault('LSTM', attributes),
  }),
  FusedMatMul: operator({
    since: 1,
    inputs: ['tensor', 'tensor'],
    attributes: { ...PRODUCT, transBatchA: flag(false), transBatchB: flag(false) },
    run: ([a, b], { alpha, transA, transB, transBatchA, transBatchB }) =>
      scaled(transposed(a, transA, transBatchA).matmul(transposed(b, transB, transBatchB)), alpha),
  }),
  FusedGemm: operator({
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor?'],
    attributes: {
      ...PRODUCT,
      ...ACTIVATION,
      activation_alpha: real(),
      activation_beta: real(),
      // Only Selu has one.
      activation_gamma: unused,
      beta: real(1),
    },
    run([a, b, c], attributes) {
      const { alpha, beta, transA, transB, activation_alpha, activation_beta } = attributes;
      const product = scaled(transposed(a, transA).matmul(transposed(b, transB)), alpha);
      const sum = c && beta !== 0 ? product.add(scaled(c, beta)) : product;
      return activateAsNamed(sum, attributes, activation_alpha, activation_beta);
    },
  }),
  FusedConv: operator({
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor?', 'tensor?'],
    attributes: { ...CONV_ATTRIBUTES, ...ACTIVATION, activation_params: numbers([]) },
    run([x, weight, bias, residual], attributes) {
      if (attributes.activation === 'Relu')
        return convolve(x, weight, bias, attributes, { residual, activation: 'relu' });
      const [alpha, beta] = attributes.activation_params;
      return activateAsNamed(convolve(x, weight, bias, attributes, { residual }), attributes, alpha, beta);
    },
  }),
};
