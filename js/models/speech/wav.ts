// Finds the format and the samples in a WAV file, and has a library decode any part of them.
import { decoder } from '@audio/decode-wav';
import { FormatError } from '../../index.js';
import { joinBytes } from '../../support/bytes.js';
import { startOf, WRONG_DOWNLOADS } from '../../support/sources/strangers.js';
import { messageOf } from '../../support/values.js';

/** How the files that turn up in place of a WAV file begin. */
const OTHER_FORMATS: [RegExp, string][] = [
  [/^\xff[\xf0\xf1\xf8\xf9]/, 'an AAC file'],
  [/^(ID3|\xff[\xe2-\xfd])/, 'an MP3 file'],
  [/^OggS/, 'an Ogg file'],
  [/^fLaC/, 'a FLAC file'],
  [/^....ftyp/s, 'an MP4 or M4A file'],
  [/^.E\xdf\xa3/, 'a WebM file'],
  [/^FORM/, 'an AIFF file'],
  [/^RIFX/, 'a big-endian WAV file'],
];
const ADVICE =
  "pass the AudioBuffer that a browser's decodeAudioData makes of it, or convert it: ffmpeg -i input output.wav";
const [PCM, FLOAT, EXTENSIBLE] = [1, 3, 0xfffe];
const ADPCM = [2, 17];

const textAt = (bytes: Uint8Array, at: number, length = 4) => String.fromCharCode(...bytes.subarray(at, at + length));

/** The format's chunk, whole, and the samples. The library's own search misses the byte that pads an odd chunk. */
function findChunks(bytes: Uint8Array): { format?: Uint8Array; data?: Uint8Array } {
  const view = new DataView(bytes.buffer);
  let format, data;
  for (let at = 12; at + 8 <= bytes.length && !(format && data);) {
    const [name, size] = [textAt(bytes, at), view.getUint32(at + 4, true)];
    const end = at + 8 + size;
    if (name === 'fmt ' && size >= 16 && end <= bytes.length) format = bytes.slice(at, end);
    // A recorder that streams leaves the size at 0, or far too large.
    if (name === 'data') data = bytes.subarray(at + 8, size ? end : undefined);
    // Some leave the padding out, and no name starts with a 0.
    at = size % 2 && !/^[\w ]{4}$/.test(textAt(bytes, end)) ? end + 1 : end;
  }
  return { format, data };
}

/** `bytes` must be the whole of its buffer. `read` gives each channel's samples. */
export function openWav(op: string, bytes: Uint8Array) {
  const head = textAt(bytes, 0, 12);
  if (!/^(RIFF|RF64|BW64)....WAVE/s.test(head)) {
    const other = OTHER_FORMATS.find(([start]) => start.test(head))?.[1];
    const what = other ? `${other}, and only plain WAV is read` : 'not a WAV file';
    const wrong = other ? undefined : WRONG_DOWNLOADS.find(([start]) => start.test(startOf(bytes)))?.[1];
    throw new FormatError(`${op}: ${wrong ?? `audio is ${what}; ${ADVICE}`}`);
  }
  const { format, data } = findChunks(bytes);
  const damaged = (why: string) => new FormatError(`${op}: the WAV file is damaged or cut short: ${why}`);
  if (!format || !data) throw damaged(`it has no ${format ? 'data' : 'fmt'} chunk`);
  const fields = new DataView(format.buffer);
  const [tag, channels, blockSize, bits] = [8, 10, 20, 22].map((at) => fields.getUint16(at, true));
  const codec = tag === EXTENSIBLE && format.length >= 48 ? fields.getUint16(32, true) : tag;
  // Samples of 12 or 20 bits fill the upper end of whole bytes.
  if (codec === PCM) fields.setUint16(22, 8 * Math.ceil(bits / 8), true);

  const stream = decoder();
  let perBlock: number;
  try {
    const ascii = (text: string) => new TextEncoder().encode(text);
    fields.setUint32(4, format.length - 8, true);
    stream.decode(joinBytes([ascii('RIFF\0\0\0\0WAVE'), format, ascii('data\0\0\0\0')]));
    perBlock = stream.decode(new Uint8Array(blockSize)).channelData[0]?.length;
    if (codec === FLOAT && bits < 32) throw new Error(`floats of ${bits} bits`);
  } catch (cause) {
    throw new FormatError(`${op}: the WAV file cannot be decoded (${messageOf(cause)}); ${ADVICE}`, { cause });
  }
  const fits = ADPCM.includes(codec)
    ? perBlock * channels <= 2 * blockSize
    : blockSize === channels * Math.ceil(bits / 8);
  if (!perBlock || !fits)
    throw damaged(`${channels} channels of ${bits} bits do not make blocks of ${blockSize} bytes`);
  const length = Math.floor(data.length / blockSize) * perBlock;
  return {
    sampleRate: fields.getUint32(12, true),
    length,
    read(start: number, end: number): Float32Array[] {
      const [first, last] = [Math.floor(start / perBlock), Math.ceil(Math.min(end, length) / perBlock)];
      const { channelData } = stream.decode(data.subarray(first * blockSize, last * blockSize));
      return channelData.map((channel) => channel.subarray(start - first * perBlock, end - first * perBlock));
    },
  };
}
