const { readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { AutoTokenizer, Bert } = require('fourlane/models');
const { cases, chat, texts, vocabularies } = require('../fixtures/models/auto-tokenizers.json');
const { expectRejection, scratchFolder } = require('../io/support');
const { fixture, withModel } = require('./support');
const { expectTokens } = require('./tokenizer-support');

const newFolder = scratchFolder();
const caseOf = (type) => cases.find((each) => each.type === type);
const filesOf = ({ files, vocabulary }) => ({ ...files, ...vocabularies[vocabulary] });

function loadFiles(files) {
  const folder = newFolder();
  for (const [name, content] of Object.entries(files)) {
    if (content) writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return AutoTokenizer.load(folder);
}

const loadType = (type, edits) => loadFiles({ ...filesOf(caseOf(type)), ...edits });

function expectTransformers(tokenizer, expected) {
  expectTokens(tokenizer, texts, expected);
  const options = [{ variables: { enable_thinking: false } }, undefined, { addGenerationPrompt: false }];
  expect(expected.chats && options.map((option) => tokenizer.encodeChat(chat, option))).toEqual(expected.chats);
}

test.each(cases)("case %#, $type, gives transformers' results", async (each) =>
  expectTransformers(await loadFiles(filesOf(each)), each.expected),
);

test.each([
  ['qwen3-vocabulary.gguf', 'qwen3'],
  ['gemma3-vocabulary.gguf', 'gemma3_text'],
])('%s gives the results of its folder', async (file, type) => {
  expectTransformers(await AutoTokenizer.load(fixture(file)), caseOf(type).expected);
  const fromBlob = await AutoTokenizer.load(new Blob([readFileSync(fixture(file))]));
  expect(fromBlob.encode(texts[1])).toEqual(caseOf(type).expected.ids[1]);
});

test('a vocabulary needs no other file', async () => {
  expectTokens(await loadFiles(vocabularies.bert), texts, caseOf('bert').expected);
  const vocab = vocabularies.bytes['vocab.json'];
  expect((await loadFiles(vocabularies.bytes)).encode('the cat')).toEqual([vocab.the, vocab.Ġcat]);
});

test("a model's tokenizer is one, and its batches go into forward", () =>
  withModel(Bert.load(fixture('bert')), (bert) => {
    expect([bert.tokenizer, {}].map((each) => each instanceof AutoTokenizer)).toEqual([true, false]);
    const { ids, mask, typeIds } = bert.tokenizer.batch(['the', 'cat'], { pairs: ['the cat', 'cat'] });
    const hidden = bert.forward(ids, { mask, typeIds });
    expect(hidden.shape).toEqual([2, 6, bert.hiddenSize]);
    hidden.delete();
  }));

test('offsets point into each text of a pair, and are zero for the rest', async () => {
  const tokenizer = await loadType('bert');
  const flat = ({ offsets }) => offsets.map((row) => row.join(' '));
  expect(flat(tokenizer.batch(['🙂 Cat', ''], { pairs: [' thé', 'a'] }))).toEqual([
    '0,0 0,2 3,6 0,0 1,4 0,0',
    '0,0 0,0 0,1 0,0 0,0 0,0',
  ]);
  expect(tokenizer.batch([])).toEqual({ ids: [], mask: [], typeIds: [], offsets: [] });
  expect(tokenizer.batch(['the cat'], { maxLength: 2 }).ids).toEqual([[2, 3]]);
  const [first, second] = ['the cats', 'a'].map((text) => tokenizer.pieces(text));
  expect([first.words, second.words]).toEqual([[0, 1, 1], [0]]);
  expect(tokenizer.arrange(first, second).sequences).toEqual([null, 0, 0, 0, null, 1, null]);
});

test.each(['t5', 'gemma3_text'])('%s takes a word of more tokens than a call takes arguments', async (type) => {
  const [offsets] = (await loadType(type)).batch(['b'.repeat(130_000)]).offsets;
  expect(offsets.at(-2)[0]).toBeGreaterThanOrEqual(129_998);
});

describe('a chat template', () => {
  const { chat_template: template, ...settings } = caseOf('qwen3').files['tokenizer_config.json'];
  const withTemplate = (chat_template) => ({ 'tokenizer_config.json': { ...settings, chat_template } });
  const named = { default: template, tool_use: 'the' };

  test.each([
    ['an object', withTemplate(named)],
    ['a list', withTemplate(Object.entries(named).map(([name, text]) => ({ name, template: text })))],
    ['chat_template.json', { ...withTemplate(), 'chat_template.json': { chat_template: named } }],
  ])('may be in %s', async (_, edits) => {
    const tokenizer = await loadType('qwen3', edits);
    expect(tokenizer.encodeChat(chat)).toEqual(caseOf('qwen3').expected.chats[1]);
    expect(tokenizer.decode(tokenizer.encodeChat(chat, { variables: { tools: [{}] } }))).toBe('the');
  });

  test('strips only the characters that it names', async () => {
    const calls = ['lstrip', 'rstrip', 'strip'].map(
      (name) => `{{ messages[0].content.split('!')[0].${name}('\\n.') }}`,
    );
    const tokenizer = await loadType('qwen3', withTemplate(calls.join('|')));
    const ids = tokenizer.encodeChat([{ role: 'user', content: '.\n a \n' }]);
    expect(tokenizer.decode(ids)).toBe(' a \n|.\n a | a ');
  });

  test('that is damaged fails only in a chat', async () => {
    const tokenizer = await loadType('qwen3', { ...withTemplate(), 'chat_template.json': '{ "chat' });
    expect(tokenizer.encode(texts[1])).toEqual(caseOf('qwen3').expected.ids[1]);
    expect(() => tokenizer.encodeChat(chat)).toThrow(/chat_template.json is damaged/);
  });
});

test('encode can be passed to map', async () => {
  const tokenizer = await loadType('bert');
  expect(texts.map(tokenizer.encode, tokenizer)).toEqual(caseOf('bert').expected.ids);
});

test.each([
  [(tokenizer) => tokenizer.encode('a', 'b'), /takes one text.*batch/],
  [(tokenizer) => tokenizer.batch('a'), /texts must be an array of strings/],
  [(tokenizer) => tokenizer.batch(['a'], ['b']), /options/],
  [(tokenizer) => tokenizer.batch(['a'], { pairs: [] }), /1 texts, but 0 pairs/],
  [(tokenizer) => tokenizer.batch(['a'], { pairs: ['b'], maxLength: 2 }), /maxLength must be at least 3/],
  [(tokenizer) => tokenizer.batch(['a'], { padding: true }), /padding/],
  [(tokenizer) => tokenizer.encodeChat([{ role: 'user' }]), /messages must be/],
  [(tokenizer) => tokenizer.encodeChat(chat), /no chat template/],
])('%s is refused', async (call, message) => expectRejection(loadType('bert').then(call), 'ArgumentError', message));

test.each([
  ['t5', { 'tokenizer.json': null, 'spiece.model': 'model' }, 'IOError', /no tokenizer.json.*SentencePiece/],
  ['roberta', { 'merges.txt': null }, 'IOError', /no merges.txt/],
  ['roberta', { 'merges.txt': 'version https://git-lfs' }, 'FormatError', /merges.txt is a Git LFS pointer/],
  ['roberta', { 'vocab.json': [] }, 'FormatError', /vocab.json must hold an object/],
  ['bert', { 'vocab.txt': 'a\nb' }, 'FormatError', /lacks the token \[SEP\]/],
])('%s with %j is refused', (type, edits, name, message) => expectRejection(loadType(type, edits), name, message));

test('load refuses the options of models, and one file of a folder', async () => {
  await expectRejection(AutoTokenizer.load(fixture('bert'), { weights: 'q8_0' }), 'ArgumentError', /weights/);
  await expectRejection(AutoTokenizer.load(fixture('bert/tokenizer.json')), 'FormatError', /pass the folder/);
});

test('a load from a folder reports each file once, and can be aborted there', async () => {
  const onProgress = jest.fn();
  await AutoTokenizer.load(fixture('bert'), { onProgress });
  const { length } = readFileSync(fixture('bert/tokenizer.json'));
  const reports = onProgress.mock.calls.flat().filter(({ file }) => file === 'tokenizer.json');
  expect(reports).toEqual([{ file: 'tokenizer.json', loaded: length, total: length }]);
  const controller = new AbortController();
  const options = { signal: controller.signal, onProgress: () => controller.abort('enough') };
  await expect(AutoTokenizer.load(fixture('bert'), options)).rejects.toBe('enough');
});
