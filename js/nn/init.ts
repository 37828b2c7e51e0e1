// PyTorch's `nn.init`. Each function writes into a tensor, be it a parameter or not, and returns that same handle.
import { ArgumentError, F, noGrad, scope, ShapeError, Tensor } from '../index.js';
import type { Optional, RandomOptions } from '../index.js';
import { countOf } from '../support/values.js';
import {
  choice,
  computeType,
  finite,
  floatTensor,
  nonNegative,
  positive,
  randomOption,
  show,
  signature,
  tensor as anyTensor,
} from './arguments.js';
import type { FloatDType } from './arguments.js';

/** What follows a layer, for the gain that keeps the variance through it. */
export type Nonlinearity =
  'linear' | 'conv1d' | 'conv2d' | 'sigmoid' | 'tanh' | 'relu' | 'leakyRelu' | 'leaky_relu' | 'selu';

/** The options of `kaimingUniform` and `kaimingNormal`. */
export interface KaimingOptions extends RandomOptions {
  /** The negative slope of a leaky ReLU. Default: 0. */
  a?: number;
  /** `'fanIn'` (the default) keeps the variance of the outputs, and `'fanOut'` that of the gradients. */
  mode?: 'fanIn' | 'fanOut' | 'fan_in' | 'fan_out';
  /** Default: `'leakyRelu'`. */
  nonlinearity?: Nonlinearity;
}

type Gained = Optional<number, RandomOptions & { gain?: number }>;

const nonlinearities = () =>
  choice<Nonlinearity>('linear', 'conv1d', 'conv2d', 'sigmoid', 'tanh', 'relu', 'leakyRelu', 'leaky_relu', 'selu');

function write(target: Tensor, make: (shape: readonly number[], dtype: FloatDType) => Tensor): Tensor {
  if (target.size > 0) scope(() => noGrad(() => void target.assign(make(target.shape, computeType(target)))));
  return target;
}

/** The inputs that an output sums over, and the outputs that an input reaches. */
function fansOf(op: string, { shape }: Tensor): [fanIn: number, fanOut: number] {
  if (shape.length < 2) throw new ShapeError(`${op}: tensor must have two axes or more, not shape ${show(shape)}`);
  const window = countOf(shape.slice(2));
  return [shape[1] * window, shape[0] * window];
}

function spread(target: Tensor, isUniform: boolean, std: number, { random }: RandomOptions): Tensor {
  const bound = Math.sqrt(3) * std;
  return write(target, (shape, dtype) =>
    (isUniform
      ? Tensor.uniform(shape, { min: -1, max: 1, dtype, random })
      : Tensor.randn(shape, { dtype, random })
    ).mul(isUniform ? bound : std),
  );
}

/** The factor that makes up for `nonlinearity`. `param` is the slope of a leaky ReLU: 0.01 by default. */
export function calculateGain(nonlinearity: Nonlinearity, ...rest: Optional<number, { param?: number }>): number {
  const parse = signature('calculateGain', [nonlinearities()('nonlinearity')], [finite('param', 0.01)]);
  const [, slope] = parse([nonlinearity, ...rest]);
  if (nonlinearity.startsWith('leaky')) return Math.sqrt(2 / (1 + slope ** 2));
  const gains: Partial<Record<Nonlinearity, number>> = { tanh: 5 / 3, relu: Math.SQRT2, selu: 3 / 4 };
  return gains[nonlinearity] ?? 1;
}

function filled(op: string, args: unknown[], value: number): Tensor {
  const [target] = signature(op, [anyTensor('tensor')], [])(args);
  return noGrad(() => target.fill(value));
}

/** Fills with `value`. */
export const constant = (tensor: Tensor, value: number, ...surplus: []): Tensor =>
  filled('constant', [tensor, ...surplus], finite.parse(value, 'constant', 'value'));

/** Fills with 0. */
export const zeros = (tensor: Tensor, ...surplus: []): Tensor => filled('zeros', [tensor, ...surplus], 0);

/** Fills with 1. */
export const ones = (tensor: Tensor, ...surplus: []): Tensor => filled('ones', [tensor, ...surplus], 1);

/** Makes a matrix the identity, as far as it goes. */
export function eye(tensor: Tensor, ...surplus: []): Tensor {
  signature('eye', [anyTensor('tensor')], [])([tensor, ...surplus]);
  if (tensor.ndim !== 2) throw new ShapeError(`eye: tensor must have two axes, not shape ${show(tensor.shape)}`);
  return write(tensor, ([rows, columns]) =>
    Tensor.arange(rows, 'int32').unsqueeze(1).eq(Tensor.arange(columns, 'int32')),
  );
}

type Pair<Options> = [options?: Options] | [first?: number, second?: number, options?: Options];

/** Draws uniformly from `a` (0) to `b` (1). */
export function uniform(tensor: Tensor, ...rest: Pair<RandomOptions & { a?: number; b?: number }>): Tensor {
  const parse = signature('uniform', [floatTensor('tensor')], [finite('a', 0), finite('b', 1), randomOption], 2);
  const [, min, max, random] = parse([tensor, ...rest]);
  return write(tensor, (shape, dtype) => Tensor.uniform(shape, { min, max, dtype, random }));
}

type NormalOptions = RandomOptions & { mean?: number; std?: number };

/** Draws from the normal distribution of `mean` (0) and `std` (1). */
export function normal(tensor: Tensor, ...rest: Pair<NormalOptions>): Tensor {
  const options = [finite('mean', 0), nonNegative('std', 1), randomOption] as const;
  const [, mean, std, random] = signature('normal', [floatTensor('tensor')], options, 2)([tensor, ...rest]);
  return write(tensor, (shape, dtype) => Tensor.randn(shape, { dtype, random }).mul(std).add(mean));
}

