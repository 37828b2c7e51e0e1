const { cpSync, readFileSync, rmSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { memory, Tensor } = require('fourlane');
const { encode } = require('fourlane/io');
const { Bert } = require('fourlane/models');
const { bert: expected } = require('../fixtures/models/tiny.json');
const sentences = require('../fixtures/models/sentences.json');
const { expectRejection, withLoaded } = require('../io/support');
const { expectClose } = require('../support');
const { fixture, leastCosine, modelEditor, withModel, withScopedModel } = require('./support');

const edit = modelEditor();
const edited = (edits) => Bert.load(edit('bert', edits));
const tiny = (options) => Bert.load(fixture('bert'), options);
const TOLERANCE = { rtol: 0, atol: 1e-5 };
const rowsOf = (count) => ({ ...TOLERANCE, shape: [count, 32] });
const expectEmbeddings = (loading, values = expected.embeddings) =>
  withScopedModel(loading, (bert) => expectClose(bert.embed(expected.texts), values, rowsOf(5)));

/** The tiny model's weights as a file, with each entry passed through `change`. */
const rewrittenWeights = (change) =>
  withLoaded(fixture('bert/model.safetensors'), {}, ({ tensors }) =>
    encode(new Map(Object.entries(tensors).flatMap(change))),
  );

test("forward gives PyTorch's hidden states, for arrays and tensors", () =>
  withScopedModel(tiny(), (bert) => {
    const hidden = bert.forward(expected.ids, { mask: expected.mask });
    expect(hidden.shape).toEqual([5, 16, 32]);
    expectClose(hidden, expected.hidden, { ...TOLERANCE, shape: [5, 16, 32] });
    const [ids, mask] = [Tensor.from(expected.ids, 'int64'), Tensor.from(expected.mask, 'int32')];
    expectClose(bert.forward(ids, { mask }), expected.hidden, { ...TOLERANCE, shape: [5, 16, 32] });
  }));

test('embed pads, truncates, pools and normalizes', () => expectEmbeddings(tiny()));

test('embed keeps the order of many batches, and takes one text or none', () =>
  withScopedModel(tiny(), (bert) => {
    expectClose(bert.embed(Array(40).fill(expected.texts).flat()), Array(40).fill(expected.embeddings), rowsOf(200));
    expectClose(bert.embed(expected.texts[0]), expected.embeddings.slice(0, 32), rowsOf(1));
    expect(bert.embed([]).shape).toEqual([0, 32]);
  }));

test.each([
  [
    'CLS pooling',
    { '1_Pooling/config.json': { pooling_mode_cls_token: true, pooling_mode_mean_tokens: false } },
    'cls',
  ],
  ['the newer pooling file', { '1_Pooling/config.json': '{ "pooling_mode": "cls" }' }, 'cls'],
  ['no modules', { 'modules.json': null }, 'mean'],
  [
    "the tokenizer's limit",
    { 'sentence_bert_config.json': null, 'tokenizer_config.json': { model_max_length: 16 } },
    'embeddings',
  ],
])('embed follows %s', (_, edits, key) => expectEmbeddings(edited(edits), expected[key]));

const expectSentences = (loading, key, size) =>
  withScopedModel(loading, (bert) => {
    expectClose(bert.embed(sentences.texts), sentences[key], { ...TOLERANCE, shape: [2, size] });
    expect(bert.embed([]).shape).toEqual([0, size]);
  });

test('embed joins every kind of pooling as sentence-transformers does', () => {
  const kinds = ['lasttoken', 'weightedmean_tokens', 'mean_sqrt_len_tokens', 'max_tokens', 'cls_token'];
  const flags = Object.fromEntries(kinds.map((kind) => [`pooling_mode_${kind}`, true]));
  return expectSentences(edited({ '1_Pooling/config.json': flags }), 'pooled', 6 * 32);
});

/** The tiny model with a Dense module after two poolings. `config` changes that module's settings. */
function withDense(config) {
  const modules = [{ type: 'Pooling', path: '1_Pooling' }, { type: 'Dense', path: '2_Dense' }, { type: 'Normalize' }];
  const pooling = { pooling_mode: ['mean', 'cls'] };
  const folder = edit('bert', { 'modules.json': JSON.stringify(modules), '1_Pooling/config.json': pooling });
  cpSync(fixture('sentence-dense'), join(folder, '2_Dense'), { recursive: true });
  const file = join(folder, '2_Dense/config.json');
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file)), ...config }));
  return folder;
}

