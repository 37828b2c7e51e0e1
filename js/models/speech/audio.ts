// Whatever a caller passes as sound, as one channel that can be read a part at a time.
import { ArgumentError } from '../../index.js';
import { refuse } from '../../support/kinds.js';
import { isCount, keysOf, show, tagOf } from '../../support/values.js';
import type { AudioBufferLike, RawAudio } from './types.js';
import { openWav } from './wav.js';

export interface Recording {
  sampleRate: number;
  length: number;
  read(start: number, end: number): Float32Array;
}

const [LEAST_RATE, MOST_RATE] = [1000, 768000];
/** Floats may pass 1 a little. Those that pass this are integers that were never scaled. */
const LOUDEST = 100;
/** Channels cancel if their sum has less than this share of the power of the loudest. */
const CANCELLED = 0.1;
const FULL_SCALES: Record<string, number | undefined> = {
  Array: 1,
  Float32Array: 1,
  Float64Array: 1,
  Int16Array: 32768,
  Int32Array: 2147483648,
};

export const isBlob = (value: unknown): value is Blob => /^(Blob|File)$/.test(tagOf(value));

/** The mean of the channels, whose first sample is the recording's `offset`-th. */
function meanOf(op: string, channels: readonly ArrayLike<number>[], offset = 0): Float32Array {
  const mono = new Float32Array(channels[0]?.length ?? 0);
  for (const channel of channels) {
    const scale = FULL_SCALES[tagOf(channel)]!;
    const [limit, share] = [LOUDEST * scale, 1 / scale / channels.length];
    for (let at = 0; at < mono.length; at++) {
      const sample = channel[at];
      if (typeof sample !== 'number' || !(Math.abs(sample) <= limit)) {
        const advice = Number.isFinite(sample) ? '; pass 16-bit samples as an Int16Array' : '';
        throw new ArgumentError(`${op}: sample ${offset + at} is ${show(sample)}, not a number from -1 to 1${advice}`);
      }
      mono[at] += sample * share;
    }
  }
  return mono;
}

function variance(samples: ArrayLike<number>): number {
  let [total, squares] = [0, 0];
  for (let at = 0; at < samples.length; at++) {
    total += samples[at];
    squares += samples[at] ** 2;
  }
  return (squares - total ** 2 / samples.length) / samples.length / FULL_SCALES[tagOf(samples)]! ** 2;
}

/** The mean of the channels, or the loudest alone where they cancel, as they do if one is wired the wrong way round. */
function mixed(op: string, channels: readonly ArrayLike<number>[], offset = 0): Float32Array {
  const mean = meanOf(op, channels, offset);
  if (channels.length < 2) return mean;
  const powers = channels.map(variance);
  const loudest = powers.reduce((a, b) => Math.max(a, b));
  const cancels = variance(mean) * channels.length ** 2 < CANCELLED * loudest;
  return cancels ? meanOf(op, [channels[powers.indexOf(loudest)]], offset) : mean;
}

function fromSamples(op: string, data: unknown, sampleRate: number): Recording {
  const channels = (Array.isArray(data) && typeof data[0] === 'object' ? data : [data]) as ArrayLike<number>[];
  for (const channel of channels) {
    if (!FULL_SCALES[tagOf(channel)]) {
      refuse(channel, op, 'audio.data', `samples (${keysOf(FULL_SCALES).join(', ')}), or such for each channel`);
    }
    if (channel.length !== channels[0].length) throw new ArgumentError(`${op}: the channels differ in length`);
  }
  if (channels[0].length > 0 && channels.length > Math.max(32, channels[0].length)) {
    throw new ArgumentError(`${op}: audio.data must be [channels][samples], not [samples][channels]`);
  }
  const mono = mixed(op, channels);
  return { sampleRate, length: mono.length, read: (start, end) => mono.subarray(start, end) };
}

function open(op: string, audio: unknown): Recording {
  if (/^(Uint8Array|ArrayBuffer)$/.test(tagOf(audio))) {
    const { read, ...sizes } = openWav(op, new Uint8Array(new Uint8Array(audio as ArrayBuffer)));
    return { ...sizes, read: (start, end) => mixed(op, read(start, end), start) };
  }
  const given = Object(audio) as RawAudio & AudioBufferLike & { channels?: unknown };
  if (typeof given.getChannelData === 'function') {
    const channels = Array.from({ length: given.numberOfChannels }, (_, channel) => given.getChannelData(channel));
    return fromSamples(op, channels, given.sampleRate);
  }
  if (!given.data) refuse(audio, op, 'audio', "{ data, sampleRate }, an AudioBuffer, or a WAV file's bytes or Blob");
  const stated = given.channels ?? given.numberOfChannels;
  if (isCount(stated) && stated > 1 && given.data.length !== stated) {
    throw new ArgumentError(`${op}: audio.data must have an array for each of its ${stated} channels`);
  }
  return fromSamples(op, given.data, given.sampleRate);
}

/** It holds a copy, so the caller may reuse its arrays at once. */
export function recordingOf(op: string, audio: unknown): Recording {
  const recording = open(op, audio);
  const { sampleRate } = recording;
  if (typeof sampleRate !== 'number' || !(sampleRate >= LEAST_RATE && sampleRate <= MOST_RATE)) {
    refuse(sampleRate, op, "audio's sampleRate", `from ${LEAST_RATE} to ${MOST_RATE} hertz`);
  }
  return { ...recording, sampleRate: Math.round(sampleRate) };
}
