// Small models for the tests of loading.
const { scope, Tensor } = require('fourlane');
const { OnnxModel } = require('fourlane/onnx');
const { declare, message, model, node, tensor } = require('./build');

const floats = (...values) => Buffer.from(new Float32Array(values).buffer);

/** A tensor whose bytes lie where `place` says: { location, offset, length }. */
function external(name, shape, place) {
  const entries = Object.entries(place).map(([key, value]) => message({ 1: key, 2: String(value) }));
  return tensor(name, 'float32', shape, undefined, { 13: entries, 14: 1 });
}

/** y = x * w, by default for w = [2, 3]. */
const scaling = (w = tensor('w', 'float32', [2], floats(2, 3)), parts = {}) =>
  Buffer.from(
    model({
      nodes: [node('Mul', ['x', 'w'], ['y'])],
      inputs: [declare('x', 'float32', ['n', 2])],
      outputs: [declare('y', 'float32', ['n', 2])],
      constants: [w],
      ...parts,
    }),
  );

async function withModel(source, options, use) {
  const loaded = await OnnxModel.load(source, options);
  try {
    return scope(() => use(loaded));
  } finally {
    loaded.delete();
  }
}

/** The w of a `scaling` model. */
const weightsOf = (source, options) =>
  withModel(source, options, (loaded) => loaded.run({ x: Tensor.ones([1, 2]) }).y.toArray()[0]);

/** Matches an error by its class and its message. */
const failure = (name, pattern) => expect.objectContaining({ name, message: expect.stringMatching(pattern) });

module.exports = { external, failure, floats, scaling, weightsOf, withModel };
