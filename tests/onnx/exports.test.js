// Whole networks, as PyTorch's two exporters write them (tests/fixtures/onnx/exports.py).
const { scope } = require('fourlane');
const { OnnxModel } = require('fourlane/onnx');
const { expectClose } = require('../support');
const { feedsOf, tensorOf } = require('./support/cases');

test.each(require('../fixtures/onnx/exports.json'))(
  "the $name gives onnxruntime's answers as its inputs change size",
  async ({ model: bytes, runs }) => {
    const model = await OnnxModel.load(Buffer.from(bytes, 'base64'));
    try {
      for (const { inputs, outputs } of [...runs, runs[0]]) {
        scope(() => {
          const results = model.run(feedsOf(inputs));
          expect(Object.keys(results)).toEqual(Object.keys(outputs));
          for (const [name, expected] of Object.entries(outputs)) {
            expectClose(results[name], tensorOf(expected), { rtol: 1e-4, atol: 1e-5 });
          }
        });
      }
    } finally {
      model.delete();
    }
  },
);
