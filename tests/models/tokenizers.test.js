const { AutoTokenizer, CausalLM } = require('fourlane/models');
const { base, steps, texts, tiny } = require('../fixtures/models/tokenizers.json');
const offsets = require('../fixtures/models/token-offsets.json');
const { expectRejection } = require('../io/support');
const { fixture, modelEditor, withModel } = require('./support');

const edit = modelEditor();
const withFile = (file) =>
  AutoTokenizer.load(
    edit('gpt2', { 'tokenizer.json': file, 'tokenizer_config.json': '{ "tokenizer_class": "TokenizersBackend" }' }),
  );
const beside = (results) => texts.map((text, at) => [text, results[at]]);
const encodeAll = (tokenizer) => beside(texts.map((text) => tokenizer.encode(text)));

const cases = steps.map((step, at) => [JSON.stringify({ ...step.edit, model: undefined }).slice(0, 160), step, at]);

test.each(cases)("%s gives Python's ids and offsets", async (_, step, at) => {
  const tokenizer = await withFile({ ...base, ...step.edit });
  expect(encodeAll(tokenizer)).toEqual(beside(step.ids));
  expect(step.decoded && step.ids.map((ids) => tokenizer.decode(ids))).toEqual(step.decoded);
  const rows = texts.map((text) => tokenizer.batch([text]));
  expect(beside(rows.map((row) => row.ids[0]))).toEqual(beside(step.ids));
  expect(beside(rows.map((row) => row.offsets.flat(2)))).toEqual(beside(offsets[at]));
});

test.each([
  ['gpt2', tiny.gpt2],
  ['gpt2-q8_0.gguf', tiny.gpt2],
  ['llama', tiny.llama],
  ['llama-q4_0.gguf', tiny.llama],
])("%s gives Python's ids for odd texts, and the texts back", (source, expected) =>
  withModel(CausalLM.load(fixture(source)), ({ tokenizer }) => {
    expect(encodeAll(tokenizer)).toEqual(beside(expected));
    const isLlama = source.startsWith('llama');
    // SentencePiece cannot tell its mark from a space.
    const restored = texts.map((text) => (isLlama ? text.replaceAll('▁', ' ') : text));
    expect(expected.map((ids) => tokenizer.decode(ids.slice(Number(isLlama))))).toEqual(restored);
    expect(tokenizer.encode('a\ud800b')).toEqual(tokenizer.encode('a\ufffdb'));
  }),
);

test.each(['normalizer', 'pre_tokenizer', 'post_processor', 'decoder'])('an unknown %s is refused by name', (step) =>
  expectRejection(withFile({ [step]: { type: 'Novel' } }), 'FormatError', /Novel/),
);

test('a vocabulary of whole words gives the unknown token for any other', async () => {
  const model = { type: 'WordLevel', vocab: { '?': 0, a: 1 }, unk_token: '?' };
  const tokenizer = await withFile({ ...base, model, pre_tokenizer: { type: 'WhitespaceSplit' } });
  expect(tokenizer.encode('a aa b')).toEqual([1, 0, 0]);
});

test.each([
  [{ type: 'Novel', vocab: { a: 0 } }, /type 'Novel' is not supported/],
  [{ type: 'BPE', vocab: { a: 0 }, merges: [], dropout: 0.1 }, /dropout 0.1 is not supported/],
  [{ type: 'BPE', vocab: { a: 0 }, merges: [], continuing_subword_prefix: '##' }, /continuing_subword_prefix '##'/],
  [{ type: 'Unigram', vocab: [['a', 0]], unk_id: 0, byte_fallback: true }, /byte_fallback true is not supported/],
])('the model %j is refused by name', (model, message) => expectRejection(withFile({ model }), 'FormatError', message));
