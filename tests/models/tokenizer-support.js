/** Expects what `results` of generate_auto_tokenizers.py found in transformers. */
function expectTokens(tokenizer, texts, { ids, offsets, decoded, pairs }) {
  const beside = (results) => texts.map((text, at) => [text, results[at]]);
  expect(beside(texts.map((text) => tokenizer.encode(text)))).toEqual(beside(ids));
  expect(beside(texts.map((text) => tokenizer.batch([text]).offsets.flat(2)))).toEqual(beside(offsets));
  expect(ids.map((row) => tokenizer.decode(row))).toEqual(decoded);
  expect(tokenizer.batch(texts, { pairs: [...texts].reverse(), maxLength: 14 })).toMatchObject(pairs);
}

module.exports = { expectTokens };
