// Every task, by its name.
import type { Whisper } from '../speech/whisper.js';
import type { CausalLM } from '../text/causal-lm.js';
import type { Seq2SeqLM } from '../text/seq2seq-lm.js';
import { type RecognizeSpeech, speechRecognition } from './automatic-speech-recognition.js';
import type { Task } from './task.js';
import { type GenerateText, textGeneration } from './text-generation.js';
import { text2textGeneration } from './text2text-generation.js';

/** For each task, the kind of model that does it, and its pipeline's signature. */
export interface Tasks {
  /** Continues a text, or answers a conversation. */
  'text-generation': Does<CausalLM, GenerateText>;
  /** Writes one text in answer to another: a translation or a summary, say. */
  'text2text-generation': Does<Seq2SeqLM, GenerateText<string>>;
  /** Writes down what is said. */
  'automatic-speech-recognition': Does<Whisper, RecognizeSpeech>;
}

/** A row of `Tasks`. */
export interface Does<Kind, Call> {
  /** The kind of model. */
  model: Kind;
  /** The pipeline's signature. */
  call: Call;
}

/** @internal */
export const TASKS: { [Name in keyof Tasks]: Task<Tasks[Name]['model'], Tasks[Name]['call']> } = {
  'text-generation': textGeneration,
  'text2text-generation': text2textGeneration,
  'automatic-speech-recognition': speechRecognition,
};
