// The static members of Tensor.
import { ArgumentError } from '../errors.js';
import { Elementwise } from '../runtime/border.js';
import { invoke } from '../runtime/invoke.js';
import { callback, finite, guarded, integer, refuse, shape } from '../runtime/parameters.js';
import type { ShapeLike } from '../runtime/parameters.js';
import { scope } from '../runtime/scope.js';
import { named } from '../runtime/signature.js';
import { isList, isPlainObject } from '../runtime/values.js';
import { product } from './arrays.js';
import { DTYPES } from './dtype.js';
import type { DTypeInfo } from './dtype.js';
import { valuesOf } from './elements.js';
import { completed, factory } from './factory.js';
import type { FactoryArguments } from './factory.js';
import { compute, input, isScalar, wired } from './operation.js';
import type { Scalar } from './operation.js';
import { random } from './random.js';
import type { Random, RandomOptions } from './random.js';
import { Collector, refuseUnfit, stage, storable, typeOfScalar, withShape } from './staging.js';
import { describe } from './tensor.js';
import type { Tensor } from './tensor.js';

export * from './data-factories.js';

const { float32, int32, int64 } = DTYPES;
const sizes = shape('shape');
const fillValue = guarded<Scalar>('a number, a bigint or a boolean', isScalar)('value');
const normalOptions = [finite('mean', 0), finite('std', 1), random] as const;
const uniformOptions = [finite('min', 0), finite('max', 1), random] as const;

function filled(op: string, shape: readonly number[], value: Scalar, type = typeOfScalar(value)): Tensor {
  const stored = storable(value, type) ?? refuseUnfit(value, op, 'value', type);
  if (typeof stored === 'number') return compute(op, 'full', [shape, stored, type]);
  const tensor = compute(op, 'empty', [shape, type]);
  return completed(tensor, () => invoke(op, 'assign', [tensor, wired(stored)]));
}

function filledLike(op: string, value: number) {
  return factory(op, [input], [], (model, type: DTypeInfo | undefined) =>
    filled(op, model.shape, value, type ?? describe(op, model).type),
  );
}

type Filled = (shape: ShapeLike, ...rest: FactoryArguments) => Tensor;
type FilledLike = (input: Tensor, ...rest: FactoryArguments) => Tensor;

/** Zeros; float32 by default. */
export const zeros: Filled = factory('zeros', [sizes], [], (shape, type) => filled('zeros', shape, 0, type));

/** Ones; float32 by default. */
export const ones: Filled = factory('ones', [sizes], [], (shape, type) => filled('ones', shape, 1, type));

/** `value` everywhere. By default a number gives float32, a bigint int64 and a boolean bool. */
export const full: (shape: ShapeLike, value: Scalar, ...rest: FactoryArguments) => Tensor = factory(
  'full',
  [sizes, fillValue],
  [],
  (shape, value, type) => filled('full', shape, value, type),
);

/** Zeros with the shape and, by default, the dtype of `input`. */
export const zerosLike: FilledLike = filledLike('zerosLike', 0);

/** Ones with the shape and, by default, the dtype of `input`. */
export const onesLike: FilledLike = filledLike('onesLike', 1);

/** `value` everywhere, with the shape and, by default, the dtype of `input`. */
export const fullLike: (input: Tensor, value: Scalar, ...rest: FactoryArguments) => Tensor = factory(
  'fullLike',
  [input, fillValue],
  [],
  (model, value, type) => filled('fullLike', model.shape, value, type ?? DTYPES[model.dtype]),
);

/** The `n` by `n` identity matrix; float32 by default. */
export const eye: (n: number, ...rest: FactoryArguments) => Tensor = factory(
  'eye',
  [integer('n')],
  [],
  (n, type = float32) => compute('eye', 'eye', [n, type]),
);

type Bounds = [end: number] | [start: number, end: number] | [start: number, end: number, step: number | undefined];

const range = factory('arange', [finite('start'), finite('end'), finite('step')], [], (start, end, step, type) =>
  compute('arange', 'arange', [start, end, step, type ?? float32]),
);

/** From `start` (0) up to, not including, `end`, by `step` (1); float32 by default. */
export const arange: (...args: [...Bounds, ...FactoryArguments]) => Tensor = named('arange', (...args: unknown[]) => {
  let count = 1;
  while (count < Math.min(args.length, 3) && typeof args[count] !== 'string' && !isPlainObject(args[count])) count++;
  const [first, second, step = 1] = args.slice(0, count);
  const isEndAlone = second === undefined && (count < 3 || args[2] === undefined);
  return range(...(isEndAlone ? [0, first] : [first, second]), step, ...args.slice(count));
});

/** `steps` evenly spaced values from `start` to `end`, both included; float32 by default. */
export const linspace: (start: number, end: number, steps: number, ...rest: FactoryArguments) => Tensor = factory(
  'linspace',
  [finite('start'), finite('end'), integer('steps')],
  [],
  (start, end, steps, type = float32) => compute('linspace', 'linspace', [start, end, steps, type]),
);

