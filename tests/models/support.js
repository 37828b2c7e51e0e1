const { cpSync, existsSync, readFileSync, rmSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { scope, Tensor } = require('fourlane');
const { scratchFolder } = require('../io/support');
const { expectClose } = require('../support');

const fixture = (name) => join(__dirname, '../fixtures/models', name);

/**
 * Gives a function that copies a tiny model and edits its files: an object is merged into a JSON file, null removes a
 * file, and anything else becomes its content. Call it outside any test.
 */
function modelEditor() {
  const newFolder = scratchFolder();
  return (name, edits) => {
    const folder = newFolder();
    cpSync(fixture(name), folder, { recursive: true });
    for (const [file, edit] of Object.entries(edits)) {
      const path = join(folder, file);
      if (edit === null) rmSync(path);
      else if (edit.constructor !== Object) writeFileSync(path, edit);
      else writeFileSync(path, JSON.stringify({ ...(existsSync(path) && JSON.parse(readFileSync(path))), ...edit }));
    }
    return folder;
  };
}

/** Runs `use` on a model that is being loaded, and deletes the model afterwards. */
async function withModel(loading, use) {
  const model = await loading;
  try {
    return await use(model);
  } finally {
    model.delete();
  }
}

/** As `withModel`, with `use` in a scope. */
const withScopedModel = (loading, use) => withModel(loading, (model) => scope(() => void use(model)));

async function piecesOf(generator) {
  const pieces = [];
  for await (const piece of generator) pieces.push(piece);
  return pieces;
}

const textOf = async (generator) => (await piecesOf(generator)).join('');

/** Makes the model say these tokens, whatever its weights. */
function dictate(lm, ids) {
  const script = [...ids];
  const forward = lm.forward.bind(lm);
  lm.forward = (...args) =>
    forward(...args)
      .fill(0)
      .set(['...', script.shift()], 1);
}

/** Expects each value within `share` of the largest expected one. */
function expectLogits(actual, expected, share = 1e-4) {
  expectClose(actual, expected, { rtol: 0, atol: share * Math.max(...expected.map(Math.abs)) });
}

/** Every `stride`-th logit at each position of a reference's prompt. */
const logitsOf = (lm, { ids, stride }) => scope(() => lm.forward([ids]).index('...', `::${stride}`).toTypedArray());

/** The least cosine between a row of `embeddings` and the same row of `expected`, which has unit length. */
const leastCosine = (embeddings, expected) =>
  scope(() =>
    embeddings
      .mul(Tensor.from(expected, { shape: embeddings.shape }))
      .sum(1)
      .min()
      .item(),
  );

/** The picture of pattern_image() in references.py. */
function patternImage(width, height) {
  const data = new Uint8ClampedArray(width * height * 4).map((_, at) => {
    const [channel, x, y] = [at % 4, (at >> 2) % width, Math.floor((at >> 2) / width)];
    return (x * (channel + 1) + y * (3 - channel) + ((x * y) >> 6)) % 256;
  });
  return { data, width, height };
}

/** The tensor of pattern_pixels() in references.py. */
function patternPixels(shape) {
  const values = new Float32Array(shape.reduce((a, b) => a * b)).map((_, at) => (((at * 37) % 101) - 50) / 25);
  return Tensor.from(values, { shape });
}

function expectImageModel(net, { shape, logits, stride, images }) {
  expectLogits(net.forward(patternPixels(shape)).flatten(), logits);
  for (const { width, height, pixels } of images) {
    // Pillow resizes in fixed point, so a value may land on the neighbouring one of 256 levels.
    expectClose(net.preprocess(patternImage(width, height)).flatten().index(`::${stride}`), pixels, { atol: 0.02 });
  }
}

/** Expects the labels of transformers' pipeline, in its order and with its scores. */
function expectLabels(actual, expected) {
  expect(actual).toEqual(expected.map(({ label, score }) => ({ label, score: expect.closeTo(score, 4) })));
}

module.exports = {
  dictate,
  expectLabels,
  expectLogits,
  expectImageModel,
  fixture,
  leastCosine,
  logitsOf,
  modelEditor,
  patternImage,
  patternPixels,
  piecesOf,
  textOf,
  withModel,
  withScopedModel,
};