/** Standard normal values from `low` to `high`, by drawing each until it is accepted. */
function truncated(shape: readonly number[], low: number, high: number, { random }: RandomOptions): Tensor {
  const options = { dtype: 'float64', random } as const;
  const peak = Math.min(Math.max(0, low), high);
  const draw = () => {
    if (peak === 0 && high - low >= 2) {
      const z = Tensor.randn(shape, options);
      return F.where(z.ge(low).logicalAnd(z.le(high)), z, NaN);
    }
    // Few normal values fall into a narrow or a distant interval. Beyond `reach` the density has fallen by e^40.
    const reach = Math.sqrt(peak ** 2 + 80);
    const z = Tensor.uniform(shape, { min: Math.max(low, -reach), max: Math.min(high, reach), ...options });
    return F.where(
      Tensor.uniform(shape, options)
        .log()
        .le(
          z
            .square()
            .sub(peak * peak)
            .div(-2),
        ),
      z,
      NaN,
    );
  };
  const values = scope(draw);
  while (scope(() => values.isNaN().any().item())) scope(() => values.assign(F.where(values.isNaN(), draw(), values)));
  return values;
}

/** Like `normal`, but only values from `a` (-2) to `b` (2). The bounds do not scale with `std`. */
export function truncNormal(tensor: Tensor, ...rest: Pair<NormalOptions & { a?: number; b?: number }>): Tensor {
  const options = [finite('mean', 0), positive('std', 1), finite('a', -2), finite('b', 2), randomOption] as const;
  const [, mean, std, a, b, random] = signature('truncNormal', [floatTensor('tensor')], options, 2)([tensor, ...rest]);
  if (a >= b) throw new ArgumentError(`truncNormal: a must be less than b, not ${a} and ${b}`);
  const [low, high] = [(a - mean) / std, (b - mean) / std];
  if (Math.max(low, -high) > 1e3) throw new ArgumentError(`truncNormal: [${a}, ${b}] is too far from the mean ${mean}`);
  return write(tensor, (shape) => truncated(shape, low, high, { random }).mul(std).add(mean).clamp(a, b));
}

const parseGained = (op: string, args: unknown[]) =>
  signature(op, [floatTensor('tensor')], [finite('gain', 1), randomOption])(args);

function xavier(op: string, isUniform: boolean, args: unknown[]): Tensor {
  const [target, gain, random] = parseGained(op, args);
  const [fanIn, fanOut] = fansOf(op, target);
  return spread(target, isUniform, gain * Math.sqrt(2 / (fanIn + fanOut)), { random });
}

/** Glorot's: uniform, with a standard deviation of gain · √(2 / (fanIn + fanOut)). */
export const xavierUniform = (tensor: Tensor, ...rest: Gained): Tensor =>
  xavier('xavierUniform', true, [tensor, ...rest]);

/** Glorot's: normal, with a standard deviation of gain · √(2 / (fanIn + fanOut)). */
export const xavierNormal = (tensor: Tensor, ...rest: Gained): Tensor =>
  xavier('xavierNormal', false, [tensor, ...rest]);

function kaiming(op: string, isUniform: boolean, args: unknown[]): Tensor {
  const [target, slope, mode, nonlinearity, random] = signature(
    op,
    [floatTensor('tensor')],
    [
      finite('a', 0),
      choice('fanIn', 'fanOut', 'fan_in', 'fan_out')('mode', 'fanIn'),
      nonlinearities()('nonlinearity', 'leakyRelu'),
      randomOption,
    ],
  )(args);
  const fan = fansOf(op, target)[mode.endsWith('n') ? 0 : 1];
  return spread(target, isUniform, calculateGain(nonlinearity, slope) / Math.sqrt(fan), { random });
}

/** He's: uniform, with a standard deviation of gain / √fan. */
export const kaimingUniform = (tensor: Tensor, ...rest: Optional<number, KaimingOptions>): Tensor =>
  kaiming('kaimingUniform', true, [tensor, ...rest]);

/** He's: normal, with a standard deviation of gain / √fan. */
export const kaimingNormal = (tensor: Tensor, ...rest: Optional<number, KaimingOptions>): Tensor =>
  kaiming('kaimingNormal', false, [tensor, ...rest]);

/** Gram and Schmidt's method, in place and by halves, so that nearly all the work is in matrix products. */
function orthonormalize(rows: Tensor): void {
  const [count] = rows.shape;
  scope(() => {
    if (count === 1) return void rows.assign(rows.div(rows.norm()));
    const [first, second] = rows.chunk(2);
    // What rounding leaves of the first half grows as the second is normalized, so it is taken out twice.
    const takeOutFirst = () => void second.assign(second.sub(F.linear(second, first).matmul(first)));
    orthonormalize(first);
    scope(takeOutFirst);
    orthonormalize(second);
    scope(takeOutFirst);
  });
}

/** Random orthonormal rows, or columns if those are fewer, times `gain` (1). Axes after the first count as one. */
export function orthogonal(tensor: Tensor, ...rest: Gained): Tensor {
  const [, gain, random] = parseGained('orthogonal', [tensor, ...rest]);
  const [columns] = fansOf('orthogonal', tensor);
  return write(tensor, (shape) => {
    const sizes = [Math.min(shape[0], columns), Math.max(shape[0], columns)];
    const rows = Tensor.randn(sizes, { dtype: 'float64', random });
    orthonormalize(rows);
    return (shape[0] > columns ? rows.transpose(0, 1) : rows).mul(gain).reshape(shape);
  });
}
