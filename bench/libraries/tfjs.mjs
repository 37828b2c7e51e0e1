// TensorFlow.js on its wasm backend. Weights are held untransposed and images channels-last, which is what sends
// products and convolutions to XNNPACK, with packed weights cached between calls.
import { permuted, transposed } from '../page/inputs.mjs';
import { loadScript, packageUrl } from '../page/script.mjs';
import { layerNorm, trainingOps } from './tfjs-training.mjs';

await loadScript('@tensorflow/tfjs/dist/tf.es2017.min.js');
await loadScript('@tensorflow/tfjs-backend-wasm/dist/tf-backend-wasm.es2017.min.js');
const { tf } = globalThis;

export async function start({ threads }) {
  tf.enableProdMode();
  tf.wasm.setWasmPaths(packageUrl('@tensorflow/tfjs-backend-wasm/dist/'));
  // It uses at most half of the cores that the browser reports.
  Object.defineProperty(navigator, 'hardwareConcurrency', { value: 2 * threads });
  if (threads === 1) tf.env().set('WASM_HAS_MULTITHREAD_SUPPORT', false);
  else tf.wasm.setThreadsCount(threads);
  if (!(await tf.setBackend('wasm'))) throw new Error('the wasm backend did not start');
  if (tf.wasm.getThreadsCount() !== threads) throw new Error(`got ${tf.wasm.getThreadsCount()} threads`);
}

function upload({ data, shape }, defer) {
  const tensor = tf.tensor(data, shape);
  defer(() => tensor.dispose());
  return tensor;
}

/** `layOut` rearranges the inputs beforehand, and `arrange` puts the result back; neither is timed. */
function tensorOp(compute, { layOut = () => ({}), arrange = (result) => result } = {}) {
  return (inputs, workload, defer) => {
    const entries = Object.entries({ ...inputs, ...layOut(inputs) });
    const tensors = Object.fromEntries(entries.map(([name, input]) => [name, upload(input, defer)]));
    const result = () => compute(tensors, workload);
    return { run: () => tf.tidy(() => void result()), read: () => tf.tidy(() => arrange(result()).dataSync()) };
  };
}

const gelu = (x) => tf.mul(tf.mul(x, 0.5), tf.add(tf.erf(tf.mul(x, Math.SQRT1_2)), 1));

export const ops = {
  matmul: tensorOp(({ a, b }) => tf.matMul(a, b)),
  linear: tensorOp(
    ({ x, weight, bias }, { activation }) => {
      const product = tf.fused.matMul({ a: x, b: weight, bias });
      return activation ? gelu(product) : product;
    },
    { layOut: ({ weight }) => ({ weight: transposed(weight) }) },
  ),
  attention: tensorOp(({ q, k, v }) => tf.matMul(tf.softmax(tf.matMul(tf.mul(q, q.shape[3] ** -0.5), k)), v), {
    layOut: ({ k }) => ({ k: permuted(k, [0, 1, 3, 2]) }),
  }),
  conv: tensorOp(({ x, weight, bias }) => tf.fused.conv2d({ x, filter: weight, bias, strides: 1, pad: 'same' }), {
    layOut: ({ x, weight }) => ({ x: permuted(x, [0, 2, 3, 1]), weight: permuted(weight, [2, 3, 1, 0]) }),
    arrange: (image) => tf.transpose(image, [0, 3, 1, 2]),
  }),
  softmax: tensorOp(({ x }) => tf.softmax(x)),
  layerNorm: tensorOp(({ x, weight, bias }) => layerNorm(x, weight, bias)),
  gelu: tensorOp(({ x }) => gelu(x)),
  tanh: tensorOp(({ x }) => tf.tanh(x)),
  add: tensorOp(({ x, y }) => tf.add(x, y)),
  sum: tensorOp(({ x }, { axis }) => tf.sum(x, axis)),
  transpose: tensorOp(({ x }) => tf.transpose(x)),
  chain: tensorOp(({ x, y }) => tf.sub(tf.mul(tf.relu(tf.add(tf.mul(x, y), x)), y), x)),
  tinyAdd: (inputs, _, defer) => {
    const [x, y] = [inputs.x, inputs.y].map((input) => upload(input, defer));
    return { run: () => tf.add(x, y).dispose(), read: () => tf.tidy(() => tf.add(x, y).dataSync()) };
  },
  ...trainingOps(tf, upload),
};
