// The tiny models with their files edited, against what transformers and llama.cpp make of the same edits.
const { readFileSync } = require('node:fs');
const { memory, scope } = require('fourlane');
const { encode } = require('fourlane/io');
const { Bert, CausalLM, ResNet } = require('fourlane/models');
const llamaCpp = require('../fixtures/models/llama-cpp.json');
const { llama } = require('../fixtures/models/tiny.json');
const { generation, heads, images, notCausal, templates, tokens } = require('../fixtures/models/variants.json');
const { expectRejection, withLoaded } = require('../io/support');
const { expectClose } = require('../support');
const {
  dictate,
  expectLogits,
  fixture,
  logitsOf,
  modelEditor,
  patternImage,
  textOf,
  withModel,
  withScopedModel,
} = require('./support');

const edit = modelEditor();
const editedLlama = (edits) => CausalLM.load(edit('llama', edits));
const titled = (cases) => cases.map((each) => [JSON.stringify(each.edits).slice(0, 160), each]);

describe.each([
  ['gpt2', 'transformer.wte.weight'],
  ['llama', 'model.embed_tokens.weight'],
])('%s with a config that says tied', (name, wordsName) => {
  const HEADS = {
    'a copy': (words) => [words, words],
    'a copy in float32': (words) => [words, words.to('float32')],
    'the head alone': (words) => [undefined, words],
    'another head': (words) => [words, words.neg()],
    'another last row': (words) => [words, words.clone().set([-1], words.index(-1).add(1))],
  };

  async function tied(pairOf, options) {
    const weights = await withLoaded(fixture(`${name}/model.safetensors`), {}, async ({ tensors }) => {
      const pair = scope(() => pairOf(tensors[wordsName]).map((tensor) => tensor?.clone()));
      const entries = Object.entries({ ...tensors, [wordsName]: pair[0], 'lm_head.weight': pair[1] });
      const bytes = await encode(new Map(entries.filter(([, tensor]) => tensor)));
      for (const tensor of pair) tensor?.delete();
      return bytes;
    });
    return CausalLM.load(
      edit(name, { 'config.json': { tie_word_embeddings: true }, 'model.safetensors': weights }),
      options,
    );
  }

  test.each(Object.keys(HEADS))("and %s gives transformers' logits", (title) =>
    withScopedModel(tied(HEADS[title]), (lm) =>
      expectLogits(lm.forward([heads[name].ids]).index(0, -1, '-20:'), heads[name].logits[title]),
    ),
  );

  test.each([undefined, 'float32', 'q8_0'])(
    'holds a second matrix only if it differs, with weights: %s',
    async (weights) => {
      const bytesWith = (pairOf) => withModel(tied(pairOf, { weights }), () => memory().bytes);
      const alone = await bytesWith((words) => [words, undefined]);
      for (const title of ['a copy', 'a copy in float32']) expect(await bytesWith(HEADS[title])).toBe(alone);
      expect(await bytesWith(HEADS['another last row'])).toBeGreaterThan(alone);
    },
  );

  test('and a head of another shape is refused', () =>
    expectRejection(
      tied((words) => [words, words.index(':7')]),
      'FormatError',
      /'lm_head.weight' has shape \[7, 32\]/,
    ));
});

test.each(Object.entries(notCausal))('%s with is_causal: false attends to later tokens', (name, expected) =>
  withModel(CausalLM.load(edit(name, { 'config.json': { is_causal: false } })), async (lm) => {
    expectLogits(logitsOf(lm, expected), expected.logits);
    expect(await textOf(lm.generate(expected.prompt, { maxTokens: 3 }))).toBe(expected.text.replace(/\ufffd$/, ''));
  }),
);

test('a BERT with is_causal: true is refused', () =>
  expectRejection(Bert.load(edit('bert', { 'config.json': { is_causal: true } })), 'FormatError', /is_causal true/));

