// Sound from a file or the microphone. The browser does the decoding, so whatever it plays can be used.
import { bytesOf } from '../common/arrival.js';
import { asBytes } from '../common/format.js';
import { problem } from '../common/problem.js';
import type { Sound } from '../tasks/speech.js';

const SAMPLE_RATE = 16_000;
const LARGEST_FILE = 250e6;
export const MOST_MINUTES = 10;

const MICROPHONE_PROBLEMS: Record<string, string> = {
  NotAllowedError: 'Allow it for this page in the browser’s settings, or choose a file.',
  NotFoundError: 'None was found. Plug one in, or choose a file.',
};

/** The seconds that a file says it has, or NaN. Asking costs little, while hours of decoded sound fill the memory. */
function statedDuration(file: Blob): Promise<number> {
  const audio = Object.assign(new Audio(), { preload: 'metadata', src: URL.createObjectURL(file) });
  return new Promise<number>((resolve) => {
    audio.onloadedmetadata = audio.onerror = () => resolve(Number.isFinite(audio.duration) ? audio.duration : NaN);
    // A phone may load nothing until it is told to play.
    setTimeout(resolve, 2000, NaN);
  }).finally(() => URL.revokeObjectURL(audio.src));
}

export async function decodeSound(file: File): Promise<Sound> {
  const tooLong = () =>
    problem(`${file.name} is too long`, `This page takes up to ${MOST_MINUTES} minutes and ${asBytes(LARGEST_FILE)}.`);
  // A recording that was ended at the limit is a little over it.
  const mostSeconds = 60 * MOST_MINUTES + 5;
  if (file.size > LARGEST_FILE || (await statedDuration(file)) > mostSeconds) throw tooLong();
  const buffer = await new OfflineAudioContext(1, 1, SAMPLE_RATE).decodeAudioData(await bytesOf(file)).catch(() => {
    throw problem(`${file.name} has no sound that this browser can play`, 'WAV and MP3 files work everywhere.');
  });
  if (buffer.duration > mostSeconds) throw tooLong();
  const data = new Float32Array(buffer.length);
  const channels = buffer.numberOfChannels;
  for (let channel = 0; channel < channels; channel++) {
    buffer.getChannelData(channel).forEach((sample, at) => (data[at] += sample / channels));
  }
  return { data, sampleRate: buffer.sampleRate };
}

/** Records until `stop` is called or `signal` aborts. Either lets go of the microphone. */
export async function startRecording(signal: AbortSignal): Promise<{ stop(): void; file: Promise<File> }> {
  const unusable = (advice: string) => problem('The microphone cannot be used', advice);
  if (!navigator.mediaDevices || !globalThis.MediaRecorder) {
    throw unusable('This browser does not record, or not without https. Choose a file.');
  }
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(({ name }: Error) => {
    throw unusable(MICROPHONE_PROBLEMS[name] ?? 'Another program may be using it.');
  });
  const recorder = new MediaRecorder(stream);
  const stop = () => {
    if (recorder.state !== 'inactive') recorder.stop();
    for (const track of stream.getTracks()) track.stop();
  };
  if (signal.aborted) stop();
  signal.throwIfAborted();
  signal.addEventListener('abort', stop);
  const parts: Blob[] = [];
  recorder.ondataavailable = ({ data }) => parts.push(data);
  const file = new Promise<File>((resolve) => {
    recorder.onstop = () => resolve(new File(parts, 'The recording', { type: parts[0]?.type }));
  });
  recorder.start();
  return { stop, file };
}
