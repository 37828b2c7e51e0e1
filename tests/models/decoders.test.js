// Qwen2, Qwen3 and Gemma 3, against transformers and llama.cpp.
const { readFileSync } = require('node:fs');
const { F, scope, Tensor } = require('fourlane');
const { CausalLM } = require('fourlane/models');
const references = require('../fixtures/models/decoders.json');
const { expectRejection } = require('../io/support');
const {
  dictate,
  expectLogits,
  fixture,
  logitsOf,
  modelEditor,
  textOf,
  withModel,
  withScopedModel,
} = require('./support');

const edit = modelEditor();
const lastLogits = (lm, ids, stride) =>
  scope(() => lm.forward([ids], { lastOnly: true }).index('...', `::${stride}`).toTypedArray());
/** llama.cpp takes Gemma's GELU from a table of halves. */
const LLAMA_CPP_SHARE = 2e-3;

function configured(name, gained, without = []) {
  const config = JSON.parse(readFileSync(fixture(`${name}/config.json`)));
  for (const key of without) delete config[key];
  return CausalLM.load(edit(name, { 'config.json': JSON.stringify({ ...config, ...gained }) }));
}

/** Gemma's GGUF file with other keys, each as long as the one that it replaces. */
function rekeyed(...pairs) {
  const stored = readFileSync(fixture('gemma3-bf16.gguf'), 'latin1');
  const text = pairs.reduce((bytes, [from, to]) => bytes.replace(from, to), stored);
  return CausalLM.load(new Blob([Buffer.from(text, 'latin1')]));
}

describe.each(Object.entries(references))('%s', (name, expected) => {
  const gguf = `${name}-bf16.gguf`;

  test.each([name, gguf])("%s gives transformers' ids, logits, greedy text and answer", (source) =>
    withModel(CausalLM.load(fixture(source)), async (lm) => {
      expect(lm.tokenizer.encode(expected.prompt)).toEqual(expected.ids);
      expectLogits(logitsOf(lm, expected), expected.logits);
      expect(await textOf(lm.generate(expected.prompt, { maxTokens: 12 }))).toBe(expected.text);
      await withModel(lm.chat(), async (chat) => {
        expect(await textOf(chat.send(expected.chat[0].content, { maxTokens: 12 }))).toBe(expected.answer);
      });
    }),
  );

  test("the GGUF file gives llama.cpp's logits", () =>
    withModel(CausalLM.load(fixture(gguf)), (lm) =>
      expectLogits(lastLogits(lm, expected.ids, 7), expected.llamaCpp, LLAMA_CPP_SHARE),
    ));

  test('a cache gives the same logits in pieces that end before, at and past a window', () =>
    withScopedModel(CausalLM.load(fixture(name)), (lm) => {
      const { ids, stride, logits } = expected;
      const cache = lm.newCache(ids.length);
      const pieces = Tensor.from([ids, ids], 'int32').split([3, 1, 1, 1, 2, 7, ids.length - 15], 1);
      const parts = pieces.map((piece) => lm.forward(piece, { cache }));
      expectLogits(F.cat(parts, 1).index('...', `::${stride}`).flatten(), [...logits, ...logits]);
    }));

  test.each(expected.variants)("without $without and with $gained, it gives transformers' logits", (variant) =>
    withModel(configured(name, variant.gained, variant.without), (lm) =>
      expectLogits(lastLogits(lm, expected.ids, 29), variant.logits),
    ),
  );
});

test("Gemma's GGUF file has llama.cpp's pattern of windows and their rotation, where it names none", () =>
  withModel(rekeyed(['_swa', '_off'], ['_pattern', '_ignored']), (lm) =>
    expectLogits(lastLogits(lm, references.gemma3.ids, 7), references.gemma3.llamaCppDefaults, LLAMA_CPP_SHARE),
  ));

test('a row without a token gives no text, and each of several end tokens ends it', () =>
  withModel(CausalLM.load(edit('qwen2', { 'generation_config.json': { eos_token_id: [5, 6] } })), async (lm) => {
    const [x] = lm.tokenizer.encode('x');
    dictate(lm, [x, 303, x, 5, x, 6]);
    expect([await textOf(lm.generate('x')), await textOf(lm.generate('x'))]).toEqual(['xx', 'x']);
  }));

test.each([
  ['qwen2', { layer_types: ['sliding_attention', 'full_attention'], sliding_window: 3 }, /needs use_sliding_window/],
  ['qwen2', { layer_types: ['full_attention'] }, /layer_types .* for each of 2 layers/],
  ['qwen2', { rope_scaling: { type: 'mrope' } }, /type 'mrope' is not supported/],
  ['qwen3', { layer_types: ['full_attention', 'linear_attention'] }, /layer_types .* is not supported/],
  ['qwen3', { rope_scaling: { rope_type: 'yarn', factor: 2, mscale: 2 } }, /mscale 2 is not supported/],
  ['gemma3', { attn_logit_softcapping: 50 }, /attn_logit_softcapping 50 is not supported/],
  ['gemma3', { use_bidirectional_attention: true }, /use_bidirectional_attention true is not supported/],
  ['gemma3', { is_causal: false }, /is_causal false is not supported/],
  ['gemma3', { layer_types: null, _sliding_window_pattern: 3 }, /_sliding_window_pattern 3 .*give layer_types/],
  ['gemma3', { rope_parameters: { rope_theta: 5 } }, /rope_theta 5 .*under full_attention/],
  ['gemma3', { sliding_window: null }, /lacks sliding_window/],
])('%s with %j is refused by name', (name, config, message) =>
  expectRejection(configured(name, config), 'FormatError', message),
);
