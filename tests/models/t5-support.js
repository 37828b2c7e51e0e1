const { scope } = require('fourlane');
const { expectLogits, textOf } = require('./support');

/** Every `stride`-th logit of a reference's padded batch. */
const batchLogits = (t5, { ids, decoderIds, mask, stride }) =>
  scope(() => t5.forward(ids, decoderIds, { mask }).index('...', `::${stride}`).toTypedArray());

/** Expects the logits and answers of a reference of generate_t5.py. */
async function expectT5(t5, expected) {
  expectLogits(batchLogits(t5, expected), expected.logits);
  for (const [at, prompt] of expected.texts.entries()) {
    const pieces = t5.generate(prompt, { maxTokens: expected.maxTokens });
    const text = await textOf(pieces);
    expect({ text, finishReason: pieces.finishReason, usage: pieces.usage }).toEqual(expected.answers[at]);
  }
}

module.exports = { batchLogits, expectT5 };
