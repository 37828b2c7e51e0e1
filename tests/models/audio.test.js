const { scope, Tensor } = require('fourlane');
const { resample } = require('fourlane/fft');
const { Whisper } = require('fourlane/models');
const { concat, expectRejection, integers } = require('../io/support');
const { expectClose } = require('../support');
const { clip, RATE } = require('./speech-support');
const { fixture } = require('./support');

let whisper;
beforeAll(async () => void (whisper = await Whisper.load(fixture('whisper'))));
afterAll(() => whisper.delete());

const featuresOf = (audio) => scope(() => whisper.preprocess(audio).toTypedArray());
const expectSound = (audio, data, atol = 1e-3, sampleRate = RATE) =>
  expectClose(featuresOf(audio), featuresOf({ data, sampleRate }), { rtol: 0, atol });

/** Values that eight bits hold. The decoder scales positive integers a little differently, so there are none. */
const SAMPLES = clip('train')
  .slice(2000, 6001)
  .map((sample) => Math.round(sample * 60 - 64) / 128);

function chunk(name, body, size = body.length) {
  return concat(name, integers(4, size), body, body.length % 2 ? '\0' : '');
}

function formatChunk({
  bits = 16,
  tag = 1,
  channels = 1,
  extensible,
  rate = RATE,
  block = channels * Math.ceil(bits / 8),
}) {
  const common = [
    integers(2, extensible ? 0xfffe : tag, channels),
    integers(4, rate, rate * block),
    integers(2, block, bits),
  ];
  const guid = Buffer.from('000000001000800000aa00389b71', 'hex');
  return chunk('fmt ', concat(...common, ...(extensible ? [integers(2, 22, bits, 0, 0, tag), guid] : [])));
}

function encoded({ bits = 16, tag = 1, channels = 1 }) {
  const values = [...SAMPLES].flatMap((sample) => Array(channels).fill(sample));
  if (tag === 3) return Buffer.from((bits === 32 ? Float32Array : Float64Array).from(values).buffer);
  const width = Math.ceil(bits / 8);
  return integers(width, ...values.map((value) => value * 2 ** (8 * width - 1) + (bits === 8 ? 128 : 0)));
}

const riff = (...chunks) => chunk('RIFF', concat('WAVE', ...chunks));
const wav = (format) => riff(formatChunk(format), chunk('data', encoded(format)));
const [FORMAT, DATA] = [formatChunk({}), encoded({})];

describe('a WAV file', () => {
  const formats = [8, 12, 16, 24, 32].map((bits) => ({ bits })).concat([32, 64].map((bits) => ({ bits, tag: 3 })));

  test.each(formats.flatMap((format) => [format, { ...format, extensible: true, channels: 3 }]))('of %j', (format) =>
    expectSound(wav(format), SAMPLES),
  );

  test.each([
    [
      'chunks of odd sizes around',
      riff(
        chunk('JUNK', 'abc'),
        FORMAT,
        chunk('bext', 'x'.repeat(603)),
        chunk('fact', '1234'),
        chunk('data', DATA),
        chunk('LIST', 'INFOx'.repeat(99)),
      ),
    ],
    ['an odd chunk that is not padded', riff(FORMAT, chunk('LIST', 'abc').subarray(0, -1), chunk('data', DATA))],
    ['its format last', riff(chunk('data', DATA), FORMAT)],
    ['sizes of 0', concat('RIFF\0\0\0\0WAVE', FORMAT, chunk('data', DATA, 0))],
    ['sizes of 0xFFFFFFFF', concat('RIFF\xff\xff\xff\xffWAVE', FORMAT, chunk('data', DATA, 0xffffffff))],
    ['its end cut off inside a sample', riff(FORMAT, chunk('data', concat(DATA, '\x7f'.repeat(100)))).subarray(0, -99)],
    ['an odd place in its buffer', concat('x', wav({})).subarray(1)],
    ['an ArrayBuffer', new Uint8Array(wav({})).buffer],
  ])('with %s', (_, file) => expectSound(file, SAMPLES));

  test.each([
    [/is empty/, ''],
    [/an MP3 file.*decodeAudioData.*ffmpeg/, 'ID3\x04\0\0\0\0\0\0\0\0'],
    [/an MP3 file/, '\xff\xfb\x90\x64'],
    [/an Ogg file/, 'OggS\0\x02'],
    [/a WebM file/, '\x1aE\xdf\xa3\x9f'],
    [/M4A/, '\0\0\0\x1cftypM4A '],
    [/HTML/, '<!doctype html>'],
    [/not a WAV file/, 'RIFF\0\0\0\0WEBP'],
    [/no fmt chunk/, wav({}).subarray(0, 30)],
    [/no data chunk/, riff(FORMAT)],
    [/cannot be decoded.*0x55/, wav({ tag: 0x55 })],
    [/cannot be decoded/, wav({ tag: 3, bits: 16 })],
    [/0 channels/, wav({ channels: 0 })],
    [/24 bits do not make blocks of 4 bytes/, wav({ bits: 24, block: 4 })],
  ])('is refused with %s', (message, file) =>
    expectRejection(whisper.transcribe(concat(file)), 'FormatError', message),
  );
});

