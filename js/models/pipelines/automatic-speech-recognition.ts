import type { AudioInput, TranscribeOptions, Transcript } from '../speech/types.js';
import { Whisper } from '../speech/whisper.js';
import { requireModel, type Task } from './task.js';

/** The pipeline of 'automatic-speech-recognition'. */
export interface RecognizeSpeech {
  /** One recording. */
  (audio: AudioInput, options?: TranscribeOptions): Promise<Transcript>;
  /** Several, each as if it were alone. */
  (audios: readonly AudioInput[], options?: TranscribeOptions): Promise<Transcript[]>;
}

/** @internal */
export const speechRecognition: Task<Whisper, RecognizeSpeech> = {
  load: (source, options) => Whisper.load(source, options),
  bind(op, model) {
    requireModel(op, model, { Whisper });
    return (async (input: AudioInput | AudioInput[], options: TranscribeOptions = {}, ...surplus: never[]) => {
      const take = model.transcriber(op, options, surplus);
      const results: Transcript[] = [];
      for (const transcribe of Array.from(Array.isArray(input) ? input : [input], take)) {
        const { text, chunks } = await transcribe();
        results.push(chunks ? { text, chunks } : { text });
      }
      return Array.isArray(input) ? results : results[0];
    }) as RecognizeSpeech;
  },
};
