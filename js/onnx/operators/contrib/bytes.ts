// What onnxruntime's static quantizer writes in its QOperator format: float operators between bytes and bytes.
import { F, ShapeError, type Tensor } from '../../../index.js';
import { countOf } from '../../../support/values.js';
import { wrapAxis } from '../axes.js';
import { choice, flag, int, operator, type Operators, real, required } from '../operator.js';
import { fromSteps, multiplyBytes, quantize, scalarIfSingle } from '../quantized.js';

const reals = (x: Tensor, scale: number, zero = 0) => fromSteps(x.to('float32'), zero, scale);

const bytes = (x: Tensor, scale: number, zero: Tensor | undefined, like: Tensor) =>
  quantize(x, scale, zero?.reshape([]), like.dtype);

const UNARY = ['tensor', 'number', 'number?', 'number', 'tensor?'] as const;

const binary = (combine: (a: Tensor, b: Tensor) => Tensor) =>
  operator({
    since: 1,
    inputs: ['tensor', 'number', 'number?', 'tensor', 'number', 'number?', 'number', 'tensor?'],
    run: ([a, aScale, aZero, b, bScale, bZero, scale, zero]) =>
      bytes(combine(reals(a, aScale, aZero), reals(b, bScale, bZero)), scale, zero, a),
  });

export const ON_BYTES: Operators = {
  QLinearAdd: binary((a, b) => a.add(b)),
  QLinearMul: binary((a, b) => a.mul(b)),
  QLinearSigmoid: operator({
    since: 1,
    inputs: UNARY,
    run: ([x, xScale, xZero, scale, zero]) => bytes(reals(x, xScale, xZero).sigmoid(), scale, zero, x),
  }),
  QLinearLeakyRelu: operator({
    since: 1,
    inputs: UNARY,
    attributes: { alpha: real(0.01) },
    run([x, xScale, xZero, scale, zero], { alpha }) {
      const values = reals(x, xScale, xZero);
      return bytes(values.relu().sub(values.neg().relu().mul(alpha)), scale, zero, x);
    },
  }),
  QLinearGlobalAveragePool: operator({
    since: 1,
    inputs: UNARY,
    attributes: { channels_last: choice(0) },
    run([x, xScale, xZero, scale, zero]) {
      const [planes, sizes] = [x.shape.slice(0, 2), x.shape.slice(2)];
      const means = reals(x, xScale, xZero)
        .reshape([...planes, countOf(sizes)])
        .mean({ dim: 2 });
      return bytes(means.reshape([...planes, ...sizes.map(() => 1)]), scale, zero, x);
    },
  }),
  QLinearSoftmax: operator({
    since: 1,
    inputs: UNARY,
    attributes: { axis: int(-1), opset: required(int()) },
    run([x, xScale, xZero, scale, zero], { axis, opset }) {
      const along = wrapAxis(axis, x.ndim);
      const shape = opset < 13 ? [...x.shape.slice(0, along), countOf(x.shape.slice(along))] : x.shape;
      const shares = F.softmax(reals(x, xScale, xZero).reshape(shape), { dim: along }).reshape(x.shape);
      // onnxruntime takes a whole number of steps for 1.
      return bytes(shares.mul(Math.floor(Math.fround(1 / scale))), 1, zero, x);
    },
  }),
  QLinearConcat: operator({
    since: 1,
    inputs: ['number', 'tensor', 'tensor'],
    rest: 'tensor',
    attributes: { axis: required(int()) },
    run([scale, zero, ...triples], { axis }) {
      if (triples.length % 3 !== 0) throw new ShapeError('each tensor needs a scale and a zero point');
      const parts = triples.flatMap((x, at) =>
        at % 3 ? [] : [reals(x, triples[at + 1].item(), triples[at + 2].item())],
      );
      return bytes(F.cat(parts, { dim: axis }), scale, zero, zero);
    },
  }),
  QGemm: operator({
    since: 1,
    inputs: ['tensor', 'number', 'tensor', 'tensor', 'tensor', 'tensor', 'tensor?', 'number?', 'tensor?'],
    attributes: { alpha: real(1), transA: flag(false), transB: flag(false) },
    run([a, aScale, aZero, b, bScale, bZero, bias, scale, zero], { alpha, transA, transB }) {
      const sums = multiplyBytes(transA ? a.permute([1, 0]) : a, transB ? b.permute([1, 0]) : b, aZero, bZero);
      const y = (bias ? sums.add(bias) : sums).mul(scalarIfSingle(bScale).mul(alpha * aScale));
      return scale === undefined ? y : bytes(y, scale, zero, zero ?? a);
    },
  }),
};