/** `base` (10) to the power of each value of `linspace(start, end, steps)`; float32 by default. */
export const logspace: (
  start: number,
  end: number,
  steps: number,
  ...rest: FactoryArguments<{ base?: number }>
) => Tensor = factory(
  'logspace',
  [finite('start'), finite('end'), integer('steps')],
  [finite('base', 10)],
  (start, end, steps, type = float32, base) => {
    const op = 'logspace';
    const powers = scope(() => {
      const exponents = compute(op, 'linspace', [start, end, steps, DTYPES.float64]);
      return valuesOf(op, compute(op, 'apply', [Elementwise.pow, wired(base), exponents, undefined]));
    });
    return stage(op, 'the powers', powers, { type });
  },
);

/** Normal values with `mean` (0) and standard deviation `std` (1); float32 by default. */
export const randn: (
  shape: ShapeLike,
  ...rest: FactoryArguments<RandomOptions & { mean?: number; std?: number }>
) => Tensor = factory('randn', [sizes], normalOptions, (shape, type, mean, std, stream) =>
  compute('randn', 'randn', [shape, mean, std, type ?? float32, stream]),
);

/** Uniform values from `min` (0) up to, not including, `max` (1); float32 by default. */
export const uniform: (
  shape: ShapeLike,
  ...rest: FactoryArguments<RandomOptions & { min?: number; max?: number }>
) => Tensor = factory('uniform', [sizes], uniformOptions, (shape, type, min, max, stream) =>
  compute('uniform', 'uniform', [shape, min, max, type ?? float32, stream]),
);

/** Like `randn`, with the shape and, by default, the dtype of `input`. */
export const randnLike: (
  input: Tensor,
  ...rest: FactoryArguments<RandomOptions & { mean?: number; std?: number }>
) => Tensor = factory('randnLike', [input], normalOptions, (model, type, mean, std, stream) =>
  compute('randnLike', 'randn', [model.shape, mean, std, type ?? DTYPES[model.dtype], stream]),
);

/** Like `uniform`, with the shape and, by default, the dtype of `input`. */
export const uniformLike: (
  input: Tensor,
  ...rest: FactoryArguments<RandomOptions & { min?: number; max?: number }>
) => Tensor = factory('uniformLike', [input], uniformOptions, (model, type, min, max, stream) =>
  compute('uniformLike', 'uniform', [model.shape, min, max, type ?? DTYPES[model.dtype], stream]),
);

/** The integers below `n` in random order; int64 by default. */
export const randperm: (n: number, ...rest: FactoryArguments<RandomOptions>) => Tensor = factory(
  'randperm',
  [integer('n')],
  [random],
  (n, type = int64, stream) => compute('randperm', 'randperm', [n, type, stream]),
);

/** The options of `Tensor.randomInt`. */
export interface RandomIntOptions extends RandomOptions {
  /** The least value; 0 by default. */
  min?: number | bigint;
  /** One more than the greatest value. With a float dtype it may be left out, for fractions in [0, 1). */
  max?: number | bigint;
  /** Gives all `size` values at once. They must respect `min` and `max`, if those are given too. */
  generator?: (size: number, random: Random) => ArrayLike<number> | ArrayLike<bigint>;
}

const limit = guarded<number | bigint>(
  'an integer within int64',
  (value) => typeof value !== 'boolean' && isScalar(value) && storable(value, int64) !== undefined,
);
const generated = guarded<ArrayLike<unknown>>('an array', isList);

/** Uniform integers from `min` up to, not including, `max`, or what a `generator` gives; int32 by default. */
export const randomInt: (shape: ShapeLike, ...rest: FactoryArguments<RandomIntOptions>) => Tensor = factory(
  'randomInt',
  [sizes],
  [limit('min'), limit('max'), callback('generator'), random],
  (shape, type = int32, min, max, generator, stream) => {
    const op = 'randomInt';
    if (generator) {
      const name = "generator's result";
      const values = generated.parse(generator(invoke(op, 'elementCount', [shape]), stream), op, name);
      const staged = stage(op, name, values, { type });
      const [low, high] = [min ?? -Infinity, max ?? Infinity];
      for (const value of (min ?? max) === undefined ? [] : staged.values) {
        if (value < low || value >= high) refuse(value, op, `a value in the ${name}`, `in [${low}, ${high})`);
      }
      return withShape(op, name, staged, shape);
    }
    if (max !== undefined) return compute(op, op, [shape, BigInt(min ?? 0), BigInt(max), type, stream]);
    if (type.range || min) throw new ArgumentError(`${op}: max is missing; write ${op}(shape, { min, max })`);
    return compute(op, 'uniform', [shape, 0, 1, type, stream]);
  },
);

/** Calls `generator` with a random stream for each element, in row-major order. */
export const randomInit: (
  shape: ShapeLike,
  generator: (random: Random) => Scalar,
  ...rest: FactoryArguments<RandomOptions>
) => Tensor = factory('randomInit', [sizes, callback('generator')], [random], (shape, generator, type, stream) => {
  const collector = new Collector('randomInit', "generator's value ", shape, { type });
  for (let left = product(shape); left > 0; left--) collector.add(generator(stream));
  return collector.finish();
});