test('embed goes through a Dense module, which is saved with the model', async () => {
  await expectSentences(Bert.load(withDense()), 'dense', 5);
  const saved = edit('bert', {});
  await withModel(Bert.load(withDense()), (bert) => bert.save(saved));
  await expectSentences(Bert.load(saved), 'dense', 5);
});

test.each([
  [{ in_features: 32 }, /in_features 32 is not supported; it must be 64/],
  [{ out_features: 6 }, /must hold 'linear.bias', of shape \[6\]/],
  [{ activation_function: 'torch.nn.Mish' }, /activation_function 'torch.nn.Mish'/],
  [{ use_residual: true }, /use_residual true/],
])('a Dense module with %j is refused', (config, message) =>
  expectRejection(Bert.load(withDense(config)), 'FormatError', message),
);

test('a Dense module without its weights says so', () => {
  const folder = withDense();
  rmSync(join(folder, '2_Dense/model.safetensors'));
  return expectRejection(Bert.load(folder), 'IOError', /has no 2_Dense\/model.safetensors/);
});

test('embed puts the default prompt first', () => {
  const settings = JSON.stringify({ prompts: { query: 'the ' }, default_prompt_name: 'query' });
  return withScopedModel(edited({ 'config_sentence_transformers.json': settings }), (bert) => {
    expectClose(bert.embed(['cat']), expected.embeddings.slice(0, 32), rowsOf(1));
  });
});

test('a vocab.txt serves where there is no tokenizer.json', () => {
  const { vocab } = JSON.parse(readFileSync(fixture('bert/tokenizer.json'))).model;
  const lines = Object.keys(vocab).sort((a, b) => vocab[a] - vocab[b]);
  return expectEmbeddings(edited({ 'tokenizer.json': null, 'vocab.txt': `${lines.join('\r\n')}\r\n` }));
});

test('a capital sigma is lowered as in Python, where it never becomes the final form', () =>
  withModel(edited({ 'tokenizer.json': null, 'vocab.txt': '[UNK]\n[CLS]\n[SEP]\nοδος\nοδοσ' }), ({ tokenizer }) => {
    expect(tokenizer.encode('ΟΔΟΣ οδος')).toEqual([1, 4, 3, 2]);
  }));

test('shards load, with the oldest names for norms', async () => {
  const shard = (wanted) =>
    rewrittenWeights(([name, tensor]) =>
      name.includes('Norm') === wanted
        ? [[name.replace('Norm.weight', 'Norm.gamma').replace('Norm.bias', 'Norm.beta'), tensor]]
        : [],
    );
  const index = JSON.stringify({ weight_map: { a: 'one', b: 'two' } });
  const shards = { one: await shard(true), two: await shard(false) };
  await expectEmbeddings(edited({ 'model.safetensors': null, 'model.safetensors.index.json': index, ...shards }));
});

test.each([
  ['q8_0', 0.999, 0.5],
  ['q4_0', 0.9, 0.4],
])('%s weights are smaller, and stay close', async (weights, cosine, share) => {
  const before = memory().bytes;
  const full = await withModel(tiny(), () => memory().bytes - before);
  await withScopedModel(tiny({ weights }), (bert) => {
    expect(memory().bytes - before).toBeLessThan(share * full);
    expect(leastCosine(bert.embed(expected.texts), expected.embeddings)).toBeGreaterThan(cosine);
  });
});

test('the tokenizer encodes and decodes', () =>
  withModel(tiny(), ({ tokenizer }) => {
    const ids = expected.ids[0].slice(0, 4);
    expect(tokenizer.encode('The CAT')).toEqual(ids);
    expect([ids, BigInt64Array.from(ids, BigInt), []].map((list) => tokenizer.decode(list))).toEqual([
      '[CLS] the cat [SEP]',
      '[CLS] the cat [SEP]',
      '',
    ]);
  }));

