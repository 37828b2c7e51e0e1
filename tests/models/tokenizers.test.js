const { CausalLM } = require('fourlane/models');
const { base, steps, texts, tiny } = require('../fixtures/models/tokenizers.json');
const { expectRejection } = require('../io/support');
const { fixture, modelEditor, withModel } = require('./support');

const edit = modelEditor();
const withFile = (file) =>
  CausalLM.load(
    edit('gpt2', { 'tokenizer.json': file, 'tokenizer_config.json': '{ "tokenizer_class": "TokenizersBackend" }' }),
  );
const beside = (results) => texts.map((text, at) => [text, results[at]]);
const encodeAll = (tokenizer) => beside(texts.map((text) => tokenizer.encode(text)));

test.each(steps.map((step) => [JSON.stringify(step.edit).slice(0, 160), step]))("%s gives Python's ids", (_, step) =>
  withModel(withFile({ ...base, ...step.edit }), ({ tokenizer }) => {
    expect(encodeAll(tokenizer)).toEqual(beside(step.ids));
    expect(step.decoded && step.ids.map((ids) => tokenizer.decode(ids))).toEqual(step.decoded);
  }),
);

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

test.each([
  [{ type: 'BPE', vocab: { a: 0 }, merges: [], dropout: 0.1 }, /dropout 0.1 is not supported/],
  [{ type: 'BPE', vocab: { a: 0 }, merges: [], continuing_subword_prefix: '##' }, /continuing_subword_prefix '##'/],
  [{ type: 'Unigram', vocab: [['a', 0]], unk_id: 0, byte_fallback: true }, /byte_fallback true is not supported/],
])('the model %j is refused by name', (model, message) => expectRejection(withFile({ model }), 'FormatError', message));
