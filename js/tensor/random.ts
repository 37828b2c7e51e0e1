import { GradError } from '../errors.js';
import { core, requireCalls, viewOf } from '../runtime/core.js';
import { query } from '../runtime/invoke.js';
import { guarded, kind, refuse } from '../runtime/parameters.js';
import type { Parameter } from '../runtime/parameters.js';
import { admitProxies, originalOf } from '../runtime/proxies.js';
import { requireNoSurplus } from '../runtime/signature.js';
import type { Code } from '../runtime/wire.js';
import { DTYPES } from './dtype.js';
import { valuesOf } from './elements.js';
import { parseTensor } from './operation.js';
import { stage, upload } from './staging.js';
import { adopt } from './tensor.js';
import type { Tensor } from './tensor.js';

const STATE_BYTES = 32;
/** A binding reads no number for its stream, since there is only the one slot. */
const IN_SLOT = 0 as Code<'Random'>;

const seed = kind((value, op, name) =>
  typeof value === 'bigint' || Number.isSafeInteger(value)
    ? BigInt.asIntN(64, BigInt(value as number))
    : refuse(value, op, name, 'an integer'),
);
const bound = guarded<number>('an integer from 1 up', (value) => Number.isSafeInteger(value) && Number(value) > 0);

/** The stream whose state is in the core's one slot. It stays there until another is used. */
let loaded: Random | undefined;
let isRandom: (value: unknown) => boolean;
let stateOf: (stream: Random) => Uint8Array;
let restore: (stream: Random, state: Uint8Array) => void;

/** @internal Where each stream stood when a function first drew from it. */
export type Draws = Map<Random, Uint8Array>;
const beingNoted: Draws[] = [];
let isRepeating = false;

/**
 * A stream of random numbers (xoshiro256**), not fit for secrets. A seed gives the same stream on every build, thread
 * count and version. It needs no `delete`.
 */
export class Random {
  #seed: bigint | undefined;
  #state: Uint8Array | undefined;

  static {
    isRandom = (value) => typeof value === 'object' && value !== null && #state in originalOf(value);
    stateOf = (stream) => stream.#load().slice();
    restore = (stream, state) => stream.#load().set(state);
  }

  /** Without a seed, the stream differs from run to run. */
  constructor(value?: number | bigint, ...surplus: []) {
    requireNoSurplus('Random', 'seed', surplus);
    admitProxies(this, Object.prototype);
    if (value !== undefined) this.#seed = seed.parse(value, 'Random', 'seed');
  }

  /** Seeds the default stream, which serves every call that is given no `random`. */
  static seed(value: number | bigint, ...surplus: []): void {
    requireNoSurplus('Random.seed', 'seed', surplus);
    defaultStream.#seed = seed.parse(value, 'Random.seed', 'seed');
    defaultStream.#state = undefined;
    if (loaded === defaultStream) loaded = undefined;
  }

  /** The state of the default stream, as a tensor that the caller owns. */
  static getState(...surplus: []): Tensor {
    return defaultStream.getState(...surplus);
  }

  /** Puts the default stream into a state that `getState` gave. */
  static setState(state: Tensor, ...surplus: []): void {
    defaultStream.setState(state, ...surplus);
  }

  /** Where the stream stands, as a uint8 [32] tensor that the caller owns and a checkpoint can hold. */
  getState(...surplus: []): Tensor {
    const op = 'getState';
    requireNoSurplus(op, '', surplus);
    requireCalls(op);
    this.toWire();
    const bytes = viewOf(Uint8Array, core.currentStream(), STATE_BYTES).slice();
    return adopt(upload(op, stage(op, 'state', bytes, { type: DTYPES.uint8 })));
  }

  /** Goes on from a state that `getState` gave, of this stream or of another. */
  setState(state: Tensor, ...surplus: []): void {
    const op = 'setState';
    requireNoSurplus(op, 'state', surplus);
    const { dtype, shape } = parseTensor(state, op, 'state');
    const bytes = dtype === 'uint8' && String(shape) === String(STATE_BYTES) && (valuesOf(op, state) as Uint8Array);
    // No stream reaches the state of all zeros, which would give zeros for ever.
    if (!bytes || !bytes.some(Boolean)) refuse(state, op, 'state', 'a uint8 [32] tensor that getState gave');
    this.#state = bytes;
    if (loaded === this) loaded = undefined;
  }

  /** Uniform in [0, 1). */
  nextFloat(...surplus: []): number {
    requireNoSurplus('nextFloat', '', surplus);
    return query('nextFloat', 'nextFloat', [this]);
  }

  /** A uniform integer from 0 up to, not including, `limit`. */
  nextInt(limit: number, ...surplus: []): number {
    requireNoSurplus('nextInt', 'bound', surplus);
    return query('nextInt', 'nextInt', [this, bound.parse(limit, 'nextInt', 'bound')]);
  }

  /** Normal, with mean 0 and standard deviation 1. */
  nextGaussian(...surplus: []): number {
    requireNoSurplus('nextGaussian', '', surplus);
    return query('nextGaussian', 'nextGaussian', [this]);
  }

  /** @internal Puts its state where the binding will find it. */
  toWire(): Code<'Random'> {
    for (const draws of beingNoted) if (!draws.has(this)) draws.set(this, stateOf(this));
    if (loaded !== this) this.#load();
    return IN_SLOT;
  }

  /** Returns the slot, with its state in it. */
  #load(): Uint8Array {
    const slot = viewOf(Uint8Array, core.currentStream(), STATE_BYTES);
    if (loaded === this) return slot;
    if (isRepeating && !this.#state && this.#seed === undefined) {
      throw new GradError('checkpoint: fn makes a Random without a seed, so it cannot be repeated');
    }
    if (loaded) loaded.#state = slot.slice();
    if (this.#state) slot.set(this.#state);
    else core.seedStream(this.#seed ?? crypto.getRandomValues(new BigInt64Array(1))[0]);
    // eslint-disable-next-line @typescript-eslint/no-this-alias
    loaded = this;
    return slot;
  }
}

const defaultStream = new Random();

/** @internal Runs `fn`, and fills `draws`. */
export function noteDraws<T>(draws: Draws, fn: () => T): T {
  beingNoted.push(draws);
  try {
    return fn();
  } finally {
    beingNoted.pop();
  }
}

/** @internal Runs `fn` on the numbers that it drew before, and leaves the streams where they are now. */
export function repeatDraws<T>(draws: Draws, fn: () => T): T {
  const present = Array.from(draws.keys(), (stream) => [stream, stateOf(stream)] as const);
  const wasRepeating = isRepeating;
  for (const [stream, state] of draws) restore(stream, state);
  isRepeating = true;
  try {
    return fn();
  } finally {
    isRepeating = wasRepeating;
    for (const [stream, state] of present) restore(stream, state);
  }
}

/** The option of whatever draws random numbers. */
export interface RandomOptions {
  /** The stream to draw from; by default the one that `Random.seed` seeds. */
  random?: Random;
}

/** @internal */
export const random: Parameter<Random, Random> = guarded<Random>('a Random', isRandom!)('random', defaultStream);
