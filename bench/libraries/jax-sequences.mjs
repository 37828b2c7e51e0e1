// The transformer and the LSTM in jax-js, which has no layers. `model(jax, workload, form)` gives the function from
// parameters and inputs to logits, and that function borrows the parameters.

function linearOf({ numpy: np }, { isTransposed }) {
  return (x, weight, bias) => np.matmul(x, isTransposed ? weight.ref : weight.ref.transpose()).add(bias.ref);
}

const ATTENTION = {
  dotProductAttention: ({ nn }, q, k, v) => nn.dotProductAttention(q, k, v, { isCausal: true }),
  'matmul, softmax, matmul'({ nn, numpy: np }, q, k, v) {
    const [, tokens, , depth] = q.shape;
    const headsFirst = (x) => x.transpose([0, 2, 1, 3]);
    const scores = np.matmul(headsFirst(q.mul(depth ** -0.5)), k.transpose([0, 2, 3, 1]));
    const isVisible = np.greaterEqual(np.arange(tokens).reshape([-1, 1]), np.arange(tokens));
    return headsFirst(np.matmul(nn.softmax(np.where(isVisible, scores, -1e9)), headsFirst(v)));
  },
};

const transformer =
  (jax, { layers, heads }, form) =>
  (parameters, input) => {
    const { nn, numpy: np } = jax;
    const [batch, tokens, width] = input.shape;
    const pair = (prefix) => [parameters[`${prefix}weight`], parameters[`${prefix}bias`]];
    const linear = (x, prefix) => linearOf(jax, form)(x, ...pair(prefix));
    const norm = (x, prefix) => {
      const [weight, bias] = pair(prefix);
      return nn.standardize(x, -1, { epsilon: 1e-5 }).mul(weight.ref).add(bias.ref);
    };
    let x = input.reshape([-1, width]);
    for (let layer = 0; layer < layers; layer++) {
      const at = `layers.${layer}.`;
      const projected = np.split(linear(x.ref, `${at}self_attn.in_proj_`), 3, 1);
      const mixed = ATTENTION[form.attention](
        jax,
        ...projected.map((part) => part.reshape([batch, tokens, heads, -1])),
      );
      x = norm(x.add(linear(mixed.reshape([-1, width]), `${at}self_attn.out_proj.`)), `${at}norm1.`);
      const hidden = nn.relu(linear(x.ref, `${at}linear1.`));
      x = norm(x.add(linear(hidden, `${at}linear2.`)), `${at}norm2.`);
    }
    return linear(x, 'head.');
  };

/** One product serves the inputs of all steps. */
const lstm =
  (jax, { hidden }, form) =>
  (parameters, input) => {
    const { nn, numpy: np } = jax;
    const linear = linearOf(jax, form);
    const [steps, batch, width] = input.shape;
    const pair = (side) => [parameters[`lstm.weight_${side}_l0`], parameters[`lstm.bias_${side}_l0`]];
    let [h, c] = [np.zeros([batch, hidden]), np.zeros([batch, hidden])];
    const outputs = np.split(linear(input.reshape([-1, width]), ...pair('ih')), steps, 0).map((fromInput) => {
      const [i, f, g, o] = np.split(fromInput.add(linear(h, ...pair('hh'))), 4, 1);
      c = c.mul(nn.sigmoid(f)).add(nn.sigmoid(i).mul(np.tanh(g)));
      h = nn.sigmoid(o).mul(np.tanh(c.ref));
      return h.ref;
    });
    jax.tree.dispose([h, c]);
    return linear(np.concatenate(outputs, 0), parameters['head.weight'], parameters['head.bias']);
  };

const LAYOUTS = [
  { name: 'x @ w', isTransposed: true },
  { name: 'x @ wᵀ', isTransposed: false },
];
const withAttention = (attention) =>
  LAYOUTS.map((layout) => ({ ...layout, name: `${layout.name}, ${attention}`, attention }));

export const SEQUENCE_MODELS = {
  transformer: { model: transformer, forms: Object.keys(ATTENTION).flatMap(withAttention) },
  lstm: { model: lstm, forms: LAYOUTS },
};
