// Goes through a recording window by window. Each starts where the last whole phrase of the one before ended.
import type { Spectrogram } from './features.js';
import { soundingSpans, type Span, type Survey, survey } from './silence.js';
import { type Phrase, phrasesOf } from './timestamps.js';
import type { SpeechChunk, TranscribeOptions, WhisperTranscript } from './types.js';
import { type Job, readWindow } from './window.js';

/** Yields each window's phrases, in frames of the recording, and the frame that it has come to. */
async function* readSpan(job: Job, sound: Spectrogram, heard: Survey, [first, last]: Span, timestamps: boolean) {
  const { window } = sound.settings;
  const peak = heard.peaks.subarray(first, last).reduce((a, b) => Math.max(a, b));
  timestamps ||= last - first > window;
  for (let start = first; heard.sounds.subarray(start, last).includes(1);) {
    const end = Math.min(last, start + window);
    const tokens = await readWindow(job, {
      features: () => sound.features(sound.logMel(sound.power(start, end)), peak, first + window - start),
      seconds: (end - start) / sound.framesPerSecond,
      hasRises: heard.rises.subarray(start, end).includes(1),
      timestamps,
    });
    let phrases: Phrase[] = timestamps
      ? phrasesOf(tokens, job.special)
      : [{ ids: tokens.filter((id) => id < job.special.end), start: 0 }];
    let next = end;
    if (phrases.length > 1 && phrases.at(-1)!.end === undefined) {
      phrases = phrases.slice(0, -1);
      next = Math.min(end, start + phrases.at(-1)!.end!);
    }
    const placed = phrases.map((phrase) => ({
      ids: phrase.ids,
      start: start + phrase.start,
      end: Math.min(end, start + (phrase.end ?? window)),
    }));
    yield { phrases: placed.filter((phrase) => phrase.start < end), reached: next };
    start = next;
  }
}

export async function transcribe(job: Job, sound: Spectrogram, options: TranscribeOptions): Promise<WhisperTranscript> {
  const { tokenizer, special, defaults } = job;
  const { duration, framesPerSecond } = sound;
  const secondsAt = (frame: number) => Math.min(duration, frame / framesPerSecond);
  const timestamps = options.timestamps || defaults.flag('return_timestamps', false);
  const heard = await survey(sound, job.signal);
  const chunks: SpeechChunk[] = [];
  let text = '';
  for (const span of soundingSpans(heard, framesPerSecond)) {
    for await (const { phrases, reached } of readSpan(job, sound, heard, span, timestamps)) {
      for (const phrase of phrases) {
        const [start, end] = [phrase.start, phrase.end].map(secondsAt);
        const said = tokenizer.decode(phrase.ids);
        if (said) chunks.push({ text: said, start, end, timestamp: [start, end] });
        text += said;
      }
      if (secondsAt(reached) < duration) options.onProgress?.({ seconds: secondsAt(reached), duration, text });
    }
  }
  options.onProgress?.({ seconds: duration, duration, text });
  const language = special.languages.size
    ? [...special.languages].find(([, id]) => id === job.instructions[0])?.[0]
    : 'en';
  return { text, ...(options.timestamps && { chunks }), language };
}
