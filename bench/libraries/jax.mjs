// jax-js on its wasm device, under `jit` wherever that works. It is lazy, so each run waits for its result.
import { permuted, transposed, widened } from '../page/inputs.mjs';
import { comparable, interleaved } from '../page/numerics.mjs';
import { ADAM, layersOf, lossDrops, mapValues, oneHot, parametersOf } from '../page/training.mjs';
import { SEQUENCE_MODELS } from './jax-sequences.mjs';

let jax, np, nn, lax, tree;

export async function start({ threads }) {
  // It has no setting for threads. On import it takes a worker per core if there is shared memory, and else none.
  if (threads === 1) delete globalThis.SharedArrayBuffer;
  else Object.defineProperty(navigator, 'hardwareConcurrency', { value: threads });
  jax = await import('../node_modules/@jax-js/jax/dist/index.js');
  ({ numpy: np, nn, lax, tree } = jax);
  await jax.init('wasm');
  jax.defaultDevice('wasm');
}

const upload = ({ data, shape }) => np.array(data, { shape });

function jitForm({ name, inputs, compute, arrange = (result) => result }, defer) {
  const arrays = inputs.map(upload);
  const compiled = jax.jit(compute);
  defer(() => tree.dispose(arrays));
  const result = () => compiled(...arrays.map((array) => array.ref));
  return {
    name,
    run: async () => (await result().blockUntilReady()).dispose(),
    read: () => arrange(result()).data(),
  };
}

/** `describe(inputs, workload)` lists forms as `{ inputs, compute, name?, arrange? }`. */
const formsOp = (describe) => (inputs, workload, defer) =>
  [describe(inputs, workload)].flat().map((form) => jitForm(form, defer));
const jitOp = (compute) => formsOp((inputs) => ({ inputs: Object.values(inputs), compute }));

const gelu = (x) => nn.gelu(x, { approximate: false });

/** Its code generator tiles the two layouts of a right operand differently, so both are tried. */
function productForms(x, rightByRows, rest = [], finish = (product) => product) {
  const byColumns = transposed(rightByRows);
  return [
    { name: 'x @ w', inputs: [x, rightByRows, ...rest], compute: (a, b, ...more) => finish(np.matmul(a, b), ...more) },
    {
      name: 'x @ wᵀ',
      inputs: [x, byColumns, ...rest],
      compute: (a, b, ...more) => finish(np.matmul(a, b.transpose()), ...more),
    },
  ];
}

function attentionForms({ q, k, v }) {
  const order = [0, 2, 1, 3];
  const scale = q.shape[3] ** -0.5;
  return [
    {
      name: 'dotProductAttention',
      inputs: [q, k, v].map((input) => permuted(input, order)),
      compute: (query, key, value) => nn.dotProductAttention(query, key, value),
      arrange: (result) => result.transpose(order),
    },
    {
      name: 'matmul, softmax, matmul',
      inputs: [q, permuted(k, [0, 1, 3, 2]), v],
      compute: (query, key, value) => np.matmul(nn.softmax(np.matmul(query, key).mul(scale)), value),
    },
  ];
}

const conv = (x, weight, bias) => lax.conv(x, weight, [1, 1], 'SAME').add(bias.reshape([-1, 1, 1]));

function forward(x, layers) {
  return layers.reduce((input, { weight, bias }, at) => {
    if (weight.ndim === 4) return lax.reduceWindow(nn.relu(conv(input, weight, bias)), np.max, [2, 2], [2, 2]);
    const output = np.matmul(input.reshape([input.shape[0], -1]), weight).add(bias);
    return at < layers.length - 1 ? nn.relu(output) : output;
  }, x);
}

function sgd({ layers }, gradients, rate) {
  return { layers: tree.map((value, gradient) => value.sub(gradient.mul(rate)), layers, gradients) };
}

function adam({ layers, means, squares, decays }, gradients, rate) {
  const { beta1, beta2, epsilon } = ADAM;
  const average = (beta, old, fresh) => old.mul(beta).add(fresh.mul(1 - beta));
  const next = {
    means: tree.map((mean, gradient) => average(beta1, mean, gradient.ref), means, gradients),
    squares: tree.map((square, gradient) => average(beta2, square, np.square(gradient)), squares, gradients),
    decays: [decays[0].mul(beta1), decays[1].mul(beta2)],
  };
  const unbiased = (moment, which) => moment.ref.div(np.subtract(1, next.decays[which].ref));
  const update = (value, mean, square) =>
    value.sub(
      unbiased(mean, 0)
        .mul(rate)
        .div(np.sqrt(unbiased(square, 1)).add(epsilon)),
    );
  return { ...next, layers: tree.map(update, layers, next.means, next.squares) };
}

