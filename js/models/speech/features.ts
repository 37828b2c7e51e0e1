// Log-mel features as transformers' WhisperFeatureExtractor makes them, for any part of a recording.
import type * as Fft from '../../fft/index.js';
import { FormatError, ready, Tensor } from '../../index.js';
import type { Config } from '../config.js';
import { STRIDE, type WhisperSpec } from '../networks/whisper.js';
import type { Recording } from './audio.js';

export interface FeatureSettings {
  fft: typeof Fft;
  sampleRate: number;
  nFft: number;
  hop: number;
  mels: number;
  /** The frames that the encoder takes. */
  window: number;
}

/** The logarithm of the least power that is told from none. */
const NOTHING = -10;
/** Features reach down this many powers of ten from the loudest. */
const RANGE = 8;

/** Fetches fourlane/fft too, which has a binary of its own that no other model needs. */
export async function loadFeatureSettings(config: Config, { mels, positions }: WhisperSpec): Promise<FeatureSettings> {
  config.expect({ feature_size: mels, dither: 0, padding_value: 0, padding_side: 'right' });
  const [sampleRate, hop] = [config.count('sampling_rate', 16000), config.count('hop_length', 160)];
  const window = STRIDE * positions;
  if (config.has('chunk_length') && Math.floor((config.number('chunk_length') * sampleRate) / hop) !== window) {
    throw new FormatError(`${config.label}: chunk_length does not give the ${window} frames that the model takes`);
  }
  const fft = await import('../../fft/index.js');
  await ready();
  return { fft, sampleRate, hop, nFft: config.count('n_fft', 400), mels, window };
}

/** A recording, frame by frame. Its methods make tensors, so call them in a scope. */
export class Spectrogram {
  /** Those that hold any of the sound. */
  readonly frames: number;
  readonly duration: number;
  readonly framesPerSecond: number;
  /** In the model's samples. A recording shorter than a window is filled up with silence. */
  readonly #length: number;

  constructor(
    private readonly recording: Recording,
    readonly settings: FeatureSettings,
  ) {
    const { sampleRate, hop, nFft, window } = settings;
    const samples = Math.ceil((recording.length * sampleRate) / recording.sampleRate);
    this.#length = Math.max(samples, window * hop);
    this.frames = Math.min(Math.floor(this.#length / hop), Math.ceil((samples + nFft / 2) / hop));
    this.duration = recording.length / recording.sampleRate;
    this.framesPerSecond = sampleRate / hop;
  }

  /** The power at each frequency, [frames, nFft / 2 + 1]. */
  power(start: number, end: number): Tensor {
    const { nFft, hop } = this.settings;
    const { stft, hannWindow } = this.settings.fft;
    const margin = Math.ceil(nFft / hop);
    const first = Math.max(0, start - margin);
    const samples = this.#samples(first * hop, Math.min(this.#length, (end + margin) * hop));
    const spectra = stft(samples, nFft, { hopLength: hop, window: hannWindow(nFft) }).transpose(0, 1);
    const squares = spectra.narrow(0, start - first, end - start).square();
    return squares.index('...', 0).add(squares.index('...', 1));
  }

  /** The logarithm of the power in each mel band, [mels, frames]. */
  logMel(power: Tensor): Tensor {
    const { mels, nFft, sampleRate } = this.settings;
    const filters = this.settings.fft.melFilters(mels, nFft, sampleRate, { fMax: 8000 });
    const bands = filters.matmul(power.transpose(0, 1));
    return bands
      .maximum(10 ** NOTHING)
      .log()
      .mul(Math.LOG10E);
  }

  /**
   * What the encoder takes, [1, mels, window], from a `logMel` whose whole has the greatest value `peak`. Silence fills
   * it up to `filled` frames, and zeros the rest, as transformers fills the last window of a long recording.
   */
  features(logMel: Tensor, peak: number, filled = this.settings.window): Tensor {
    const { mels, window } = this.settings;
    const floor = Math.max(peak - RANGE, NOTHING);
    const features = Tensor.zeros([1, mels, window]);
    if (filled > 0) features.narrow(2, 0, filled).fill(floor / 4 + 1);
    features.narrow(2, 0, logMel.shape[1]).assign(logMel.maximum(floor).div(4).add(1));
    return features;
  }

  /** At the model's rate. Whole seconds start on a sample at both rates, and one more on each side feeds the filter. */
  #samples(start: number, end: number): Tensor {
    const { recording } = this;
    const [from, to] = [recording.sampleRate, this.settings.sampleRate];
    const first = Math.max(0, Math.floor(start / to) - 1);
    const read = Tensor.from(recording.read(first * from, (Math.ceil(end / to) + 1) * from));
    const samples = from === to || read.size === 0 ? read : this.settings.fft.resample(read, from, to);
    const missing = Math.max(0, end - first * to - samples.size);
    return (missing ? samples.pad([0, missing]) : samples).narrow(0, start - first * to, end - start);
  }
}
