// Where a recording is silent. Whisper writes something for any window, and is often sure of it, so the sound decides.
import { scope } from '../../index.js';
import { pause } from '../turns.js';
import type { Spectrogram } from './features.js';

/** Frames from `start` up to `end`. */
export type FrameSpan = [start: number, end: number];

/** One value for each frame. */
export interface Survey {
  /** The greatest of its log-mel values. */
  peaks: Float32Array;
  /** The mean of those in the bands where a voice is strongest. */
  levels: Float32Array;
  /** Whether it rises above what comes before it and after, as a syllable does at any volume. Steady noise does not. */
  rises: Uint8Array;
  /** Whether it rises, and is not faint. */
  loudRises: Uint8Array;
  /** Whether it rises, or is too loud to pass for silence. */
  sounds: Uint8Array;
}

/** The mean square of a sound that is no longer faint: 34 dB below full scale. */
const LOUD = 4e-4;
/** 3 dB. */
const RISE = 0.3;
/** In seconds: the least that a syllable lasts, which a click does not; a dip beside it; how far away that may be. */
const [SYLLABLE, DIP, REACH] = [0.08, 0.04, 1];
/** In seconds: a silence that is cut out, and what is left of it on each side. */
const [LONG_SILENCE, MARGIN] = [4, 0.5];

export const sum = (values: Iterable<number>): number => [...values].reduce((total, value) => total + value, 0);

/** For each place, what `pick` makes of the values from there to `reach` places on, or back if that is negative. */
function sliding(values: Float32Array, reach: number, pick: (a: number, b: number) => number): Float32Array {
  const result = values.slice();
  // Each pass doubles the places that a value covers.
  for (let covered = 1; covered < Math.abs(reach); covered *= 2) {
    const step = Math.min(covered, Math.abs(reach) - covered);
    if (reach > 0)
      for (let at = step; at < result.length; at++) result[at - step] = pick(result[at - step], result[at]);
    else for (let at = result.length - 1; at >= step; at--) result[at] = pick(result[at - step], result[at]);
  }
  return result;
}

export async function survey(sound: Spectrogram, signal?: AbortSignal): Promise<Survey> {
  const { frames, framesPerSecond } = sound;
  const { window, mels, nFft, hop } = sound.settings;
  const [peaks, levels, powers] = [0, 1, 2].map(() => new Float32Array(frames));
  for (let start = 0; start < frames; start += window) {
    await pause(signal);
    scope(() => {
      const power = sound.power(start, Math.min(frames, start + window));
      const logMel = sound.logMel(power);
      peaks.set(logMel.amax(0).toTypedArray() as Float32Array, start);
      levels.set(
        logMel
          .narrow(0, mels >> 5, mels >> 1)
          .mean(0)
          .toTypedArray() as Float32Array,
        start,
      );
      // The first two frequencies hold a constant offset, which nobody hears.
      powers.set(power.index(':', '2:').sum(1).toTypedArray() as Float32Array, start);
    });
  }
  const over = (values: Float32Array, seconds: number, pick = Math.min) =>
    sliding(values, Math.round(seconds * framesPerSecond), pick);
  const [held, heldPowers, dips] = [over(levels, SYLLABLE), over(powers, SYLLABLE), over(levels, DIP, Math.max)];
  const [before, after] = [over(dips, -REACH), over(dips, REACH)];
  // A word may start with the recording, so what came before counts as being as quiet as what follows. The last frames
  // would make any sound fall, since they reach past the end.
  const opening = dips.subarray(0, -Math.ceil(nFft / hop)).subarray(0, REACH * framesPerSecond);
  before.fill(Math.min(...opening), 0, opening.length);
  const rises = new Uint8Array(frames).map((_, at) => Number(held[at] > Math.max(before[at], after[at]) + RISE));
  // Parseval's theorem, for half of the spectrum under a Hann window.
  const faint = (LOUD * 3 * nFft ** 2) / 16;
  // A steady sound well below the speech is its background, however loud.
  const background = Math.max(faint, sum(powers.filter((_, at) => rises[at])) / (2 * sum(rises) || 1));
  return {
    peaks,
    levels,
    rises,
    loudRises: rises.map((rise, at) => rise & Number(powers[at] > faint)),
    sounds: rises.map((rise, at) => rise | Number(heldPowers[at] > background)),
  };
}

/** The middle of the quietest `length` frames of a span. */
export function quietestFrame({ levels }: Survey, [start, end]: FrameSpan, length: number): number {
  const loudest = sliding(levels.subarray(start, end), length, Math.max).subarray(0, end - start - length);
  return start + loudest.lastIndexOf(Math.min(...loudest)) + (length >> 1);
}

/** What is left of a recording without its long silences. One that has none stays whole, and a silent one has none. */
export function soundingSpans({ sounds }: Survey, framesPerSecond: number): FrameSpan[] {
  const [gap, margin] = [LONG_SILENCE, MARGIN].map((seconds) => Math.round(seconds * framesPerSecond));
  const spans: FrameSpan[] = [];
  for (let at = sounds.indexOf(1); at >= 0; at = sounds.indexOf(1, at + 1)) {
    const last = spans.at(-1);
    if (last && at - last[1] < gap) last[1] = at;
    else spans.push([at, at]);
  }
  return spans.map(([start, end]) => [
    start < gap ? 0 : start - margin,
    sounds.length - end < gap ? sounds.length : end + 2 * margin,
  ]);
}
