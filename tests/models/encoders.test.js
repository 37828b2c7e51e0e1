const { memory, Tensor } = require('fourlane');
const { Bert, CausalLM, ResNet } = require('fourlane/models');
const { families, inputs } = require('../fixtures/models/encoders.json');
const { expectRejection } = require('../io/support');
const { expectClose } = require('../support');
const { encoderEditor } = require('./encoder-support');
const { expectLogits, fixture, withModel, withScopedModel } = require('./support');

const folderOf = encoderEditor();
const load = async (family, head, edits) => Bert.load(await folderOf(family, head, edits), { head });
const tiny = (family, options) => Bert.load(fixture(`encoders/${family}`), options);
const without = (pattern) => (entry) => (pattern.test(entry[0]) ? [] : [entry]);

function argumentsOf({ tokenizer }, family) {
  const { texts, pairs } = families[family].batch;
  const { ids, mask, typeIds } = tokenizer.batch(texts, { pairs });
  return [ids, { mask, typeIds }];
}

const expectHead = (loading, family, share) =>
  withScopedModel(loading, (bert) => {
    const logits = bert.logits(...argumentsOf(bert, family));
    const sampled = bert.head === 'fill-mask' ? logits.index('...', '::20') : logits;
    expectLogits(sampled.flatten(), families[family].logits[bert.head], share);
  });

describe.each(Object.entries(families))('%s', (family, expected) => {
  test("gives transformers' hidden states, up to its last position", () =>
    withScopedModel(tiny(family), (bert) => {
      expect([bert.head, bert.labels, bert.maxTokens]).toEqual([undefined, undefined, 40]);
      expectLogits(bert.forward(...argumentsOf(bert, family)).flatten(), expected.hidden);
      expectLogits(bert.embed(inputs.texts.slice(0, 3)).flatten(), expected.means);
      const ids = Array.from({ length: expected.longest.tokens }, (_, at) => (at * 7) % 30);
      expectLogits(bert.forward([ids]).index(0, ':', 0), expected.longest.hidden);
      expect(() => bert.forward([[...ids, 0]])).toThrow(`there is room for ${ids.length}`);
    }));

  test.each(Object.keys(expected.logits))('gives the logits of %s', (head) => expectHead(load(family, head), family));

  test('takes a fresh head of each kind that has labels', async () => {
    const labels = ['yes', '__proto__'];
    const shapes = { 'token-classification': [1, 3, 2], 'question-answering': [1, 3, 2] };
    for (const head of [undefined, ...Object.keys(shapes)]) {
      await withScopedModel(tiny(family, { labels, head }), (bert) => {
        expect([bert.labels, bert.logits([[5, 6, 7]]).shape]).toEqual([labels, shapes[head] ?? [1, 2]]);
      });
    }
  });
});

test("a fresh head has no bias, and weights of the config's spread", async () => {
  const labels = Array.from({ length: 2000 }, (_, id) => `class ${id}`);
  const folder = await folderOf('mpnet', undefined, { config: { initializer_range: 0.5 } });
  await withScopedModel(Bert.load(folder, { labels, head: 'token-classification' }), (bert) => {
    const logits = bert.logits([[5]]).div(bert.forward([[5]]).norm());
    expectClose(logits.std(), 0.5, { atol: 0.05 });
    expectClose(logits.mean(), 0, { atol: 0.06 });
  });
});

test("a fresh head starts from BERT's pooler, where the file has one", async () => {
  const silenced = ([name, tensor]) => [[name, name.includes('pooler') ? tensor.mul(0) : tensor]];
  const largest = async (change) =>
    withModel(Bert.load(await folderOf('bert', undefined, { change }), { labels: ['a'] }), (bert) => {
      const logits = bert.logits([[5, 6]]);
      const value = Math.abs(logits.item());
      logits.delete();
      return value;
    });
  expect(await largest(silenced)).toBe(0);
  expect(await largest(without(/pooler/))).toBeGreaterThan(0);
});

const wordsAlsoAs = (other) => (entry) => (entry[0].includes('word_emb') ? [entry, [other, entry[1]]] : [entry]);
const biasAs =
  (...names) =>
  ([name, tensor]) =>
    (/^(lm_head|cls.predictions).bias/.test(name) ? names : [name]).map((key) => [key, tensor]);
const withBuffers = (entry) =>
  entry[0].includes('word_emb')
    ? [
        entry,
        ...['position', 'token_type'].map((kind) => [`roberta.embeddings.${kind}_ids`, Tensor.zeros([1, 44], 'int64')]),
      ]
    : [entry];

