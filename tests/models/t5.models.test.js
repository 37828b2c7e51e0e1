const { pipeline, Seq2SeqLM } = require('fourlane/models');
const references = require('../fixtures/models/t5.json');
const { withModel } = require('./support');
const { expectT5 } = require('./t5-support');

jest.setTimeout(600_000);
const T5 = 'google-t5/t5-small';
const expected = references[T5];

test("t5-small gives PyTorch's logits, translations and summary", () =>
  withModel(Seq2SeqLM.load(T5), (t5) => expectT5(t5, expected)));

test('at 8 bits it translates a plain sentence alike', () =>
  withModel(pipeline('text2text-generation', T5, { weights: 'q8_0' }), async (translate) => {
    expect(await translate(expected.texts[1])).toEqual({ text: expected.answers[1].text, finishReason: 'stop' });
  }));