test.each([
  [{ 'config.json': { model_type: 'albert' } }, /model_type 'albert' is not supported/],
  [{ 'config.json': { position_embedding_type: 'relative_key' } }, /position_embedding_type 'relative_key' is not/],
  [{ 'config.json': { hidden_act: 'mish' } }, /hidden_act 'mish' is not supported/],
  [{ 'config.json': { num_attention_heads: 5 } }, /num_attention_heads 5/],
  [{ 'config.json': { hidden_size: null } }, /lacks hidden_size/],
  [{ 'config.json': { intermediate_size: 47 } }, /has shape \[48, 32\], but the config needs \[47, 32\]/],
  [{ 'config.json': { num_hidden_layers: 3 } }, /the weights lack 'encoder.layer.2/],
  [{ 'config.json': { num_hidden_layers: 2 ** 40 } }, /num_hidden_layers 1099511627776 is not supported/],
  [{ 'config.json': { num_hidden_layers: 1 } }, /parts that are not supported: \['encoder.layer.1/],
  [{ 'config.json': '{ "model_type": ' }, /config.json is damaged or cut short/],
  [{ '1_Pooling/config.json': { pooling_mode_min_tokens: true } }, /pooling_mode_min_tokens/],
  [{ '1_Pooling/config.json': { pooling_mode: ['cls', 'min'] } }, /pooling_mode \['cls', 'min'\]/],
  [{ 'modules.json': '[{ "type": "sentence_transformers.models.LSTM" }]' }, /models.LSTM' is not supported/],
  [{ 'modules.json': '[{ "type": "Pooling", "path": ".." }]' }, /outside its folder/],
  [{ 'tokenizer.json': '{}' }, /the tokenizer is damaged/],
  [{ 'model.safetensors': 'version https://git-lfs.github.com/spec/v1' }, /Git LFS pointer/],
])('%j is refused by name', (edits, message) => expectRejection(edited(edits), 'FormatError', message));

test.each([
  ['config.json', /has no config.json/],
  ['tokenizer.json', /has no tokenizer.json/],
  ['model.safetensors', /has no model.safetensors; a pytorch_model.bin.*converted to safetensors/],
])('a folder without %s says so', (file, message) => expectRejection(edited({ [file]: null }), 'IOError', message));

test.each([
  [[undefined], /source must be/],
  [['my models'], /no Hugging Face id; a path must be absolute or start with/],
  [[fixture('bert/config.json')], /must be a model's folder/],
  [[fixture('bert'), { weights: 'int8' }], /weights must be one of/],
  [[fixture('bert'), { cache: true }], /cache must be a folder, or false/],
  [[fixture('bert'), { dtype: 'q8_0' }], /unknown option 'dtype'/],
])('wrong arguments to load, case %#', (args, message) =>
  expectRejection(Bert.load(...args), 'ArgumentError', message),
);

test('wrong calls throw, and the model works on until it is deleted', () =>
  withScopedModel(tiny(), (bert) => {
    const calls = [
      [() => bert.embed([1]), 'ArgumentError', /texts must be/],
      [() => bert.embed('a', 'b'), 'ArgumentError', /too many arguments/],
      [() => bert.forward('text'), 'ArgumentError', /ids must be/],
      [() => bert.forward(Tensor.zeros([1, 2])), 'DTypeError', /ids must be integers/],
      [() => bert.forward([1, 2]), 'ShapeError', /\[batch, tokens\]/],
      [() => bert.forward([Array(25).fill(1)]), 'ShapeError', /25 tokens, but there is room for 24/],
      [() => bert.forward([[1, 2]], { mask: [[1]] }), 'ShapeError', /mask has shape \[1, 1\]/],
      [() => bert.forward([[9999]]), expect.stringMatching(/Argument|Shape/), /9999/],
      [() => bert.tokenizer.encode(null), 'ArgumentError', /text must be a string/],
      [() => bert.tokenizer.decode([1, -1]), 'ArgumentError', /ids\[1\] must be an id of the vocabulary/],
    ];
    for (const [call, name, message] of calls) {
      expect(call).toThrow(expect.objectContaining({ name, message: expect.stringMatching(message) }));
    }
    expectClose(bert.embed(expected.texts), expected.embeddings, rowsOf(5));
    bert.delete();
    expect(() => bert.embed([])).toThrow(/Bert.embed: the model has been deleted/);
  }));