describe('settings of generation', () => {
  const generate = (edits, options) =>
    withModel(editedLlama(edits), (lm) => textOf(lm.generate(generation.prompt, { maxTokens: 40, ...options })));
  const configured = (settings, options) => generate({ 'generation_config.json': settings }, options);

  test.each(titled(generation.cases))("%s gives transformers' text", async (_, { edits, text }) => {
    expect(await generate(edits)).toBe(text);
  });

  test("repetitionPenalty comes before the model's own", async () => {
    expect(await configured({ repetition_penalty: 3 }, { repetitionPenalty: 1.1 })).toBe(generation.cases[0].text);
    expect(await configured({ repetition_penalty: 3 }, { repetitionPenalty: 1 })).toBe(generation.plain);
  });

  test('do_sample without top_k means 50, and a top_k of 0 no limit', async () => {
    const hot = { seed: 1, temperature: 20 };
    const [ofFifty, ofAll] = [await configured({}, { ...hot, topK: 50 }), await configured({}, hot)];
    expect(ofFifty).not.toBe(ofAll);
    expect(await configured({ do_sample: true }, hot)).toBe(ofFifty);
    expect(await configured({ do_sample: true, top_k: 0 }, hot)).toBe(ofAll);
  });

  test.each(['typical_p', 'top_h', 'epsilon_cutoff', 'eta_cutoff'])('%s is refused only in sampling', async (key) => {
    const settings = { do_sample: true, [key]: 0.5 };
    await expectRejection(
      configured(settings),
      'FormatError',
      new RegExp(`${key} 0.5 is not supported.*temperature: 0`),
    );
    expect(await configured(settings, { temperature: 0 })).toBe(generation.plain);
  });

  test.each([{ guidance_scale: 2 }, { exponential_decay_length_penalty: [1, 2] }, { repetition_penalty: -1 }])(
    '%j is refused by name',
    (settings) => expectRejection(configured(settings), 'FormatError', new RegExp(Object.keys(settings)[0])),
  );

  test('generate reads its messages and options at the call', () =>
    withModel(editedLlama({}), async (lm) => {
      const [messages, options] = [llama.chat.map((message) => ({ ...message })), { maxTokens: 12 }];
      const answer = lm.generate(messages, options);
      messages[0].content = 'the dog';
      messages.push({ role: 'assistant', content: '' });
      options.maxTokens = 1;
      expect(await textOf(answer)).toBe(llama.answer);
    }));
});

describe('chat templates', () => {
  const promptOf = (edits) =>
    withModel(editedLlama(edits), async (lm) => {
      const forward = jest.spyOn(lm, 'forward');
      await textOf(lm.generate(templates.chat, { maxTokens: 1 }));
      return forward.mock.calls[0][0][0];
    });
  const template = readFileSync(fixture('llama/chat_template.jinja'), 'utf8');

  test.each(titled(templates.cases))("%s gives transformers' prompt", async (_, { edits, ids }) => {
    expect(await promptOf(edits)).toEqual(ids);
  });

  test('a byte-order mark changes nothing', async () => {
    const [marked, { ids }] = [`\ufeff${template}`, templates.cases[0]];
    expect(await promptOf({ 'chat_template.jinja': marked })).toEqual(ids);
    expect(await promptOf({ 'chat_template.jinja': null, 'tokenizer_config.json': { chat_template: marked } })).toEqual(
      ids,
    );
  });

  test.each([
    ['empty', ''],
    ['empty', '\ufeff\r\n'],
    ['a Git LFS pointer', 'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n'],
    ['an HTML page', '<!DOCTYPE html><p>Not found'],
    ['not UTF-8', Buffer.from(`\ufeff${template}`, 'utf16le')],
    ['not UTF-8', Buffer.from(`\xe9${template}`, 'latin1')],
    ['damaged', template.slice(0, 30)],
  ])('one that is %s is named, and plain prompts still work', (fault, content) =>
    withModel(editedLlama({ 'chat_template.jinja': content }), async (lm) => {
      await expectRejection(
        textOf(lm.generate(llama.chat)),
        'FormatError',
        new RegExp(`chat_template.jinja is ${fault}`),
      );
      expect(await textOf(lm.generate(llama.prompt, { maxTokens: 12 }))).toBe(llama.text);
    }),
  );
});

