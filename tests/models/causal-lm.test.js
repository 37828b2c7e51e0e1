const { readFileSync } = require('node:fs');
const { F, memory, scope, Tensor } = require('fourlane');
const { CausalLM } = require('fourlane/models');
const references = require('../fixtures/models/tiny.json');
const { expectRejection } = require('../io/support');
const { expectClose } = require('../support');
const {
  dictate,
  expectLogits,
  fixture,
  logitsOf,
  modelEditor,
  piecesOf,
  textOf,
  withModel,
  withScopedModel,
} = require('./support');

const edit = modelEditor();
const tiny = (name, options) => CausalLM.load(fixture(name), options);
const { llama } = references;
/** PyTorch's text ends with U+FFFD if its last character is incomplete. */
const whole = (text) => text.replace(/\ufffd$/, '');

describe.each([
  ['gpt2', 'q8_0'],
  ['llama', 'q4_0'],
])('%s', (name, format) => {
  const expected = references[name];
  const gguf = `${name}-${format}.gguf`;

  test.each([undefined, 'float32'])("weights: %s give PyTorch's logits and greedy text", (weights) =>
    withModel(tiny(name, { weights }), async (lm) => {
      expectLogits(logitsOf(lm, expected), expected.logits);
      expect(await textOf(lm.generate(expected.prompt, { maxTokens: 12 }))).toBe(whole(expected.text));
    }),
  );

  test('a cache gives the same logits piece by piece, for a batch too, and is written in place', () =>
    withScopedModel(tiny(name), (lm) => {
      const pieces = Tensor.from([expected.ids, expected.ids], 'int32').split([3, 1, expected.ids.length - 4], 1);
      const cache = lm.newCache(expected.ids.length);
      const logits = F.cat(
        pieces.map((ids) => lm.forward(ids, { cache })),
        1,
      );
      expectLogits(logits.index('...', `::${expected.stride}`).flatten(), [...expected.logits, ...expected.logits]);
      expect(cache.length).toBe(expected.ids.length);
      expect(() => lm.forward([[1], [1]], { cache })).toThrow(/room for 0/);
      expectClose(lm.forward([expected.ids], { lastOnly: true }), logits.index(':1', '-1:'), { atol: 1e-4 });

      const fresh = lm.newCache(4);
      const { bytes } = memory();
      lm.forward([[1, 2]], { cache: fresh }).delete();
      expect(memory().bytes).toBe(bytes);
    }));

  test('GGUF made dense gives the logits of its rounded weights', () =>
    withModel(tiny(gguf, { weights: 'float32' }), (lm) =>
      expectLogits(logitsOf(lm, expected), expected.quantizedLogits),
    ));

  test.each([
    ['GGUF', () => tiny(gguf)],
    ['GGUF in a Blob', () => CausalLM.load(new Blob([readFileSync(fixture(gguf))]))],
    ['safetensors quantized on load', () => tiny(name, { weights: format })],
  ])('%s differs from those only by its 8-bit activations', (_, loading) =>
    withModel(loading(), (lm) => expectLogits(logitsOf(lm, expected), expected.quantizedLogits, 0.05)),
  );

  test.each([name, gguf])("the tokenizer of %s gives transformers' ids, and the text back", (source) =>
    withModel(tiny(source), ({ tokenizer }) => {
      for (const [text, ids] of expected.tokenized) {
        expect(tokenizer.encode(text)).toEqual(ids);
        expect(tokenizer.decode(name === 'llama' ? ids.slice(1) : ids)).toBe(text);
      }
    }),
  );
});

test.each(llama.scaled)('rotary scaling $rope.rope_type, in the new and the old config', async ({ rope, logits }) => {
  const { rope_theta, ...rope_scaling } = rope;
  for (const config of [{ rope_parameters: rope }, { rope_parameters: null, rope_theta, rope_scaling }]) {
    await withModel(CausalLM.load(edit('llama', { 'config.json': config })), (lm) =>
      expectLogits(logitsOf(lm, llama), logits),
    );
  }
});