/** `logitsOf(layers, x)` consumes its arguments. */
function trainingForm(layers, logitsOf, inputs, workload, defer) {
  const batch = [inputs.x, oneHot(inputs.labels, workload.classes)].map(upload);
  const zeros = () => tree.map((value) => np.zeros(value.shape), layers);
  const isAdam = workload.optimizer === 'adam';
  let state = isAdam ? { layers, means: zeros(), squares: zeros(), decays: [np.array(1), np.array(1)] } : { layers };
  defer(() => tree.dispose([state, batch]));
  const lossOf = (values, x, labels) => nn.logSoftmax(logitsOf(values, x)).mul(labels).sum(1).mean().neg();
  const compiled = jax.jit((before, x, labels) => {
    const [loss, gradients] = jax.valueAndGrad(lossOf)(tree.ref(before.layers), x, labels);
    return [loss, (isAdam ? adam : sgd)(before, gradients, workload.rate)];
  });
  const step = async () => {
    const [loss, after] = await jax.blockUntilReady(compiled(state, ...tree.ref(batch)));
    state = after;
    return (await loss.data())[0];
  };
  return { run: step, read: () => lossDrops(step) };
}

function training(inputs, workload, defer) {
  const layers = layersOf(inputs, workload).map(({ weight, bias }) => ({
    weight: upload(weight.shape.length === 2 ? transposed(weight) : weight),
    bias: upload(bias),
  }));
  return trainingForm(layers, (parameters, x) => forward(x, parameters), inputs, workload, defer);
}

const sequenceOp =
  ({ model, forms }) =>
  (inputs, workload, defer) =>
    forms.map((form) => {
      const layOut = (input) => upload(form.isTransposed && input.shape.length === 2 ? transposed(input) : input);
      const logitsOf = (parameters, x) => {
        const logits = model(jax, workload, form)(parameters, x);
        tree.dispose(parameters);
        return logits;
      };
      return {
        name: form.name,
        ...trainingForm(mapValues(parametersOf(inputs), layOut), logitsOf, inputs, workload, defer),
      };
    });

/** `compute` lists the result's parts, and `join` makes one list of their values. */
const partsOp =
  (compute, { join = comparable, isEager = false } = {}) =>
  (inputs, _, defer) => {
    const arrays = Object.values(inputs).map(upload);
    const compiled = isEager ? compute : jax.jit(compute);
    defer(() => tree.dispose(arrays));
    const parts = () => compiled(...tree.ref(arrays));
    return {
      run: async () => tree.dispose(await jax.blockUntilReady(parts())),
      read: async () => join(await Promise.all(parts().map((part) => part.data()))),
    };
  };

function rfft(x) {
  const { real, imag } = np.fft.rfft(x);
  return [real, imag];
}

export const ops = {
  matmul: formsOp(({ a, b }) => productForms(a, b)),
  matmulFloat64: formsOp(({ a, b }) => productForms(a, b)),
  matmulInteger: formsOp(({ a, b }, { aZeroPoint, bZeroPoint }) =>
    productForms(widened(a, aZeroPoint), widened(b, bZeroPoint)),
  ),
  linear: formsOp(({ x, weight, bias }, { activation }) =>
    activation
      ? productForms(x, transposed(weight), [bias], (product, offset) => gelu(product.add(offset)))
      : productForms(x, transposed(weight)),
  ),
  attention: formsOp(attentionForms),
  conv: jitOp(conv),
  softmax: jitOp((x) => nn.softmax(x)),
  layerNorm: jitOp((x, weight, bias) => nn.standardize(x, -1, { epsilon: 1e-5 }).mul(weight).add(bias)),
  gelu: jitOp(gelu),
  tanh: jitOp((x) => np.tanh(x)),
  add: jitOp((x, y) => x.add(y)),
  sum: formsOp(({ x }, { axis }) => ({ inputs: [x], compute: (values) => values.sum(axis) })),
  transpose: jitOp((x) => x.transpose()),
  chain: jitOp((x, y) => nn.relu(x.ref.mul(y.ref).add(x.ref)).mul(y).sub(x)),
  tinyAdd: jitOp((x, y) => x.add(y)),
  training,
  ...mapValues(SEQUENCE_MODELS, sequenceOp),
  // It has no QR, and `jit` refuses its `solve` ("input is not imm").
  solve: partsOp((a, b) => [np.linalg.solve(a, b)], { isEager: true }),
  inv: partsOp((a) => [np.linalg.inv(a)], { isEager: true }),
  cholesky: partsOp((a) => [np.linalg.cholesky(a, { symmetrizeInput: false })]),
  eigh: partsOp((a) => np.linalg.eigh(a, { symmetrizeInput: false })),
  svd: partsOp((a) => np.linalg.svd(a)),
  rfft: partsOp(rfft, { join: (parts) => interleaved(...parts) }),
};
