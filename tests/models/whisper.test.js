const { pipeline, Whisper } = require('fourlane/models');
const references = require('../fixtures/models/speech.json');
const { audioOf, expectFeaturesAndLogits } = require('./speech-support');
const { fixture, withModel } = require('./support');

test.each(['whisper', 'whisper-english'])("%s gives transformers' features, logits and texts", (name) =>
  withModel(Whisper.load(fixture(name)), async (whisper) => {
    expectFeaturesAndLogits(whisper, references[name]);
    const recognize = await pipeline('automatic-speech-recognition', whisper);
    for (const known of references[name].cases.filter(({ options }) => !options.timestamps))
      expect(await recognize(audioOf(known), known.options)).toEqual(known.result);
  }),
);
