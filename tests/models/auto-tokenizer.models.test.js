const { AutoTokenizer } = require('fourlane/models');
const { texts, expected } = require('../fixtures/models/published-auto-tokenizers.json');
const { expectTokens } = require('./tokenizer-support');

jest.setTimeout(600_000);

test.each(Object.keys(expected))("%s gives transformers' ids, offsets and text", async (id) =>
  expectTokens(await AutoTokenizer.load(id), texts, expected[id]),
);
