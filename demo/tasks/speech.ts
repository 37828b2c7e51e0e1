import { F, ready, scope, Tensor } from 'fourlane';
import { pipeline } from 'fourlane/models';
import { pagePart } from '../common/arrival.js';
import type { Context } from '../common/protocol.js';
import { ModelSlot, type ModelRequest } from './model-slot.js';

/** One channel of sound. */
export interface Sound {
  data: Float32Array;
  sampleRate: number;
}

const FRAME = 512;
const HOP = 128;
const MOST_COLUMNS = 1024;
/** How far below the loudest point the picture reaches. */
const RANGE_DB = 70;

const slot = new ModelSlot((source, options) => pipeline('automatic-speech-recognition', source, options));

/** Loudness from 0 to 1, the highest frequency first. A column of a long sound shows the loudest of its frames. */
export async function spectrogram({ data }: Sound, _: Context) {
  // The transforms have a binary of their own, which only this task needs.
  const fft = await pagePart(import('fourlane/fft'));
  await pagePart(ready());
  return scope(() => {
    const options = { hopLength: HOP, window: fft.hannWindow(FRAME), padMode: 'constant' } as const;
    const magnitudes = fft.abs(fft.stft(Tensor.from(data), FRAME, options));
    const [rows, frames] = magnitudes.shape;
    const group = Math.ceil(frames / MOST_COLUMNS);
    const columns = Math.ceil(frames / group);
    const pooled = F.pad(magnitudes, [0, columns * group - frames])
      .reshape([rows, columns, group])
      .amax(-1);
    const decibels = pooled
      .div(pooled.amax().item() || 1)
      .log10()
      .mul(20);
    const levels = decibels.div(RANGE_DB).add(1).clamp(0, 1).flip(0);
    return { levels: levels.toTypedArray() as Float32Array, columns };
  });
}

/** With no `language`, the model finds it out. */
export function transcribe(
  { model, sound, language }: { model: ModelRequest; sound: Sound; language?: string },
  context: Context,
) {
  return slot.use(model, context, async (recognize) => {
    context.progress({ label: 'Listening' });
    const start = performance.now();
    const { chunks = [] } = await recognize(sound, {
      language,
      timestamps: true,
      signal: context.signal,
      onProgress: ({ seconds, duration }) => context.progress({ label: 'Listening', share: seconds / duration }),
    });
    return { chunks, ms: performance.now() - start };
  });
}
