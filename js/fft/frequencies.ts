// Which frequency a bin stands for.
import { ArgumentError, Tensor } from '../index.js';
import type { Dims, Optional } from '../index.js';
import { choice, guarded, numberKind, positive, tensor } from '../support/kinds.js';
import { axesOf, dimList, entry, floatType, natural, positiveInteger } from './arguments.js';
import type { FloatType } from './arguments.js';
import { binsOf } from './axis.js';

type Frequencies = (n: number, ...rest: Optional<number, { d?: number; dtype?: FloatType }>) => Tensor;
type Shift = (input: Tensor, ...rest: Optional<Dims, { dims?: Dims; dim?: Dims }>) => Tensor;

function frequencies(name: string, binsFor: (n: number) => Tensor): Frequencies {
  const spacing = numberKind('a finite number other than 0', (value) => Number.isFinite(value) && value !== 0);
  return entry(name, [natural('n')], [spacing('d', 1), floatType], (_, n, d, dtype) =>
    binsFor(n)
      .div(n * d)
      .to(dtype),
  );
}

const range = (start: number, end: number) => Tensor.arange(start, end, { dtype: 'float64' });

/** The frequency of each bin of `fft`, for `n` samples that are `d` apart (1 by default). */
export const fftfreq: Frequencies = frequencies('fftfreq', (n) => {
  const positives = Math.ceil(n / 2);
  return range(positives - n, positives).roll(positives);
});

/** The frequency of each bin of `rfft`, for `n` samples that are `d` apart (1 by default). */
export const rfftfreq: Frequencies = frequencies('rfftfreq', (n) => range(0, binsOf(n)));

function shift(name: string, round: (half: number) => number): Shift {
  return entry(name, [tensor('input')], [dimList('dims')], (op, x, dims) => {
    const axes = axesOf(op, dims ?? [...x.shape.keys()], x.ndim);
    const shifts = axes.map((axis) => round(x.shape[axis] / 2));
    return axes.length === 0 ? x.clone() : x.roll(shifts, axes);
  });
}

/**
 * Moves frequency 0 to the middle of `dims`, by default of every axis. It cannot tell a complex tensor from a real one,
 * so for a complex tensor pass `dims`, which here count its last axis too: `[-3, -2]` after `fft2`.
 */
export const fftshift: Shift = shift('fftshift', Math.floor);

/** The inverse of {@link fftshift}. */
export const ifftshift: Shift = shift('ifftshift', Math.ceil);

/** The options of {@link melFilters}. */
export interface MelOptions {
  /** Where the first filter starts, in hertz; 0 by default. */
  fMin?: number;
  /** Where the last filter ends; half the sample rate by default. */
  fMax?: number;
  /** `'slaney'`, the default, is linear below 1 kHz and logarithmic above. `'htk'` is `2595 log10(1 + f / 700)`. */
  scale?: 'slaney' | 'htk';
  /** `'slaney'`, the default, gives each triangle an area of 1, and `null` a height of 1. */
  norm?: 'slaney' | null;
  /** float32 by default. */
  dtype?: FloatType;
}

const SLANEY_STEP = Math.log(6.4) / 27;

/** Filters are evenly spaced in mels, so any multiple of a scale serves: these put 1 kHz at 15, and drop the 2595. */
const MEL_SCALES = {
  slaney: {
    toMel: (hertz: number) => (hertz < 1000 ? hertz * 0.015 : 15 + Math.log(hertz / 1000) / SLANEY_STEP),
    toHertz: (mel: number) => (mel < 15 ? mel / 0.015 : 1000 * Math.exp((mel - 15) * SLANEY_STEP)),
  },
  htk: {
    toMel: (hertz: number) => Math.log1p(hertz / 700),
    toHertz: (mel: number) => 700 * Math.expm1(mel),
  },
};

/** Triangular filters, [nMels, nFft / 2 + 1], that take a spectrum to mel bands. They are `librosa.filters.mel`'s. */
export const melFilters: (nMels: number, nFft: number, sampleRate: number, options?: MelOptions) => Tensor = entry(
  'melFilters',
  [positiveInteger('nMels'), positiveInteger('nFft'), positive('sampleRate')],
  [
    numberKind('a finite number from 0 up', (value) => value >= 0 && value < Infinity)('fMin', 0),
    positive('fMax'),
    choice('slaney', 'htk')('scale', 'slaney'),
    guarded<'slaney' | null>("'slaney' or null", (value) => value === 'slaney' || value === null)('norm', 'slaney'),
    floatType,
  ],
  (op, nMels, nFft, sampleRate, fMin, fMax = sampleRate / 2, scale, norm, dtype) => {
    if (fMin >= fMax) throw new ArgumentError(`${op}: fMin ${fMin} must be below fMax ${fMax}`);
    const { toMel, toHertz } = MEL_SCALES[scale];
    const step = (toMel(fMax) - toMel(fMin)) / (nMels + 1);
    const corners = Tensor.init([nMels + 2, 1], ([place]) => toHertz(toMel(fMin) + place * step), 'float64');
    const [start, peak, end] = [0, 1, 2].map((first) => corners.narrow(0, first, nMels));
    const hertz = range(0, binsOf(nFft)).mul(sampleRate / nFft);
    const rising = hertz.sub(start).div(peak.sub(start));
    const falling = end.sub(hertz).div(end.sub(peak));
    const triangles = rising.minimum(falling).relu();
    return (norm ? triangles.mul(2).div(end.sub(start)) : triangles).to(dtype);
  },
);
