/**
 * One channel's samples. Floats run from -1 to 1. An Int16Array or Int32Array is scaled from its whole range, and a
 * Uint8Array, which could hold any format, is refused.
 */
export type Samples = Float32Array | Float64Array | Int16Array | Int32Array | readonly number[];

/** Sound as numbers. */
export interface RawAudio {
  /** One channel, or an array for each. Channels are never interleaved. */
  data: Samples | readonly Samples[];
  /** In hertz. */
  sampleRate: number;
}

/** What is read of the Web Audio API's AudioBuffer. */
export interface AudioBufferLike {
  /** In hertz. */
  sampleRate: number;
  /** They are mixed into one. */
  numberOfChannels: number;
  /** One channel's samples. */
  getChannelData(channel: number): Float32Array;
}

/** Sound of any length and rate: samples, an AudioBuffer, or a WAV file's bytes or Blob. */
export type AudioInput = RawAudio | AudioBufferLike | Uint8Array | ArrayBuffer | Blob;

/** How far a transcription has come. */
export interface SpeechProgress {
  /** The seconds that are done. */
  seconds: number;
  /** The seconds that the audio has. */
  duration: number;
  /** The text so far. */
  text: string;
}

/** Options of `Whisper.transcribe`, and of the 'automatic-speech-recognition' pipeline. */
export interface TranscribeOptions {
  /** What is spoken, as a code or an English name: 'fr' or 'french'. By default the first speech decides. */
  language?: string;
  /** 'translate' writes English, whatever is spoken. */
  task?: 'transcribe' | 'translate';
  /** Gives `chunks` too. */
  timestamps?: boolean;
  /** Called after each window of 30 seconds, and at the end. */
  onProgress?: (progress: SpeechProgress) => void;
  /** Stops the work, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** A phrase, and when it is spoken. */
export interface SpeechChunk {
  /** With the space before it. */
  text: string;
  /** In seconds. */
  start: number;
  /** In seconds. */
  end: number;
  /** The same two, as transformers gives them. */
  timestamp: [start: number, end: number];
}

/** What is said in a recording. */
export interface Transcript {
  /** As in transformers, it starts with a space in most languages. Silence gives ''. */
  text: string;
  /** Only with `timestamps`. */
  chunks?: SpeechChunk[];
}

/** What `Whisper.transcribe` gives. */
export interface WhisperTranscript extends Transcript {
  /** The code of the language that was given or detected. Silence has none to detect. */
  language: string | undefined;
}
