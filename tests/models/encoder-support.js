const { readFileSync } = require('node:fs');
const { scope } = require('fourlane');
const { encode } = require('fourlane/io');
const { tokenLabels } = require('../fixtures/models/encoders.json');
const { withLoaded } = require('../io/support');
const { fixture, modelEditor } = require('./support');

/**
 * Gives a function that makes the folder of a tiny encoder with one head, as generate_encoders.py describes. `config`
 * and `files` edit it, and `change` maps each tensor's entry to those that take its place. Call it outside any test.
 */
function encoderEditor() {
  const edit = modelEditor();
  return async (family, head, { config, files, change = (entry) => [entry] } = {}) => {
    const name = `encoders/${family}`;
    const [architecture] = JSON.parse(readFileSync(fixture(`${name}/config.json`))).architectures;
    const isTokens = head === 'token-classification';
    const own = ([key, tensor]) =>
      key.startsWith(isTokens ? 'classifier.' : 'tokens.') ? [] : [[key.replace(/^tokens\./, ''), tensor]];
    const weights = await withLoaded(fixture(`${name}/model.safetensors`), {}, ({ tensors }) => {
      let encoding;
      // `encode` reads the tensors at the call.
      scope(() => void (encoding = encode(new Map(Object.entries(tensors).flatMap(own).flatMap(change)))));
      return encoding;
    });
    const ofTokens = { architectures: [architecture.replace('Sequence', 'Token')], id2label: { ...tokenLabels } };
    return edit(name, {
      'model.safetensors': weights,
      'config.json': { ...(isTokens && ofTokens), ...config },
      ...files,
    });
  };
}

/** Expects the same results, in any nesting, with each score within 5e-5. */
function expectResults(actual, expected) {
  const loosen = (key, value) => (key === 'score' ? expect.closeTo(value, 4) : value);
  expect(actual).toEqual(JSON.parse(JSON.stringify(expected), loosen));
}

module.exports = { encoderEditor, expectResults };
