// Goes through a recording window by window. Each starts where the last whole phrase of the one before ended.
import type { Spectrogram } from './features.js';
import { type FrameSpan, quietestFrame, soundingSpans, sum, type Survey, survey } from './silence.js';
import { type Phrase, phrasesOf } from './timestamps.js';
import type { SpeechChunk, TranscribeOptions, WhisperTranscript } from './types.js';
import { type Job, readWindow } from './window.js';

/** In seconds: how far a timestamp may be off; a pause between words; the loud syllables of a lively window. */
const [SLACK, PAUSE, LIVELY] = [0.5, 0.2, 2];

/** Yields each window's phrases, in frames of the recording, and the frame that it has come to. */
async function* readSpan(job: Job, sound: Spectrogram, heard: Survey, [first, last]: FrameSpan, timestamps: boolean) {
  const { window } = sound.settings;
  const [slack, pause, lively] = [SLACK, PAUSE, LIVELY].map((seconds) => Math.round(seconds * sound.framesPerSecond));
  const peak = heard.peaks.subarray(first, last).reduce((a, b) => Math.max(a, b));
  const hasRises = (start: number, end: number) => heard.rises.subarray(start, end).includes(1);
  timestamps ||= last - first > window;

  async function phrasesIn(start: number, end: number, filled: number): Promise<Phrase[]> {
    const tokens = await readWindow(job, {
      features: () => sound.features(sound.logMel(sound.power(start, end)), peak, filled),
      seconds: (end - start) / sound.framesPerSecond,
      // One word, cut out closely, has nothing to rise from.
      isSteady: !hasRises(start, end) && last - first > slack,
      isLively: sum(heard.loudRises.subarray(start, end)) > lively,
      timestamps,
    });
    const { special } = job;
    return timestamps ? phrasesOf(tokens, special, start) : [{ ids: tokens.filter((id) => id < special.end), start }];
  }

  /** A timestamp that falls into a word, close to a pause, most likely means that pause. */
  function outsideWords(time: number, start: number): number {
    const half = pause >> 1;
    const quiet = quietestFrame(
      heard,
      [Math.max(start + 1, time - slack - half), Math.min(last, time + slack + half)],
      pause,
    );
    const isInWord = hasRises(time - half, time + half) && hasRises(Math.min(time, quiet), Math.max(time, quiet));
    return isInWord && !hasRises(quiet - half, quiet + half) ? quiet : time;
  }

  for (let start = first; heard.sounds.subarray(start, last).includes(1);) {
    let end = Math.min(last, start + window);
    let phrases = await phrasesIn(start, end, first + window - start);
    const [closed, closedBefore = start] = [phrases.at(-1)?.end, phrases.at(-2)?.end];
    const goesOn = end < last && phrases.length > 0;
    const mayBeCut = goesOn && (closed ?? end) > end - slack && hasRises(end - slack, end + pause);
    if ((mayBeCut || closed === undefined) && closedBefore > start + slack && closedBefore < end) {
      [phrases, end] = [phrases.slice(0, -1), goesOn ? outsideWords(closedBefore, start) : closedBefore];
    } else if (mayBeCut) {
      // No timestamp tells where to go on, so the window is read again, up to a pause.
      end = quietestFrame(heard, [end - (window >> 2), end], Math.min(pause, window >> 3));
      phrases = await phrasesIn(start, end, window);
    } else if (goesOn && closed! > start + slack && hasRises(closed! + slack, end)) {
      // The model takes the start of a phrase for no speech at all.
      end = outsideWords(closed!, start);
    }
    const within = phrases.filter((phrase) => phrase.start < end);
    yield { phrases: within.map((phrase) => ({ ...phrase, end: Math.min(end, phrase.end ?? end) })), reached: end };
    start = end;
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
  const spans = soundingSpans(heard, framesPerSecond);
  // Silences mislead the timestamps and fill windows of their own. One window without timestamps has neither trouble.
  const staysWhole = spans.length > 0 && !timestamps && sound.frames <= sound.settings.window;
  for (const span of staysWhole ? [[0, sound.frames] as FrameSpan] : spans) {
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
