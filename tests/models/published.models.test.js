const { Bert, CausalLM, ResNet } = require('fourlane/models');
const references = require('../fixtures/models/published.json');
const tokens = require('../fixtures/models/published-tokens.json');
const { expectClose } = require('../support');
const {
  expectLogits,
  expectImageModel,
  leastCosine,
  logitsOf,
  textOf,
  withModel,
  withScopedModel,
} = require('./support');

jest.setTimeout(600_000);
const MINILM = 'sentence-transformers/all-MiniLM-L6-v2';

test.each([MINILM, 'intfloat/e5-small-v2'])("%s gives PyTorch's embeddings", (id) =>
  withScopedModel(Bert.load(id), (bert) => {
    const rowsOf = (count) => ({ rtol: 0, atol: 1e-5, shape: [count, bert.hiddenSize] });
    expectClose(bert.embed(references.texts), references[id], rowsOf(references.texts.length));
    expectClose(bert.embed(references.texts.slice(0, 4)), references[id].slice(0, 4 * bert.hiddenSize), rowsOf(4));
  }),
);

test.each([
  ['q8_0', 'float32 weights', references[MINILM]],
  ['q4_0', 'weights rounded to q4_0', references.q4_0],
])('MiniLM in %s keeps a cosine of 0.999 to PyTorch with %s', (weights, _, expected) =>
  withScopedModel(Bert.load(MINILM, { weights }), (bert) => {
    expect(leastCosine(bert.embed(references.texts), expected)).toBeGreaterThan(0.999);
  }),
);

test.each(['distilbert/distilgpt2', 'HuggingFaceTB/SmolLM2-135M-Instruct'])(
  "%s gives PyTorch's logits and text",
  (id) =>
    withModel(CausalLM.load(id), async (lm) => {
      const expected = references[id];
      const greedy = (prompt) => textOf(lm.generate(prompt, { maxTokens: 24, temperature: 0 }));
      expect(lm.tokenizer.encode(expected.prompt)).toEqual(expected.ids);
      expectLogits(logitsOf(lm, expected), expected.logits);
      expect(await greedy(expected.prompt)).toBe(expected.text);
      expect(expected.chat && (await greedy(expected.chat))).toBe(expected.answer);
    }),
);

test.each(Object.entries(tokens.ids))("%s gives Python's ids for odd texts", (id, ids) =>
  withModel((id === MINILM ? Bert : CausalLM).load(id), ({ tokenizer }) => {
    expect(tokens.texts.map((text) => tokenizer.encode(text))).toEqual(ids);
  }),
);

test.each(['timm/resnet18.a1_in1k', 'microsoft/resnet-50'])("%s gives PyTorch's logits and pixels", (id) =>
  withScopedModel(ResNet.load(id), (net) => expectImageModel(net, references[id])),
);
