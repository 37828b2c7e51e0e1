// The short-time transform and its inverse, after torch.stft and torch.istft.
import { ArgumentError, ShapeError, Tensor } from '../index.js';
import type { Optional } from '../index.js';
import { floats, showShape } from '../support/extension-functions.js';
import { choice, flag } from '../support/kinds.js';
import { countOf } from '../support/values.js';
import { complexes, entry, positiveInteger, requireSameType, signal } from './arguments.js';
import { binsOf, resized, transformLast } from './axis.js';
import { doublesIn, kernelsFor } from './kernels.js';
import { linear } from './linear.js';
import { INVERSE, REAL } from './plans.js';

/** How a signal is cut into frames. */
export interface FrameOptions {
  /** The samples from one frame to the next; a quarter of `nFft` by default. */
  hopLength?: number;
  /** The length of the window, which is centred in the frame; `nFft` by default. */
  winLength?: number;
  /** `winLength` weights; all 1 by default. */
  window?: Tensor;
  /** Whether frame `t` is centred on sample `t * hopLength`, the default, or starts there. */
  center?: boolean;
  /** Whether the spectrum is divided by the square root of `nFft`. */
  normalized?: boolean;
}

/** The options of {@link stft}. */
export interface StftOptions extends FrameOptions {
  /** How `center` extends the signal; `'reflect'` by default. */
  padMode?: 'reflect' | 'constant' | 'replicate' | 'circular';
}

/** The options of {@link istft}. */
export interface IstftOptions extends FrameOptions {
  /** The length of the result, which is cut or padded with zeros to fit. */
  length?: number;
}

const FRAME_OPTIONS = [
  positiveInteger('hopLength'),
  positiveInteger('winLength'),
  floats('window'),
  flag('center', true),
  flag('normalized', false),
] as const;

/** PyTorch's bound on the sum of the squared windows over a sample. */
const LEAST_COVER = 1e-11;

function hopOf(op: string, nFft: number, hopLength: number | undefined): number {
  if (hopLength === undefined && nFft < 4) throw new ArgumentError(`${op}: with nFft ${nFft}, hopLength is needed`);
  return hopLength ?? Math.floor(nFft / 4);
}

/** The window, in the middle of `nFft` points. */
function frameWeights(op: string, x: Tensor, nFft: number, winLength: number, window: Tensor | undefined): Tensor {
  if (winLength > nFft) throw new ArgumentError(`${op}: winLength ${winLength} must not exceed nFft ${nFft}`);
  window ??= Tensor.ones([winLength], x.dtype);
  requireSameType(op, 'window', window, x);
  if (window.ndim !== 1 || window.size !== winLength) {
    throw new ShapeError(`${op}: window must be [${winLength}], as winLength says, not ${showShape(window.shape)}`);
  }
  const before = Math.floor((nFft - winLength) / 2);
  return winLength === nFft ? window : window.pad([before, nFft - winLength - before]);
}

/** Sums [..., frames, size] into signals, `hop` samples apart. It is the transpose of `unfold`. */
function overlapAdd(op: string, frames: Tensor, hop: number): Tensor {
  const [frameCount, size] = frames.shape.slice(-2);
  function kernel(input: Tensor): Tensor {
    const length = (frameCount - 1) * hop + size;
    const signals = Tensor.zeros([...input.shape.slice(0, -2), length], input.dtype);
    kernelsFor(op).overlapAdd(doublesIn(input), input, signals, signals.size / length, frameCount, size, hop);
    return signals;
  }
  return linear(op, frames, kernel, (gradient) => gradient.unfold(-1, size, hop));
}

/** The spectra of the windowed frames of real signals: [..., samples] gives [..., nFft / 2 + 1, frames, 2]. */
export const stft: (input: Tensor, nFft: number, ...rest: Optional<number, StftOptions>) => Tensor = entry(
  'stft',
  [signal('input'), positiveInteger('nFft')],
  [...FRAME_OPTIONS, choice('reflect', 'constant', 'replicate', 'circular')('padMode', 'reflect')],
  (op, x, nFft, hopLength, winLength = nFft, window, center, normalized, padMode) => {
    const hop = hopOf(op, nFft, hopLength);
    const weights = frameWeights(op, x, nFft, winLength, window);
    const margin = center ? Math.floor(nFft / 2) : 0;
    const samples = x.shape.at(-1)!;
    const forPadding = { reflect: margin + 1, circular: margin, replicate: 1, constant: 0 }[padMode];
    const least = Math.max(nFft - 2 * margin, forPadding);
    if (samples < least) {
      const padding = center ? ` and padMode '${padMode}'` : '';
      throw new ShapeError(`${op}: with nFft ${nFft}${padding}, input needs ${least} samples, not ${samples}`);
    }
    // Most modes of pad take only a matrix.
    const batch = x.shape.slice(0, -1);
    const padded = margin > 0 ? x.reshape([countOf(batch), samples]).pad([margin, margin], padMode) : x;
    const frames = padded.reshape([...batch, samples + 2 * margin]).unfold(-1, nFft, hop);
    return transformLast(op, frames.mul(weights), REAL, nFft, normalized ? 'ortho' : 'backward').transpose(-2, -3);
  },
);

/**
 * The inverse of {@link stft} with the same options; for any other spectrogram, the signal whose own is nearest.
 *
 * @throws `ArgumentError` if the windows leave a sample uncovered.
 */
export const istft: (input: Tensor, nFft: number, ...rest: Optional<number, IstftOptions>) => Tensor = entry(
  'istft',
  [complexes('input'), positiveInteger('nFft')],
  [...FRAME_OPTIONS, positiveInteger('length')],
  (op, z, nFft, hopLength, winLength = nFft, window, center, normalized, length) => {
    const hop = hopOf(op, nFft, hopLength);
    const weights = frameWeights(op, z, nFft, winLength, window);
    const frameCount = z.shape.at(-2);
    if (z.shape.at(-3) !== binsOf(nFft) || !frameCount) {
      throw new ShapeError(
        `${op}: input must be [..., ${binsOf(nFft)}, frames, 2] with a frame, not ${showShape(z.shape)}`,
      );
    }
    if (hop > winLength) throw new ArgumentError(`${op}: hopLength ${hop} must not exceed winLength ${winLength}`);

    const margin = center ? Math.floor(nFft / 2) : 0;
    const available = (frameCount - 1) * hop + nFft - margin;
    const kept = Math.min(length ?? available - margin, available);
    const summed = (frames: Tensor) => overlapAdd(op, frames, hop).narrow(-1, margin, kept);
    const cover = summed(weights.square().expand([frameCount, nFft]));
    if (cover.lt(LEAST_COVER).any().item()) {
      throw new ArgumentError(`${op}: the windows are 0 at some sample; use center, more overlap or another window`);
    }
    const frames = transformLast(op, z.transpose(-2, -3), REAL | INVERSE, nFft, normalized ? 'ortho' : 'backward');
    return resized(summed(frames.mul(weights)).div(cover), -1, length ?? kept);
  },
);
