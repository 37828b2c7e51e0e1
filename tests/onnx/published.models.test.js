const { F, memory, scope } = require('fourlane');
const { OnnxModel } = require('fourlane/onnx');
const [float, quantized] = require('../fixtures/onnx/published.json');
const { expectClose } = require('../support');
const { feedsOf, tensorOf } = require('./support/cases');

jest.setTimeout(600_000);

async function withMiniLM({ source, inputs, hidden }, options, check) {
  const model = await OnnxModel.load(source, options);
  try {
    scope(() => {
      const ops = model.profile(feedsOf(inputs)).map(({ op }) => op);
      check(model.run(feedsOf(inputs)).last_hidden_state, tensorOf(hidden), ops);
    });
  } finally {
    model.delete();
  }
}

const leastCosine = (actual, expected) => F.cosineSimilarity(actual, expected, { dim: -1 }).amin().item();

test("MiniLM gives onnxruntime's answer, with all its layers fused", () =>
  withMiniLM(float, {}, (actual, expected, ops) => {
    expectClose(actual, expected, { rtol: 0, atol: 2e-5 });
    const counts = { Linear: 36, Attention: 6, LayerNorm: 13, MatMul: 0, Softmax: 0, Activation: 0, Add: 0 };
    for (const [op, count] of Object.entries(counts))
      expect([op, ops.filter((each) => each === op).length]).toEqual([op, count]);
  }));

test('MiniLM in q8_0 is smaller, and keeps a cosine of 0.999', () =>
  withMiniLM(float, { weights: 'q8_0' }, (actual, expected) => {
    expect(leastCosine(actual, expected)).toBeGreaterThan(0.999);
    expect(memory().bytes).toBeLessThan(30e6);
  }));

// A last bit can move an activation to the next of its 256 steps, so no two engines agree more closely.
test("the quantized MiniLM keeps a cosine of 0.995 to onnxruntime's answer", () =>
  withMiniLM(quantized, {}, (actual, expected) => expect(leastCosine(actual, expected)).toBeGreaterThan(0.995)));
