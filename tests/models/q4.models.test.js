const { published } = require('../fixtures/models/q4.json');
const { predict, score } = require('./perplexity');

jest.setTimeout(600_000);

test("distilgpt2 in 'q4' is no larger than llama.cpp's Q4_K_M, and predicts better", async () => {
  const { id, ids } = published;
  const { bytes, perplexity, divergence } = score(await predict(id, 'q4', ids), await predict(id, 'float32', ids));
  expect(bytes).toBeLessThanOrEqual(published.bytes);
  expect(perplexity).toBeLessThan(published.perplexity);
  expect(divergence).toBeLessThan(published.divergence / 2);
});
