// Normalization, dropout and attention.
import { ArgumentError, ShapeError } from '../errors.js';
import { finite, flag, fraction, integer, integers, positive, real } from '../runtime/parameters.js';
import type { Dims } from '../runtime/parameters.js';
import { define } from '../runtime/signature.js';
import type { Optional } from '../runtime/signature.js';
import { show } from '../runtime/values.js';
import { indices } from '../tensor/indices.js';
import type { Indices } from '../tensor/indices.js';
import { compute, input, operation, tensor } from '../tensor/operation.js';
import { random } from '../tensor/random.js';
import type { RandomOptions } from '../tensor/random.js';
import type { Tensor } from '../tensor/tensor.js';
import { composed, requireRank } from './compose.js';
import { bias } from './weights.js';

/** The options of a normalization. */
export interface NormOptions {
  /** Scales the normalized values. */
  weight?: Tensor | null;
  /** Is added after that. */
  bias?: Tensor | null;
  /** Is added to the variance; 1e-5 by default, but for `rmsNorm` the machine epsilon. */
  eps?: number;
}

type Affine<Options = NormOptions> = Optional<Tensor | null, Options>;

const weight = tensor('weight');
const affine = [weight, bias, finite('eps', 1e-5)] as const;
const normalized = [input, integers('normalizedShape')] as const;

/** Brings the last axes, which have `normalizedShape`, to mean 0 and variance 1; then scales and shifts. */
export const layerNorm: (input: Tensor, normalizedShape: Dims, ...rest: Affine) => Tensor = operation(
  'layerNorm',
  normalized,
  affine,
);

/** Divides the last axes, which have `normalizedShape`, by their root mean square; then scales. */
export const rmsNorm: (input: Tensor, normalizedShape: Dims, ...rest: Affine<Omit<NormOptions, 'bias'>>) => Tensor =
  operation('rmsNorm', normalized, [weight, finite('eps')]);

/** Brings each of `numGroups` groups of channels (axis 1) to mean 0 and variance 1; then scales and shifts. */
export const groupNorm: (input: Tensor, numGroups: number, ...rest: Affine) => Tensor = operation(
  'groupNorm',
  [input, integer('numGroups')],
  affine,
);

/** Normalizes each channel (axis 1) by the given statistics, which it never changes; then scales and shifts. */
export const batchNorm: (input: Tensor, mean: Tensor, variance: Tensor, ...rest: Affine) => Tensor = operation(
  'batchNorm',
  [input, tensor('mean'), tensor('variance')],
  affine,
);

/** The options of `instanceNorm`. */
export interface InstanceNormOptions extends NormOptions {
  /** With `useInputStats: false`, the mean of each channel. */
  runningMean?: Tensor | null;
  /** With `useInputStats: false`, the variance of each channel. */
  runningVar?: Tensor | null;
  /** Whether each item's own statistics serve; true by default. */
  useInputStats?: boolean;
  /** Changes nothing, since running statistics are never written to. */
  momentum?: number;
}

/** Brings each channel (axis 1) of each item to mean 0 and variance 1; then scales and shifts. */
export const instanceNorm: (input: Tensor, ...rest: Affine<InstanceNormOptions>) => Tensor = composed(
  'instanceNorm',
  [input],
  [tensor('runningMean'), tensor('runningVar'), ...affine, flag('useInputStats', true), finite('momentum')],
  (x, mean, variance, weight, bias, eps, useInputStats) => {
    requireRank(x, 'input', 2, Infinity);
    if (!useInputStats && mean && variance) return x.batchNorm(mean, variance, { weight, bias, eps });
    if (!useInputStats || mean || variance) {
      throw new ArgumentError('runningMean, runningVar and useInputStats: false go together; neither is updated');
    }
    if (x.shape.slice(2).every((size) => size === 1)) {
      throw new ShapeError(`a channel of input ${show(x.shape)} has only one element`);
    }
    return x.groupNorm(x.shape[1] || 1, { weight, bias, eps });
  },
);

/** Divides by the norm of order `p` (2) along `dim` (1), or by `eps` (1e-12) if that is greater. */
export const normalize: (
  input: Tensor,
  ...rest: Optional<number, { p?: number; dim?: number; eps?: number }>
) => Tensor = operation('normalize', [input], [real('p', 2), integer('dim', 1), finite('eps', 1e-12)]);

/** The cosine of the angle between vectors along `dim` (1). A length below `eps` (1e-8) counts as that. */
export const cosineSimilarity: (
  input: Tensor,
  other: Tensor,
  ...rest: Optional<number, { dim?: number; eps?: number }>
) => Tensor = operation('cosineSimilarity', [input, tensor('other')], [integer('dim', 1), finite('eps', 1e-8)]);

/** Zeroes each element with probability `p` (0.5), and scales the rest by 1 / (1 - p); unless `training` is false. */
export const dropout: (
  input: Tensor,
  ...rest: Optional<number, RandomOptions & { p?: number; training?: boolean }>
) => Tensor = define(
  'dropout',
  [input],
  [fraction('p', 0.5), flag('training', true), random],
  (x, p, training, stream) => compute('dropout', 'dropout', [x, training ? p : 0, stream]),
);

/** The options of `rope`. */
export interface RopeOptions {
  /** Is added to each position, such as the length of a key-value cache; 0 by default. */
  offset?: number;
  /** Pair i turns by position * base^(-2i / headDim); 10000 by default. */
  base?: number;
  /** Pairs neighbours, as GPT-J does. By default entry i pairs with i + headDim / 2, as in Llama. */
  interleaved?: boolean;
  /** Each token's position, in place of 0, 1, 2, ... It broadcasts to [..., tokens]: per batch, [batch, 1, tokens]. */
  positions?: Indices | null;
  /** [headDim / 2] angles per position, in place of those from `base`. */
  frequencies?: Tensor | null;
}

/** The rotary position embedding of [..., tokens, headDim]. */
export const rope: (input: Tensor, ...rest: Optional<number, RopeOptions>) => Tensor = operation(
  'rope',
  [input],
  [
    integer('offset', 0),
    positive('base', 10000),
    flag('interleaved', false),
    indices('positions'),
    tensor('frequencies'),
  ],
);

/** The options of `scaledDotProductAttention`. */
export interface AttentionOptions extends RandomOptions {
  /** Broadcasts to [..., queries, keys]. In a bool mask true means attend; a float one is added to the scores. */
  mask?: Tensor | null;
  /** Hides later keys. The last query lines up with the last key, as a cache needs; PyTorch lines up the first. */
  causal?: boolean;
  /** Multiplies the scores; 1 / sqrt(headDim) by default. */
  scale?: number | null;
  /** The chance that each weight is zeroed, as by `dropout`; 0 by default. It applies whenever it is given. */
  dropoutP?: number;
}

/**
 * softmax(query @ keyᵀ * scale + mask) @ value, over [..., heads, tokens, headDim]. Neither it nor its gradient holds all
 * scores. Keys and values may have fewer heads than queries. A fully masked row gives zeros.
 */
export const scaledDotProductAttention: (
  query: Tensor,
  key: Tensor,
  value: Tensor,
  ...rest: Optional<Tensor | null, AttentionOptions>
) => Tensor = define(
  'scaledDotProductAttention',
  [tensor('query'), tensor('key'), tensor('value')],
  [tensor('mask'), flag('causal', false), finite('scale'), fraction('dropoutP', 0), random],
  (query, key, value, mask, causal, scale, p, stream) => {
    const op = 'scaledDotProductAttention';
    return compute(op, op, [query, key, value, mask, causal, scale, p, stream]);
  },
);
