// The GELU family, and the activations that fused products name.
import { fuse, type Tensor } from '../../../index.js';
import { keysOf } from '../../../support/values.js';
import { hardSigmoid } from '../activations.js';
import { type Attributes, choice, operator, type Operators, real } from '../operator.js';

const biasedGelu = fuse((x, bias) => x.add(bias).gelu());
const biasedTanhGelu = fuse((x, bias) => x.add(bias).gelu('tanh'));
const quickGelu = fuse((x, alpha) => x.mul(x.mul(alpha).sigmoid()));

type Activate = (x: Tensor, alpha?: number, beta?: number) => Tensor;

const ACTIVATE = {
  '': (x) => x,
  Relu: (x) => x.relu(),
  Tanh: (x) => x.tanh(),
  Sigmoid: (x) => x.sigmoid(),
  Softplus: (x) => x.softplus(),
  HardSwish: (x) => x.hardswish(),
  LeakyRelu: (x, alpha = 0.01) => x.leakyRelu(alpha),
  Elu: (x, alpha = 1) => x.elu(alpha),
  HardSigmoid: (x, alpha = 0.2, beta = 0.5) => hardSigmoid(x, alpha, beta),
  Clip: (x, least = -Infinity, most = Infinity) => x.clamp(least, most),
} satisfies Record<string, Activate>;

export const ACTIVATION = { activation: choice(...keysOf(ACTIVATE)) };

export const activateAsNamed = (
  x: Tensor,
  { activation }: Attributes<typeof ACTIVATION>,
  alpha?: number,
  beta?: number,
): Tensor => (ACTIVATE[activation] as Activate)(x, alpha, beta);

export const ACTIVATIONS: Operators = {
  Gelu: operator({ since: 1, inputs: ['tensor'], run: ([x]) => x.gelu() }),
  BiasGelu: operator({ since: 1, inputs: ['tensor', 'tensor'], run: ([x, bias]) => biasedGelu(x, bias) }),
  FastGelu: operator({
    since: 1,
    inputs: ['tensor', 'tensor?'],
    run: ([x, bias]) => (bias ? biasedTanhGelu(x, bias) : x.gelu('tanh')),
  }),
  QuickGelu: operator({
    since: 1,
    inputs: ['tensor'],
    attributes: { alpha: real(1.702) },
    run: ([x], { alpha }) => (alpha === 1 ? x.silu() : quickGelu(x, alpha)),
  }),
};