describe('samples', () => {
  const twice = SAMPLES.map((sample) => 2 * sample);
  const channels = [twice, new Float32Array(twice.length)];

  test.each([
    ['numbers', { data: [...SAMPLES] }],
    ['a Float64Array', { data: Float64Array.from(SAMPLES) }],
    ['an Int16Array', { data: Int16Array.from(SAMPLES, (sample) => sample * 2 ** 15) }],
    ['an Int32Array', { data: Int32Array.from(SAMPLES, (sample) => sample * 2 ** 31) }],
    ['two channels', { data: channels }],
    ['channels in opposite phase', { data: [SAMPLES.map((sample) => -0.9 * sample), SAMPLES] }],
    ['an AudioBuffer', { numberOfChannels: 2, getChannelData: (channel) => channels[channel] }],
  ])('may be %s', (_, audio) => expectSound({ ...audio, sampleRate: RATE }, SAMPLES, 0));

  test.each([8000, 11025, 44100])('at %i Hz are resampled', (sampleRate) => {
    const data = scope(() => resample(Tensor.from(clip('weather')), RATE, sampleRate).toTypedArray());
    const back = scope(() => resample(Tensor.from(data), sampleRate, RATE).toTypedArray());
    expectSound({ data, sampleRate }, back, 1e-4);
  });

  test('that are resampled a window at a time give the text of those resampled whole', async () => {
    const data = scope(() => resample(Tensor.from([...clip('weather'), ...clip('train')]), RATE, 22050).toTypedArray());
    const whole = scope(() => resample(Tensor.from(data), 22050, RATE).toTypedArray());
    expect(await whisper.transcribe({ data, sampleRate: 22050 })).toEqual(
      await whisper.transcribe({ data: whole, sampleRate: RATE }),
    );
  });

  test.each([
    [/audio must be \{ data, sampleRate \}/, 'speech.wav'],
    [/audio must be/, SAMPLES],
    [/audio must be/, null],
    [/audio.data must be samples/, { data: new Uint8Array(9), sampleRate: RATE }],
    [/differ in length/, { data: [[0, 0], [0]], sampleRate: RATE }],
    [/not \[samples\]\[channels\]/, { data: Array(99).fill([0, 0]), sampleRate: RATE }],
    [/an array for each of its 2 channels/, { data: SAMPLES, channels: 2, sampleRate: RATE }],
    [/sample 1 is NaN/, { data: [0, NaN], sampleRate: RATE }],
    [/sample 0 is '1'/, { data: ['1'], sampleRate: RATE }],
    [/sample 1 is 9000.*Int16Array/, { data: [0, 9000], sampleRate: RATE }],
    [/sample 0 is Infinity/, riff(formatChunk({ tag: 3, bits: 32 }), chunk('data', '\0\0\x80\x7f'))],
    [/sampleRate must be from 1000/, wav({ rate: 0 })],
    ...[undefined, 16, NaN, '16000', 1e9].map((sampleRate) => [/sampleRate must be/, { data: [0], sampleRate }]),
  ])('are refused with %s', (message, audio) => expectRejection(whisper.transcribe(audio), 'ArgumentError', message));
});