test('digits of any script are split off, as in Python', () => {
  const model = { type: 'BPE', vocab: { x: 1, '²': 2, 'x²': 3 }, merges: ['x ²'] };
  const pre_tokenizer = { type: 'Sequence', pretokenizers: [{ type: 'Digits', individual_digits: true }] };
  return withModel(CausalLM.load(edit('gpt2', { 'tokenizer.json': { model, pre_tokenizer } })), ({ tokenizer }) => {
    expect(tokenizer.encode('x²')).toEqual([1, 2]);
  });
});

describe('generate', () => {
  test('answers in the chat template', () =>
    withModel(tiny('llama'), async (lm) => {
      expect(await textOf(lm.generate(llama.chat, { maxTokens: 12 }))).toBe(llama.answer);
    }));

  test('reads a long prompt in steps, and grows its cache', () =>
    withModel(tiny('llama'), async (lm) => {
      expect(await textOf(lm.generate(llama.long.prompt, { maxTokens: 300 }))).toBe(llama.long.text);
    }));

  test('gives whole characters only', async () => {
    const [text, ids] = references.gpt2.tokenized[2];
    await withModel(tiny('gpt2'), async (lm) => {
      dictate(lm, [...ids, ids[0]]);
      const pieces = await piecesOf(lm.generate('', { maxTokens: ids.length + 1 }));
      expect(pieces.slice(0, 4)).toEqual(['寿', '司', ' ', '🙂']);
      expect(pieces.join('')).toBe(text);
    });
  });

  test.each(['llama', 'llama-q4_0.gguf'])('%s keeps the space before a word, and stops at the end token', (source) =>
    withModel(tiny(source), async (lm) => {
      const words = lm.tokenizer.encode('cat sat').slice(1);
      dictate(lm, [...words, 2, ...words, 2]);
      expect(await textOf(lm.generate('the'))).toBe(' cat sat');
      expect(await textOf(lm.generate(llama.chat))).toBe('cat sat');
    }),
  );

  test("stops at the context's limit", () =>
    withModel(tiny('gpt2'), async (lm) => {
      dictate(lm, Array(99).fill(lm.tokenizer.encode('x')[0]));
      expect(await textOf(lm.generate('x'.repeat(29)))).toBe('xxx');
      expect(await textOf(lm.generate('x'.repeat(32)))).toBe('');
      expect(await textOf(lm.generate('x', { maxTokens: 0 }))).toBe('');
      await expectRejection(
        textOf(lm.generate('x'.repeat(33))),
        'ArgumentError',
        /33 tokens, and the model takes 1 to 32/,
      );
    }));

  test('a seed fixes the sample, and a narrow choice is greedy', () =>
    withModel(tiny('llama'), async (lm) => {
      const sample = (options) => textOf(lm.generate(llama.prompt, { maxTokens: 12, ...options }));
      expect(await sample({ seed: 1 })).toBe(await sample({ seed: 1, temperature: 1 }));
      expect(await sample({ seed: 1 })).not.toBe(await sample({ seed: 2 }));
      for (const options of [{ topK: 1 }, { topP: 1e-6 }, { seed: 1, temperature: 0 }])
        expect(await sample(options)).toBe(llama.text);
    }));

  test("follows the model's generation_config.json, or refuses it by name", async () => {
    const generate = (settings, options) =>
      withModel(CausalLM.load(edit('llama', { 'generation_config.json': settings })), (lm) =>
        textOf(lm.generate(llama.prompt, { maxTokens: 12, ...options })),
      );
    expect(await generate({ do_sample: true, top_k: 1 }, { seed: 1 })).toBe(llama.text);
    expect(await generate({ eos_token_id: [2, llama.generated[0]] })).toBe('');
    await expectRejection(generate({ eos_token_id: '</s>' }), 'FormatError', /eos_token_id/);
    await expectRejection(generate({ num_beams: 4 }), 'FormatError', /num_beams 4 is not supported/);
    expect(await generate({ num_beams: 4 }, { numBeams: 1 })).toBe(llama.text);
  });

  test('lets the event loop run, and frees its cache on break, abort and error', () =>
    withModel(tiny('llama'), async (lm) => {
      const { tensors } = memory();
      for await (const _piece of lm.generate(llama.prompt)) break;
      expect(memory().tensors).toBe(tensors);

      const controller = new AbortController();
      const generator = lm.generate(llama.prompt, { signal: controller.signal });
      await generator.next();
      setImmediate(() => controller.abort('enough'));
      await expect(generator.next()).rejects.toBe('enough');
      expect(memory().tensors).toBe(tensors);

      const orphan = lm.generate(llama.prompt);
      await orphan.next();
      lm.delete();
      await expectRejection(orphan.next(), 'DeletedError', /the model has been deleted/);
    }));

  test.each([
    [[7], /prompt must be/],
    [[[]], /prompt must be/],
    [[[{ role: 'user' }]], /prompt must be/],
    [[llama.chat], /has no chat template/],
    [['a', { maxTokens: 1.5 }], /maxTokens must be/],
    [['a', { temperature: -1 }], /temperature must be/],
    [['a', { topP: 0 }], /topP must be/],
    [['a', { repetitionPenalty: 0 }], /repetitionPenalty must be/],
    [['a', { max_tokens: 1 }], /unknown option 'max_tokens'/],
  ])('wrong arguments, case %#', (args, message) =>
    withModel(tiny('gpt2'), (lm) => expectRejection(textOf(lm.generate(...args)), 'ArgumentError', message)),
  );
});

