const { spawnSync } = require('node:child_process');
const { join } = require('node:path');
const { Whisper } = require('fourlane/models');
const references = require('../fixtures/models/speech.json');
const { audioOf, clip, expectFeaturesAndLogits, joined, noise, RATE, withNoise } = require('./speech-support');
const { fixture } = require('./support');

jest.setTimeout(600_000);
const ID = 'openai/whisper-tiny';
const DINNER = ' Please remember to buy some milk before you come home.';

let whisper;
beforeAll(async () => void (whisper = await Whisper.load(ID)));
afterAll(() => whisper.delete());

test("it has transformers' features and logits", () => expectFeaturesAndLogits(whisper, references[ID]));

test.each(references[ID].cases)("$clips with $options gives transformers' text", async (known) => {
  const language = known.clips[0] === 'french' ? 'fr' : 'en';
  expect(await whisper.transcribe(audioOf(known), known.options)).toMatchObject({ ...known.result, language });
});

test('no word is lost where the timestamp before a border falls into one', async () => {
  const clips = ['weather', 'train', 'dinner', 'train', 'weather', 'dinner', 'weather', 'train', 'dinner'];
  const { text } = await whisper.transcribe(joined(0.9, ...clips));
  expect(text.split('the park.').at(-1)).toBe(` My brother takes the train to work every morning.${DINNER}`);
});

test('quiet speech between long stretches of noise is found, and nothing else', async () => {
  const quiet = clip('dinner').map((sample) => sample / 30);
  const { chunks } = await whisper.transcribe(withNoise(joined(40, 'dinner', 25, quiet, 40), 1e-4), {
    timestamps: true,
  });
  expect(chunks.map(({ text }) => text)).toEqual([DINNER, DINNER]);
  [40, 65 + quiet.length / RATE].forEach((start, at) => expect(Math.abs(chunks[at].start - start)).toBeLessThan(0.6));
});

test('loud noise gives no text', async () => {
  expect(await whisper.transcribe(joined(noise(5, 0.1)))).toEqual({ text: '', language: undefined });
});

test('a short rustle gives no text', async () => {
  expect((await whisper.transcribe(joined(1, noise(0.3, 0.002), 1))).text).toBe('');
});

test('the command transcribes a file, at eight bits too', () => {
  const command = [join(__dirname, '../../examples/transcribe/main.mjs'), fixture('speech/dinner.wav')];
  const { stdout } = spawnSync(process.execPath, [...command, '--weights', 'q8_0'], { encoding: 'utf8' });
  expect(stdout).toMatch(new RegExp(`^\\[0:00.00 - 0:03.\\d\\d\\]${DINNER}\nLanguage: en.*\nTensors alive: 0\n$`));
});
