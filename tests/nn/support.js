const { Tensor } = require('fourlane');

/** A tensor from its form in the fixtures. */
const decode = ({ data, shape, dtype }) => Tensor.from(data, { shape, dtype });

const mapValues = (record, convert) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, convert(value)]));

/** The values of a state dict, as plain arrays. */
const snapshot = (owner) => mapValues(owner.stateDict(), (tensor) => tensor.toArray());

/** What `body` tells `console.warn`. */
function warningsOf(body) {
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
  try {
    body();
    return warn.mock.calls.map(([message]) => message);
  } finally {
    warn.mockRestore();
  }
}

module.exports = { decode, mapValues, snapshot, warningsOf };
