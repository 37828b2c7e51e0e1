// Training steps in TensorFlow.js. Its wasm backend sends only untransposed products of two matrices to XNNPACK, which
// its own gradients and batched products are not. So each step is also tried with every product put in that form.
import { transposed } from '../page/inputs.mjs';
import { ADAM, causalMask, layersOf, lossDrops, mapValues, oneHot, parametersOf } from '../page/training.mjs';

let tf;

const plainProduct = (left, right) =>
  tf.customGrad((a, b, save) => {
    save([a, b]);
    const gradFunc = (dy, saved) => [tf.matMul(dy, tf.transpose(saved[1])), tf.matMul(tf.transpose(saved[0]), dy)];
    return { value: tf.matMul(a, b), gradFunc };
  })(left, right);

const FORMS = [
  {
    name: 'built-in gradients',
    linear: (a, b, bias, activation = 'linear') => tf.fused.matMul({ a, b, bias, activation }),
    firstLinear: (...operands) => FORMS[0].linear(...operands),
    batchedProduct: (a, b) => tf.matMul(a, b),
  },
  {
    name: 'plain products',
    linear: (a, b, bias, activation) => finish(plainProduct(a, b), bias, activation),
    // The network's input needs no gradient.
    firstLinear(x, weight, bias, activation) {
      const gradFunc = (dy) => tf.matMul(tf.transpose(x), dy);
      return finish(tf.customGrad((b) => ({ value: tf.matMul(x, b), gradFunc }))(weight), bias, activation);
    },
    batchedProduct(a, b) {
      const rights = tf.unstack(b);
      return tf.stack(tf.unstack(a).map((left, at) => plainProduct(left, rights[at])));
    },
  },
];

const finish = (product, bias, activation) => (activation ? tf.relu(tf.add(product, bias)) : tf.add(product, bias));

function mlp(parameters, { x }, workload, { linear, firstLinear }) {
  const layer = (input, { weight, bias }, at) =>
    (at === 0 ? firstLinear : linear)(input, weight, bias, at < workload.layers - 1 ? 'relu' : undefined);
  return layersOf(parameters, workload).reduce(layer, x);
}

export function layerNorm(x, weight, bias) {
  const centred = tf.sub(x, tf.mean(x, -1, true));
  const variance = tf.mean(tf.mul(centred, centred), -1, true);
  return tf.add(tf.mul(tf.mul(centred, tf.rsqrt(tf.add(variance, 1e-5))), weight), bias);
}

function transformer(parameters, { x: input, mask }, { layers, heads }, { linear, firstLinear, batchedProduct }) {
  const [batch, tokens, width] = input.shape;
  const depth = width / heads;
  const pair = (prefix) => [parameters[`${prefix}weight`], parameters[`${prefix}bias`]];
  const byHead = (part, order) => tf.transpose(tf.reshape(part, [batch, tokens, heads, depth]), order);
  const rowsByHead = (part) => tf.reshape(byHead(part, [0, 2, 1, 3]), [-1, tokens, depth]);
  let x = tf.reshape(input, [-1, width]);
  for (let layer = 0; layer < layers; layer++) {
    const at = `layers.${layer}.`;
    const [q, k, v] = tf.split((layer === 0 ? firstLinear : linear)(x, ...pair(`${at}self_attn.in_proj_`)), 3, 1);
    const keys = tf.reshape(byHead(k, [0, 2, 3, 1]), [-1, depth, tokens]);
    const weights = tf.softmax(tf.add(batchedProduct(rowsByHead(tf.mul(q, depth ** -0.5)), keys), mask));
    const mixed = tf.reshape(batchedProduct(weights, rowsByHead(v)), [batch, heads, tokens, depth]);
    const joined = tf.reshape(tf.transpose(mixed, [0, 2, 1, 3]), [-1, width]);
    x = layerNorm(tf.add(x, linear(joined, ...pair(`${at}self_attn.out_proj.`))), ...pair(`${at}norm1.`));
    const hidden = linear(x, ...pair(`${at}linear1.`), 'relu');
    x = layerNorm(tf.add(x, linear(hidden, ...pair(`${at}linear2.`))), ...pair(`${at}norm2.`));
  }
  return linear(x, ...pair('head.'));
}

/** One product serves the inputs of all steps. */
function lstm(parameters, { x }, { hidden }, { linear, firstLinear }) {
  const [steps, batch, width] = x.shape;
  const pair = (side) => [parameters[`lstm.weight_${side}_l0`], parameters[`lstm.bias_${side}_l0`]];
  let [h, c] = [tf.zeros([batch, hidden]), tf.zeros([batch, hidden])];
  const outputs = tf.split(firstLinear(tf.reshape(x, [-1, width]), ...pair('ih')), steps, 0).map((fromInput) => {
    const [i, f, g, o] = tf.split(tf.add(fromInput, linear(h, ...pair('hh'))), 4, 1);
    c = tf.add(tf.mul(c, tf.sigmoid(f)), tf.mul(tf.sigmoid(i), tf.tanh(g)));
    h = tf.mul(tf.sigmoid(o), tf.tanh(c));
    return h;
  });
  return linear(tf.concat(outputs, 0), parameters['head.weight'], parameters['head.bias']);
}

/** The training ops, given the library and `upload(input, defer)`. */
export function trainingOps(library, upload) {
  tf = library;
  const trainingOp = (model) => (inputs, workload, defer) => {
    // The wasm backend has no gradient for a convolution's filter.
    if (inputs.x.shape.length === 4) return [];
    const { rate, classes } = workload;
    const given = { x: inputs.x, labels: oneHot(inputs.labels, classes) };
    if (model === transformer) given.mask = causalMask(inputs.x.shape[1]);
    const batch = mapValues(given, (input) => upload(input, defer));
    const variable = (input) => tf.variable(upload(input.shape.length === 2 ? transposed(input) : input, defer));
    defer(() => tf.disposeVariables());
    return FORMS.map((form) => {
      const parameters = mapValues(parametersOf(inputs), variable);
      const optimizer =
        workload.optimizer === 'adam' ? tf.train.adam(rate, ADAM.beta1, ADAM.beta2, ADAM.epsilon) : tf.train.sgd(rate);
      defer(() => optimizer.dispose());
      const loss = () => tf.losses.softmaxCrossEntropy(batch.labels, model(parameters, batch, workload, form));
      const step = () => tf.tidy(() => optimizer.minimize(loss, true, Object.values(parameters)).dataSync()[0]);
      return { name: form.name, run: step, read: () => lossDrops(step) };
    });
  };
  return mapValues({ training: mlp, transformer, lstm }, trainingOp);
}
