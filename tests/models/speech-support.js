const { readFileSync } = require('node:fs');
const { scope } = require('fourlane');
const { expectClose } = require('../support');
const { expectLogits, fixture } = require('./support');

const RATE = 16000;

const clipFile = (name) => readFileSync(fixture(`speech/${name}.wav`));

/** The generator writes 16 bits after a header of 44 bytes. */
const clip = (name) =>
  Float32Array.from(new Int16Array(new Uint8Array(clipFile(name)).buffer, 44), (sample) => sample / 32768);

/** Joins clips by name, samples, and silences in seconds. */
function joined(...parts) {
  const samplesOf = { string: clip, number: (seconds) => new Float32Array(seconds * RATE), object: (given) => given };
  const arrays = parts.map((part) => samplesOf[typeof part](part));
  const data = new Float32Array(arrays.reduce((total, { length }) => total + length, 0));
  arrays.reduce((at, samples) => (data.set(samples, at), at + samples.length), 0);
  return { data, sampleRate: RATE };
}

/** The sound of one of speech.json's cases. */
const audioOf = ({ clips, samples }) => ({
  data: joined(...clips).data.slice(0, samples ?? undefined),
  sampleRate: RATE,
});

function expectFeaturesAndLogits(whisper, { features, ids, logits, stride }) {
  scope(() => {
    const made = whisper.preprocess(joined('weather'));
    expectClose(made.flatten().index(`::${stride}`), features, { rtol: 0, atol: 1e-4 });
    expectLogits(
      whisper
        .forward(made, [ids])
        .flatten()
        .index(`::${Math.floor(stride / 10)}`),
      logits,
    );
  });
}

/** Seeded white noise of this deviation. */
function noise(seconds, deviation) {
  let state = 1;
  const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647 - 0.5;
  return new Float32Array(Math.round(seconds * RATE)).map(() => 2 * deviation * (uniform() + uniform() + uniform()));
}

function withNoise({ data }, deviation) {
  const hiss = noise(data.length / RATE, deviation);
  return { data: data.map((sample, at) => sample + hiss[at]), sampleRate: RATE };
}

module.exports = { audioOf, clip, clipFile, expectFeaturesAndLogits, joined, noise, RATE, withNoise };
