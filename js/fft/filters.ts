// Filtering along the last axis.
import { ShapeError, Tensor } from '../index.js';
import type { Optional } from '../index.js';
import { broadcast, showShape } from '../support/extension-functions.js';
import { choice } from '../support/kinds.js';
import { entry, positiveInteger, requireSameType, signal } from './arguments.js';
import { transformLast } from './axis.js';
import { product } from './complex.js';
import { doublesIn, kernelsFor } from './kernels.js';
import { linear } from './linear.js';
import { INVERSE, REAL } from './plans.js';

/** All of a convolution; its middle, as long as the first signal; or the part where one signal covers the other. */
export type ConvolveMode = 'full' | 'same' | 'valid';

/** Convolves real signals along their last axes, as `scipy.signal.fftconvolve` does. The other axes broadcast. */
export const convolve: (a: Tensor, b: Tensor, ...rest: Optional<ConvolveMode, { mode?: ConvolveMode }>) => Tensor =
  entry(
    'convolve',
    [signal('a'), signal('b')],
    [choice<ConvolveMode>('full', 'same', 'valid')('mode', 'full')],
    (op, a, b, mode) => {
      requireSameType(op, 'b', b, a);
      broadcast(op, a.shape.slice(0, -1), b.shape.slice(0, -1));
      const [first, second] = [a, b].map(({ shape }) => shape.at(-1)!);
      if (first === 0 || second === 0) {
        throw new ShapeError(
          `${op}: both signals need a sample; a is ${showShape(a.shape)} and b is ${showShape(b.shape)}`,
        );
      }
      const full = first + second - 1;
      const length = { full, same: first, valid: Math.abs(first - second) + 1 }[mode];
      const start = Math.floor((full - length) / 2);
      // The end of the convolution may wrap round onto the samples before `start`.
      const n = kernelsFor(op).quickLength(Math.max(full - start, first, second));
      const spectrum = product(op, transformLast(op, a, REAL, n), transformLast(op, b, REAL, n));
      return transformLast(op, spectrum, REAL | INVERSE, n)
        .narrow(-1, start, length)
        .clone();
    },
  );

/** The defaults of torchaudio: the sinc's zeros on each side, and its cutoff as a part of the lower Nyquist frequency. */
const ZERO_CROSSINGS = 6;
const ROLLOFF = 0.99;

const commonDivisor = (a: number, b: number): number => (b === 0 ? a : commonDivisor(b, a % b));

/** A sinc under a Hann window, at `distance` zero crossings from its middle. */
function windowedSinc(distance: number): number {
  if (Math.abs(distance) >= ZERO_CROSSINGS) return 0;
  const angle = Math.PI * distance;
  return angle === 0 ? 1 : (Math.sin(angle) / angle) * Math.cos(angle / (2 * ZERO_CROSSINGS)) ** 2;
}

/** Resamples along the last axis, as `torchaudio.functional.resample` does by default. Rates are whole numbers. */
export const resample: (input: Tensor, fromRate: number, toRate: number) => Tensor = entry(
  'resample',
  [signal('input'), positiveInteger('fromRate'), positiveInteger('toRate')],
  [],
  (op, x, fromRate, toRate) => {
    if (fromRate === toRate) return x.clone();
    const [from, to] = [fromRate, toRate].map((rate) => rate / commonDivisor(fromRate, toRate));
    const batch = x.shape.slice(0, -1);
    const oldLength = x.shape.at(-1)!;
    const newLength = Math.ceil((oldLength * to) / from);
    const cutoff = ROLLOFF * Math.min(1, to / from);
    const reach = Math.min(Math.ceil(ZERO_CROSSINGS / cutoff), oldLength);
    const weightAt = ([phase, tap]: number[]) =>
      cutoff * windowedSinc(cutoff * (tap + 1 - reach - ((phase * from) % to) / to));

    function apply(samples: Tensor, transposed: boolean): Tensor {
      function kernel(input: Tensor): Tensor {
        const output = Tensor.zeros([...batch, transposed ? oldLength : newLength], input.dtype);
        if (output.size === 0) return output;
        const filters = Tensor.init([Math.min(to, newLength), 2 * reach], weightAt, input.dtype);
        const [oldRows, newRows] = transposed ? [output, input] : [input, output];
        const sizes = [oldRows.size / oldLength, oldLength, newLength, from, to, reach] as const;
        kernelsFor(op).resample(doublesIn(input), filters, oldRows, newRows, ...sizes, Number(transposed));
        return output;
      }
      return linear(op, samples, kernel, (gradient) => apply(gradient, !transposed));
    }
    return apply(x, false);
  },
);
