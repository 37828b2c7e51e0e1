// Replays the cases that tests/fixtures/onnx/cases.py stores.
const { scope, Tensor } = require('fourlane');
const { OnnxModel } = require('fourlane/onnx');
const { expectClose } = require('../../support');

const tensorOf = ({ dtype, shape, bytes }) => Tensor.fromByteArray(Buffer.from(bytes, 'base64'), { dtype, shape });
const feedsOf = (inputs) => Object.fromEntries(Object.entries(inputs).map(([name, each]) => [name, tensorOf(each)]));

/** Holds a case's outputs against onnxruntime's, and gives the ops that ran. */
async function expectCase({ model: bytes, inputs, outputs, rtol = 1e-4, atol = 1e-5 }, options) {
  const model = await OnnxModel.load(Buffer.from(bytes, 'base64'), options);
  try {
    return scope(() => {
      const results = model.run(feedsOf(inputs));
      for (const [name, expected] of Object.entries(outputs)) {
        expect([name, results[name].dtype]).toEqual([name, expected.dtype]);
        expectClose(results[name], tensorOf(expected), { rtol, atol });
      }
      return model.profile(feedsOf(inputs)).map(({ op }) => op);
    });
  } finally {
    model.delete();
  }
}

/** A test for each case of a file in tests/fixtures/onnx. */
function testCases(file) {
  test.each(require(`../../fixtures/onnx/${file}`))("$name gives onnxruntime's answer", async (entry) => {
    await expectCase(entry);
  });
}

module.exports = { expectCase, feedsOf, tensorOf, testCases };