test('a cache is owned like a tensor, and survives a call that fails', () =>
  withModel(tiny('llama'), (lm) =>
    withScopedModel(tiny('gpt2'), (other) => {
      let dropped;
      const cache = scope(() => ((dropped = lm.newCache(4)), lm.newCache(4)));
      expect(() => lm.forward([[1]], { cache: dropped })).toThrow(/cache has been deleted/);
      expect(() => other.forward([[1]], { cache })).toThrow(/belongs to another model/);
      expect(() => lm.forward([[1, 99999]], { cache })).toThrow(/99999/);
      expect(() => lm.newCache(641)).toThrow(/maxTokens must be a whole number from 1 to 640/);
      expect([cache.length, cache.nbytes]).toEqual([0, 2 * 2 * 2 * 4 * 8 * 4]);
      lm.forward([[1]], { cache });
      expect(() => lm.forward([[1], [1]], { cache })).toThrow(/holds a batch of 1, but ids has 2/);
    }),
  ));

test.each([
  ['llama', { model_type: 'gemma' }, /model_type 'gemma' is not supported/],
  ['llama', { rope_scaling: { type: 'dynamic', factor: 2 } }, /rope_scaling: type 'dynamic' is not supported/],
  ['llama', { sliding_window: 8 }, /sliding_window 8 is not supported/],
  ['llama', { partial_rotary_factor: 0.5 }, /partial_rotary_factor 0.5/],
  ['llama', { quantization_config: { quant_method: 'gptq' } }, /quantization_config is not supported/],
  ['gpt2', { scale_attn_by_inverse_layer_idx: true }, /scale_attn_by_inverse_layer_idx true is not supported/],
  ['gpt2', { tie_word_embeddings: false }, /the weights lack 'lm_head.weight'/],
])('%s with %j is refused by name', (name, config, message) =>
  expectRejection(CausalLM.load(edit(name, { 'config.json': config })), 'FormatError', message),
);

test.each([
  [fixture('../io/types.gguf'), /general.architecture 'test' is not supported/],
  [fixture('gpt2/model.safetensors'), /is safetensors, not GGUF; pass the folder/],
  [
    new Blob(
      [readFileSync(fixture('gpt2-q8_0.gguf'), 'latin1').replace('gpt-2', 'bloom')].map((text) =>
        Buffer.from(text, 'latin1'),
      ),
    ),
    /pre 'bloom' is not/,
  ],
])('a file that is no supported GGUF model is refused, case %#', (source, message) =>
  expectRejection(CausalLM.load(source), 'FormatError', message),
);
