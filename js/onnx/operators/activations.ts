// Activation functions, elementwise and along an axis.
import { F, fuse, Ops, type Tensor } from '../../index.js';
import { flattened, placesAlong, wrapAxis } from './axes.js';
import { asExactFloat, typedLike } from './dtypes.js';
import { unary } from './elementwise.js';
import { choice, int, operator, type Operators, real } from './operator.js';

const withAlpha = (fallback: number, run: (x: Tensor, alpha: number) => Tensor) =>
  operator({
    since: 1,
    inputs: ['tensor'],
    attributes: { alpha: real(fallback) },
    run: ([x], { alpha }) => run(x, alpha),
  });

/** Before opset 13, these treat all axes from `axis` on as one. */
const alongAxis = (run: (x: Tensor, axis: number) => Tensor) => [
  operator({
    since: 1,
    inputs: ['tensor'],
    attributes: { axis: int(1) },
    run: ([x], { axis }) =>
      wrapAxis(axis, x.ndim) === x.ndim - 1 ? run(x, -1) : run(flattened(x, axis), -1).reshape(x.shape),
  }),
  operator({ since: 13, inputs: ['tensor'], attributes: { axis: int(-1) }, run: ([x], { axis }) => run(x, axis) }),
];

const hardmax = (x: Tensor, axis: number) =>
  x.size === 0 ? x : x.argmax(axis, { keepdim: true }).eq(placesAlong(x.shape, axis)).to(x.dtype);

const sloped = fuse((x, slope) => x.mul(slope).where(x.lt(0), x));
const prelu = (x: Tensor, slope: Tensor) => (x.dtype === 'float32' ? Ops.prelu(x, slope) : sloped(x, slope));

const celu = fuse((x, alpha) => x.where(x.gt(0), x.div(alpha).expm1().mul(alpha)));
const selu = fuse((x, alpha, gamma) => x.where(x.gt(0), x.expm1().mul(alpha)).mul(gamma));
export const hardSigmoid = fuse((x, alpha, beta) => x.mul(alpha).add(beta).clamp(0, 1));
const swish = fuse((x, alpha) => x.mul(alpha).sigmoid().mul(x));
const softsign = fuse((x) => x.div(x.abs().add(1)));
const shrink = fuse((x, limit, bias) => x.add(bias).where(x.neg().gt(limit), x.sub(bias).where(x.gt(limit), 0)));

export const ACTIVATIONS: Operators = {
  Relu: unary(F.relu),
  Sigmoid: unary(F.sigmoid),
  HardSwish: unary(F.hardswish),
  Mish: unary(F.mish),
  Softplus: unary(F.softplus),
  Softsign: unary(softsign),
  LeakyRelu: withAlpha(0.01, F.leakyRelu),
  Elu: withAlpha(1, F.elu),
  Celu: withAlpha(1, celu),
  Swish: withAlpha(1, (x, alpha) => (alpha === 1 ? x.silu() : swish(x, alpha))),
  ThresholdedRelu: withAlpha(
    1,
    fuse((x, alpha) => x.where(x.gt(alpha), 0)),
  ),
  Gelu: operator({
    since: 20,
    inputs: ['tensor'],
    attributes: { approximate: choice('none', 'tanh') },
    run: ([x], { approximate }) => x.gelu(approximate),
  }),
  Selu: operator({
    since: 6,
    inputs: ['tensor'],
    attributes: { alpha: real(1.6732632), gamma: real(1.050701) },
    run: ([x], { alpha, gamma }) => selu(x, alpha, gamma),
  }),
  HardSigmoid: operator({
    since: 1,
    inputs: ['tensor'],
    attributes: { alpha: real(0.2), beta: real(0.5) },
    run: ([x], { alpha, beta }) => hardSigmoid(x, alpha, beta),
  }),
  Shrink: operator({
    since: 9,
    inputs: ['tensor'],
    attributes: { lambd: real(0.5), bias: real(0) },
    run: ([x], { lambd, bias }) => typedLike(shrink(asExactFloat(x), lambd, bias), x),
  }),
  PRelu: [
    operator({
      since: 1,
      inputs: ['tensor', 'tensor'],
      // A vector holds a slope for each channel.
      run: ([x, slope]) => (slope.ndim === 1 ? x.prelu(slope) : prelu(x, slope)),
    }),
    operator({ since: 7, inputs: ['tensor', 'tensor'], run: ([x, slope]) => prelu(x, slope) }),
  ],
  Softmax: alongAxis(F.softmax),
  LogSoftmax: alongAxis(F.logSoftmax),
  Hardmax: alongAxis(hardmax),
};
