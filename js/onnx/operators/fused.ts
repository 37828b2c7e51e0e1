// The operators that passes make. One with `replay` runs the nodes that it stands for if its inputs do not suit it.
import { type Activation, F, Tensor, type Weight } from '../../index.js';
import { asNumbers, asTensor, Host, type Value } from '../values.js';
import { CONV_ATTRIBUTES, convolve } from './convolutions.js';
import { isFloat } from './dtypes.js';
import { flag, int, numbers, operator, type Operators, real, required, type Setting, unused } from './operator.js';
import { planWindows, spatialSizes } from './windows.js';

/** Takes the inputs of a fused node, and gives its output. */
export type Replay = (inputs: readonly (Value | undefined)[]) => (Value | undefined)[];

type Shape = readonly number[];

const replay = unused as Setting<Replay>;
const activation = unused as Setting<Activation | undefined>;

const ACTIVATIONS: Record<Activation, (x: Tensor) => Tensor> = {
  relu: F.relu,
  gelu: F.gelu,
  geluTanh: (x) => F.gelu(x, { approximate: 'tanh' }),
  geluQuick: (x) => F.gelu(x, { approximate: 'quick' }),
  geluFast: (x) => F.gelu(x, { approximate: 'fast' }),
  silu: F.silu,
  sigmoid: F.sigmoid,
  tanh: F.tanh,
};

export const activate = (x: Tensor, name?: Activation): Tensor => (name ? ACTIVATIONS[name](x) : x);

const isLastAxis = (axis: number, { ndim }: Tensor) => ndim > 0 && (axis === -1 || axis === ndim - 1);

/** Whether broadcasting `shape` against `target` gives `target`. */
const fitsInto = (shape: Shape, target: Shape) =>
  shape.length <= target.length && shape.every((size, axis) => size === 1 || size === target.at(axis - shape.length));

const norm = (apply: (x: Tensor, options: { weight?: Tensor; bias?: Tensor; eps: number }) => Tensor) =>
  operator({
    since: 1,
    inputs: ['tensor', 'tensor?', 'tensor?'],
    rest: 'value',
    attributes: { axis: required(int()), eps: required(real()), replay },
    run(inputs, { axis, eps, replay }) {
      const [x, weight, bias] = inputs;
      const isAffine = [weight, bias].every((vector) => !vector || vector.size === x.shape.at(-1));
      return isFloat(x) && isLastAxis(axis, x) && isAffine ? apply(x, { weight, bias, eps }) : replay(inputs);
    },
  });

function linear(x: Tensor, weight: Weight, bias?: Tensor, residual?: Tensor, activation?: Activation): Tensor {
  if (!residual || fitsInto(residual.shape, [...x.shape.slice(0, -1), weight.shape[0]])) {
    return F.linear(x, weight, bias, { residual, activation });
  }
  return activate(F.linear(x, weight, bias).add(residual), activation);
}

/** `keys` has a column for each key. */
function suitsAttention(query: Tensor, keys: Tensor, value: Tensor, mask?: Tensor): boolean {
  const heads = query.shape.slice(0, -2);
  const isOperand = (x: Tensor) => x.ndim >= 2 && x.size > 0 && isFloat(x) && fitsInto(x.shape.slice(0, -2), heads);
  if (![query, keys, value].every(isOperand)) return false;
  return (
    !mask || (mask.dtype === query.dtype && fitsInto(mask.shape, [...query.shape.slice(0, -1), keys.shape.at(-1)!]))
  );
}

const hidesWholeRow = (mask: Tensor) => (mask.ndim > 0 ? mask.amax({ dims: [-1] }) : mask).amin().item() === -Infinity;

/** The product of `factors`, each to its power. NaN if one is more than a number. */
function scaleOf(factors: (Tensor | Host)[], powers: readonly number[]): number {
  const numberIn = (factor: Tensor | Host) => (fitsInto(factor.shape, [1]) ? asNumbers(factor)[0] : NaN);
  return powers.reduce((scale, power, place) => scale * numberIn(factors[place]) ** power, 1);
}

export const FUSED: Operators = {
  Activation: operator({
    since: 1,
    inputs: ['tensor'],
    attributes: { activation },
    run: ([x], { activation }) => activate(x, activation),
  }),
  LayerNorm: norm((x, options) => F.layerNorm(x, x.shape.slice(-1), options)),
  RmsNorm: norm((x, { weight, eps }) => F.rmsNorm(x, x.shape.slice(-1), { weight, eps })),
  Linear: operator({
    since: 1,
    inputs: ['tensor', 'weight', 'tensor?', 'tensor?'],
    attributes: { activation },
    run: ([x, weight, bias, residual], { activation }) => linear(x, weight, bias, residual, activation),
  }),
  Embedding: operator({
    since: 1,
    inputs: ['weight', 'tensor'],
    run: ([table, indices]) => F.embedding(F.where(indices.lt(0), indices.add(table.shape[0]), indices), table),
  }),
  Convolution: operator({
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor?', 'tensor?'],
    attributes: { ...CONV_ATTRIBUTES, activation },
    run([x, weight, bias, residual], attributes) {
      const { activation } = attributes;
      const counts = () => planWindows(spatialSizes(x), weight.shape.slice(2), attributes).map(({ count }) => count);
      if (!residual || fitsInto(residual.shape, [x.shape[0], weight.shape[0], ...counts()])) {
        return convolve(x, weight, bias, attributes, { residual, activation });
      }
      return activate(convolve(x, weight, bias, attributes).add(residual), activation);
    },
  }),
  Attention: operator({
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor', 'tensor?', 'tensor?'],
    rest: 'shaped',
    attributes: { axis: required(int()), powers: numbers([]), addends: numbers([]), isGuarded: flag(false), replay },
    run(inputs, { axis, powers, addends, isGuarded, replay }) {
      const [query, keys, value, added, condition, ...factors] = inputs;
      const chosen = condition && F.where(condition, Tensor.scalar(addends[0], query.dtype), addends[1]);
      const mask = chosen && added ? chosen.add(added) : (chosen ?? added);
      const scale = scaleOf(factors, powers);
      const suits = Number.isFinite(scale) && isLastAxis(axis, query) && suitsAttention(query, keys, value, mask);
      // A row that is all hidden gives NaN in a plain Softmax, and zeros in the kernel.
      if (!suits || (!isGuarded && mask && hidesWholeRow(mask))) return replay(inputs);
      const result = F.scaledDotProductAttention(query, keys.mT, value, { mask, scale });
      // The guard turns any other NaN to zero as well, and a condition drops one among the scores that it hides.
      return (isGuarded || condition) && Number.isNaN(result.sum().item()) ? replay(inputs) : result;
    },
  }),
  Elementwise: operator({
    since: 1,
    inputs: [],
    rest: 'shaped',
    attributes: { kernel: unused as Setting<(...operands: Tensor[]) => Tensor>, arity: required(int()), replay },
    run(inputs, { kernel, arity, replay }) {
      const operands = inputs.slice(0, arity);
      const suits = operands.every(({ dtype }) => dtype === 'float32') && !operands.every((x) => x instanceof Host);
      return suits ? kernel(...operands.map(asTensor)) : replay(inputs);
    },
  }),
};
