// How well a language model predicts the start of a text, in windows that share nothing.
const { F, memory, scope } = require('fourlane');
const { CausalLM } = require('fourlane/models');

const [MOST_WINDOWS, TOKENS] = [4, 256];

/** The weights' bytes, and each window's log-probabilities for a text or its ids. */
async function predict(source, weights, text) {
  const before = memory().bytes;
  const lm = await CausalLM.load(source, { weights });
  try {
    const bytes = memory().bytes - before;
    const ids = Array.isArray(text) ? text : [...lm.tokenizer.encode(text.replace(/\s+/g, ' '))];
    const logs = Array.from({ length: Math.min(MOST_WINDOWS, (ids.length - 1) / TOKENS) }, (_, index) => {
      const window = ids.slice(index * TOKENS, (index + 1) * TOKENS);
      return scope(() => F.logSoftmax(lm.forward([window]), -1).toTypedArray());
    });
    return { bytes, ids, logs };
  } finally {
    lm.delete();
  }
}

/** `divergence` is the mean KL divergence from the reference's predictions, in nats. */
function score({ bytes, ids, logs }, reference) {
  const { exp } = Math;
  let [loss, divergence] = [0, 0];
  for (const [window, own] of logs.entries()) {
    const [exact, vocabulary] = [reference.logs[window], own.length / TOKENS];
    for (let token = 0; token < TOKENS; token++) loss -= own[token * vocabulary + ids[window * TOKENS + token + 1]];
    for (let at = 0; at < own.length; at++) divergence += exp(exact[at]) * (exact[at] - own[at]);
  }
  const tokens = logs.length * TOKENS;
  return { bytes, perplexity: exp(loss / tokens), divergence: divergence / tokens };
}

module.exports = { predict, score };
