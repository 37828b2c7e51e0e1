// Operators that make tensors: constants, ranges and random values.
import { ArgumentError, type DType, Random, Tensor } from '../../index.js';
import type { Stored } from '../graph.js';
import { asNumbers, fromStored, Host, hostVector, MOST_ON_HOST } from '../values.js';
import { placesAlong } from './axes.js';
import { isFloat } from './dtypes.js';
import {
  dtype,
  flag,
  int,
  numbers,
  operator,
  type Operators,
  real,
  required,
  type Setting,
  stored,
} from './operator.js';

/** With bytes of its own, which are aligned and do not hold on to the file's. */
const filling: Setting<Stored> = {
  ...stored({ type: 'float32', shape: [1], bytes: new Uint8Array(4) }),
  read: (value: Stored) => ({ ...value, bytes: new Uint8Array(value.bytes) }),
};

function filledOnHost(shape: readonly number[], { type, bytes }: Stored): Host | undefined {
  const [length = 1] = shape;
  if (type !== 'int64' || bytes.length !== 8 || shape.length > 1 || length < 0 || length > MOST_ON_HOST)
    return undefined;
  return new Host(type, shape, Array<number>(length).fill(Number(new BigInt64Array(bytes.buffer)[0])));
}

function range(first: Tensor | Host, limit: number, step: number): Tensor | Host {
  if (step === 0) throw new ArgumentError('delta is 0');
  const [[start], type] = [asNumbers(first), first.dtype];
  const length = Math.max(Math.ceil((limit - start) / step), 0);
  if (isFloat(first)) return Tensor.arange(0, length, 1, 'float64').mul(step).add(start).to(type);
  if (!Number.isSafeInteger(start)) throw new ArgumentError(`start ${start} is beyond 2^53`);
  if (type !== 'int64' || length > MOST_ON_HOST) return Tensor.arange(start, start + length * step, step, type);
  return hostVector(Array.from({ length }, (_, place) => start + place * step));
}

/** A node with a seed has a stream of its own, which goes on from run to run. The others draw from the default one. */
const seed: Setting<Random | undefined> = {
  ...real(),
  fallback: undefined,
  read: (value: number) => new Random(new Uint32Array(Float32Array.of(value).buffer)[0]),
};

const NORMAL = { dtype: dtype(), seed, mean: real(0), scale: real(1) };
const UNIFORM = { dtype: dtype(), seed, low: real(0), high: real(1) };

interface Drawing {
  dtype?: DType;
  seed?: Random;
}

const normal = (shape: readonly number[], fallback: DType, how: Drawing & { mean: number; scale: number }) =>
  Tensor.randn(shape, { mean: how.mean, std: how.scale, dtype: how.dtype ?? fallback, random: how.seed });

const uniform = (shape: readonly number[], fallback: DType, how: Drawing & { low: number; high: number }) =>
  Tensor.uniform(shape, { min: how.low, max: how.high, dtype: how.dtype ?? fallback, random: how.seed });

const keepAll = (x: Tensor, maskType: DType) => [x, Tensor.ones([], maskType).expand(x.shape)];

function dropout(x: Tensor, ratio: number, random?: Random): Tensor[] {
  if (!(ratio >= 0 && ratio < 1)) throw new ArgumentError(`ratio must be at least 0 and below 1, not ${ratio}`);
  const mask = Tensor.uniform(x.shape, { random }).ge(ratio);
  return [x.mul(mask).div(1 - ratio), mask];
}

export const GENERATORS: Operators = {
  Constant: operator({
    since: 1,
    inputs: [],
    attributes: {
      value: stored(),
      value_int: int(),
      value_ints: numbers(),
      value_float: real(),
      value_floats: numbers(),
    },
    run(_, { value, value_int: one, value_ints: many, value_float: float, value_floats: floats }) {
      if (value) return fromStored(value);
      return Tensor.from(float ?? floats ?? many ?? one!, (one ?? many) === undefined ? 'float32' : 'int64');
    },
    refuse(attributes) {
      if (Object.values(attributes).filter((value) => value !== undefined).length !== 1)
        return 'without exactly one value';
      // Only what a function's caller hands over is still a number here.
      const wholes = attributes.value_ints ?? [attributes.value_int ?? 0];
      return !wholes.every(Number.isSafeInteger) && "with a function's attribute beyond 2^53";
    },
  }),
  ConstantOfShape: operator({
    since: 9,
    inputs: ['numbers'],
    attributes: { value: filling },
    run: ([shape], { value }) => fromStored(value).reshape([]).expand(shape),
    onHost: ([shape], { value }) => filledOnHost(shape.values, value),
  }),
  Range: operator({
    since: 11,
    inputs: ['shaped', 'number', 'number'],
    run: ([start, limit, delta]) => range(start, limit, delta),
  }),
  EyeLike: operator({
    since: 9,
    inputs: ['shaped'],
    attributes: { dtype: dtype(), k: int(0) },
    run: ([x], { dtype: type = x.dtype, k }) => placesAlong(x.shape, 0).add(k).eq(placesAlong(x.shape, 1)).to(type),
  }),

  RandomNormal: operator({
    since: 1,
    inputs: [],
    attributes: { ...NORMAL, shape: required(numbers()) },
    run: (_, attributes) => normal(attributes.shape, 'float32', attributes),
    isRandom: true,
  }),
  RandomNormalLike: operator({
    since: 1,
    inputs: ['shaped'],
    attributes: NORMAL,
    run: ([x], attributes) => normal(x.shape, x.dtype, attributes),
    isRandom: true,
  }),
  RandomUniform: operator({
    since: 1,
    inputs: [],
    attributes: { ...UNIFORM, shape: required(numbers()) },
    run: (_, attributes) => uniform(attributes.shape, 'float32', attributes),
    isRandom: true,
  }),
  RandomUniformLike: operator({
    since: 1,
    inputs: ['shaped'],
    attributes: UNIFORM,
    run: ([x], attributes) => uniform(x.shape, x.dtype, attributes),
    isRandom: true,
  }),
  Bernoulli: operator({
    since: 15,
    inputs: ['tensor'],
    attributes: { dtype: dtype(), seed },
    run: ([x], { dtype: type = x.dtype, seed: random }) => x.bernoulli({ random }).to(type),
    isRandom: true,
  }),
  Multinomial: operator({
    since: 7,
    inputs: ['tensor'],
    attributes: { dtype: dtype('int32'), seed, sample_size: int(1) },
    run: ([logits], { dtype: type, seed: random, sample_size: count }) =>
      logits.softmax({ dtype: 'float64' }).multinomial(count, { replacement: true, random }).to(type),
    isRandom: true,
  }),
  Dropout: [
    operator({
      since: 1,
      inputs: ['tensor'],
      attributes: { ratio: real(), is_test: flag(false) },
      run: ([x], _, { opset }) => keepAll(x, opset < 10 ? x.dtype : 'bool'),
      refuse: ({ is_test: isTest }, { opset }) => opset < 7 && !isTest && 'without is_test',
    }),
    operator({
      since: 12,
      inputs: ['tensor', 'number?', 'number?'],
      attributes: { seed },
      run: ([x, ratio = 0.5, isTraining], { seed: random }) =>
        isTraining ? dropout(x, ratio, random) : keepAll(x, 'bool'),
      isRandom: true,
    }),
  ],
};