describe("a tokenizer's other files", () => {
  test.each(titled(tokens.cases))("%s gives transformers' ids", (_, { name, edits, ids }) =>
    withModel((name === 'bert' ? Bert : CausalLM).load(edit(name, edits)), ({ tokenizer }) => {
      expect(tokenizer.encode(tokens.text)).toEqual(ids);
    }),
  );

  test('the end token of special_tokens_map.json ends the text', () =>
    withModel(editedLlama({ 'special_tokens_map.json': { eos_token: '<unk>' } }), async (lm) => {
      const word = lm.tokenizer.encode('cat').slice(1);
      dictate(lm, [...word, 0, ...word, 2]);
      expect(await textOf(lm.generate('the'))).toBe(' cat');
    }));

  test.each([
    [{ 'added_tokens.json': { a: 'b' } }, /added_tokens.json: a 'b' is not supported/],
    [{ 'special_tokens_map.json': '[]' }, /special_tokens_map.json must hold an object/],
    [{ 'tokenizer.json': null, 'vocab.txt': 'version https://git-lfs.github.com/spec/v1' }, /vocab.txt is a Git LFS/],
  ])('%j is refused by name', (edits, message) =>
    expectRejection(Bert.load(edit('bert', edits)), 'FormatError', message),
  );
});

describe('a GGUF file that llama-gguf-split has merged', () => {
  const withMerged = (use) => withModel(CausalLM.load(fixture('merged.gguf')), use);

  test.each(llamaCpp.tokens)('ends at $text as llama.cpp does: $ends', ({ id, ends }) =>
    withMerged(async (lm) => {
      const [x] = lm.tokenizer.encode('x');
      dictate(lm, [x, id, x]);
      expect(await textOf(lm.generate('x', { maxTokens: 3 }))).toMatch(ends ? /^x$/ : /^x.*x$/);
    }),
  );

  test("gives llama.cpp's ids", () =>
    withMerged(({ tokenizer }) => {
      for (const [text, ids] of llamaCpp.tokenized) expect(tokenizer.encode(text)).toEqual(ids);
    }));

  test('is refused as one part of two', () => {
    const bytes = readFileSync(fixture('merged.gguf'));
    // The key is followed by four bytes of type.
    bytes[bytes.indexOf('split.count') + 'split.count'.length + 4] = 2;
    return expectRejection(CausalLM.load(new Blob([bytes])), 'FormatError', /split.count 2 .*--merge/);
  });
});

describe('preprocess', () => {
  test.each(titled(images))("with %s gives Pillow's very levels", (_, { edits, stride, images: pictures }) =>
    withScopedModel(ResNet.load(edit('resnet-basic', edits)), (net) => {
      for (const { width, height, pixels } of pictures)
        expectClose(net.preprocess(patternImage(width, height)).flatten().index(`::${stride}`), pixels, { atol: 1e-5 });
    }),
  );

  // The heap never shrinks, so the image that would grow it least comes first.
  test.each([
    [4000, 3000],
    [1, 50_000],
  ])('takes no memory for an image of %i by %i', (width, height) =>
    withScopedModel(ResNet.load(fixture('resnet-basic')), (net) => {
      const { heapBytes } = memory();
      const pixels = net.preprocess({ data: new Uint8ClampedArray(width * height * 4), width, height });
      expect(pixels.shape).toEqual([1, 3, 16, 16]);
      expect(memory().heapBytes - heapBytes).toBeLessThan(2 ** 22);
    }),
  );

  test('names data that does not fit', () =>
    withScopedModel(ResNet.load(fixture('resnet-basic')), (net) => {
      expect(() => net.preprocess({ ...patternImage(2, 2), width: 3 })).toThrow(/16 bytes, but 3 by 2 has 24/);
      expect(() => net.preprocess({ data: new Float32Array(4), width: 1, height: 1 })).toThrow(/image.data must be/);
    }));
});