test.each([
  ['a tied decoder that is stored too', 'distilbert', wordsAlsoAs('vocab_projector.weight')],
  ['the decoder alone', 'mpnet', ([name, tensor]) => [[name.replace(/.*word_embeddings/, 'lm_head.decoder'), tensor]]],
  ['a bias under both names', 'bert', biasAs('cls.predictions.bias', 'cls.predictions.decoder.bias')],
  ["a bias under the decoder's name", 'roberta', biasAs('lm_head.decoder.bias')],
  ['buffers of ids', 'roberta', withBuffers],
  [
    'gamma and beta',
    'bert',
    ([name, tensor]) => [[name.replace('Norm.weight', 'Norm.gamma').replace('Norm.bias', 'Norm.beta'), tensor]],
  ],
  ['no table of sinusoids', 'distilbert', without(/position_embeddings/)],
])('a file may hold %s', (_, family, change) => expectHead(load(family, 'fill-mask', { change }), family));

test.each(['fill-mask', 'text-classification'])('a head for %s loads from half precision', (head) =>
  expectHead(load('mpnet', head, { change: ([name, tensor]) => [[name, tensor.to('float16')]] }), 'mpnet', 0.01),
);

test('a classifier stays float32 beside quantized weights', async () => {
  const bytesOf = async (options) => {
    const before = memory().bytes;
    return withModel(Bert.load(fixture('bert'), options), () => memory().bytes - before);
  };
  const head = { labels: ['a', 'b'], head: 'token-classification' };
  expect((await bytesOf({ weights: 'q8_0', ...head })) - (await bytesOf({ weights: 'q8_0' }))).toBe(
    (await bytesOf(head)) - (await bytesOf({})),
  );
});

test.each([
  [{ id2label: null, num_labels: 3 }, ['LABEL_0', 'LABEL_1', 'LABEL_2']],
  [{ id2label: { '02': 'c', 1: 1, '00': 'a' } }, ['a', '1', 'c']],
  [{ architectures: null }, ['low', 'middle', 'high']],
])('the labels of %j', (config, labels) =>
  withModel(load('roberta', 'text-classification', { config }), (bert) => expect(bert.labels).toEqual(labels)),
);

test.each([
  [
    'bert',
    'token-classification',
    { config: { architectures: ['BertForSequenceClassification'] } },
    /that of a BertForSeq/,
  ],
  [
    'bert',
    'text-classification',
    { config: { architectures: ['BertForTokenClassification'] } },
    /that of a BertForToken/,
  ],
  [
    'bert',
    'text-classification',
    { config: { architectures: ['BertForMultipleChoice'] } },
    /that of a BertForMultiple/,
  ],
  ['mpnet', 'question-answering', { change: without(/qa_/) }, /no head for 'question-answering'.* 'qa_outputs.weight'/],
  ['roberta', 'fill-mask', { change: without(/lm_head/) }, /no head for 'fill-mask'.* 'lm_head.dense.weight'/],
  ['xlm-roberta', 'fill-mask', { change: without(/decoder.weight/) }, /the weights lack 'lm_head.decoder.weight'/],
  ['bert', 'text-classification', { config: { id2label: { 1: 'a', 2: 'b', 3: 'c' } } }, /id2label .* lacks 0/],
  ['bert', 'text-classification', { config: { id2label: null } }, /\[3, 12\], but the config needs \[2, 12\]/],
  ['bert', 'text-classification', { config: { problem_type: 'ranking' } }, /problem_type 'ranking'/],
  ['roberta', undefined, { config: { pad_token_id: 43 } }, /pad_token_id 43/],
  ['roberta', undefined, { config: { is_decoder: true } }, /is_decoder true/],
  ['mpnet', undefined, { config: { relative_attention_num_buckets: 16 } }, /relative_attention_num_buckets 16/],
])('%s with the head %s is refused, case %#', (family, head, edits, message) =>
  expectRejection(load(family, head, edits), 'FormatError', message),
);

test.each([
  [() => tiny('bert', { labels: [] }), /labels must be an array of different strings/],
  [() => tiny('bert', { labels: ['a', 'a'] }), /labels must be an array of different strings/],
  [() => tiny('bert', { head: 'text-ranking' }), /head must be one of/],
  [() => tiny('bert', { head: 'fill-mask', labels: ['a'] }), /takes no labels/],
  [() => tiny('bert', { head: 'question-answering', labels: ['a'] }), /has two labels/],
  [() => CausalLM.load(fixture('gpt2'), { labels: ['a'] }), /no use for options.labels/],
  [() => ResNet.load(fixture('resnet-basic'), { head: 'fill-mask' }), /no use for options.head/],
])('wrong options, case %#', (loading, message) => expectRejection(loading(), 'ArgumentError', message));

test('wrong calls throw', () =>
  withScopedModel(tiny('bert'), (bert) => {
    expect(() => bert.logits([[1]])).toThrow(/no head; load it with { head }/);
    expect(() => bert.forward([[1, 2]], { typeIds: [[0]] })).toThrow(/typeIds has shape \[1, 1\]/);
    for (const id of [3, -1, 0.5]) expect(() => bert.forward([[1]], { typeIds: [[id]] })).toThrow(/type_vocab_size, 3/);
  }));
