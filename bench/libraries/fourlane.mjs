import { textCodes } from '../page/inputs.mjs';
import { layersOf, lossDrops } from '../page/training.mjs';

let core, F, Tensor, entries, folder;

/** `entries` maps the package's entry names to URLs; `models` is the folder or URL of the model files. */
export async function start({ threads, build, ...where }) {
  ({ entries, models: folder } = where);
  core = await import(entries.fourlane);
  ({ F, Tensor } = core);
  await core.ready({ threads, ...(build === 'simd128' && { relaxedSimd: false }) });
  const info = core.info();
  if (info.threads !== threads || info.simd !== build) {
    throw new Error(`asked for ${build} on ${threads} threads, but got ${JSON.stringify(info)}`);
  }
}

const owner = (defer) => (handle) => {
  defer(() => handle.delete());
  return handle;
};

function formOf(compute) {
  return { run: () => compute().delete(), read: () => core.scope(() => compute().toTypedArray()) };
}

/** `setUp(tensors, workload, own)` returns the function to time, or a promise of it. */
const tensorOp = (setUp) => async (inputs, workload, defer) =>
  formOf(await setUp(upload(inputs, owner(defer)), workload, owner(defer)));

function upload(inputs, own) {
  const entries = Object.entries(inputs).map(([name, { data, shape }]) => [name, own(Tensor.from(data, { shape }))]);
  return Object.fromEntries(entries);
}

const passOp = (compute) =>
  tensorOp(({ x, ...others }, workload, own) => {
    const view = workload.transposed ? own(x.transpose(0, 1)) : x;
    return () => compute(view, others, workload);
  });

const WEIGHT_FORMATS = {
  blocks: (weight, { blockShape }) => core.BlockSparseTensor.fromDense(weight, { blockShape }),
  csr: (weight) => core.CsrTensor.fromDense(weight),
  coo: (weight) => core.CooTensor.fromDense(weight),
  float16: (weight) => weight.to('float16'),
  bfloat16: (weight) => weight.to('bfloat16'),
};
const quantize = (weight, { format }) => core.QuantizedTensor.fromDense(weight, format);

async function loadModel(family, path, options) {
  const models = await import(entries['fourlane/models']);
  return models[family].load(`${folder}/${path}`, { cache: false, ...options });
}
const loadEncoder = ({ format }) => loadModel('Bert', 'minilm', { weights: format });
const loadLanguageModel = () => loadModel('CausalLM', 'smollm2-135m-q4_0.gguf');

async function generate(model, { prompt, newTokens }) {
  const times = [performance.now()];
  let text = '';
  for await (const piece of model.generate(prompt, { maxTokens: newTokens, temperature: 0 })) {
    times.push(performance.now());
    text += piece;
  }
  if (times.length !== newTokens + 1) throw new Error(`expected ${newTokens} tokens, but got "${text}"`);
  return { text, promptTime: times[1] - times[0], decodeTime: times.at(-1) - times[1] };
}

const generationOp = (perToken) => async (_, workload, defer) => {
  const model = owner(defer)(await loadLanguageModel());
  return {
    time: async () => perToken(await generate(model, workload), workload, model),
    read: async () => textCodes((await generate(model, workload)).text),
  };
};

function forward(x, layers) {
  return layers.reduce((input, { weight, bias }, at) => {
    const options = at < layers.length - 1 ? { activation: 'relu' } : {};
    if (weight.ndim === 2) return F.linear(input.flatten(1), weight, bias, options);
    return F.maxPool2d(F.conv2d(input, weight, bias, { padding: 1, ...options }), 2);
  }, x);
}

async function training(inputs, workload, defer) {
  const { optim } = await import(entries['fourlane/nn']);
  const tensors = upload(inputs, owner(defer));
  const layers = layersOf(tensors, workload);
  const parameters = layers.flatMap(Object.values);
  for (const parameter of parameters) parameter.requiresGrad = true;
  const Optimizer = workload.optimizer === 'adam' ? optim.Adam : optim.SGD;
  const optimizer = owner(defer)(new Optimizer(parameters, { lr: workload.rate }));
  const step = () =>
    core.scope(() => {
      optimizer.zeroGrad();
      const loss = F.crossEntropy(forward(tensors.x, layers), tensors.labels);
      loss.backward();
      optimizer.step();
      return loss.item();
    });
  return { run: step, read: () => lossDrops(step) };
}

export const ops = {
  matmul: tensorOp((tensors, { transposed }, own) => {
    const [a, b] = ['a', 'b'].map((name) =>
      transposed.includes(name) ? own(tensors[name].transpose(0, 1)) : tensors[name],
    );
    return () => F.matmul(a, b);
  }),
  matmulFloat64: tensorOp(
    ({ a, b }) =>
      () =>
        F.matmul(a, b),
  ),
  matmulInteger: tensorOp(
    ({ a, b }, { aZeroPoint, bZeroPoint }) =>
      () =>
        F.matmulInteger(a, b, { aZeroPoint, bZeroPoint }),
  ),
  linear: tensorOp(({ x, weight, bias }, workload, own) => {
    const { format, activation } = workload;
    const held = format ? own((WEIGHT_FORMATS[format] ?? quantize)(weight, workload)) : weight;
    return activation ? () => F.linear(x, held, bias, { activation }) : () => F.linear(x, held);
  }),
  attention: tensorOp(
    ({ q, k, v }) =>
      () =>
        F.scaledDotProductAttention(q, k, v),
  ),
  conv: passOp((x, { weight, bias }) => F.conv2d(x, weight, bias, { padding: 1 })),
  softmax: passOp((x) => F.softmax(x)),
  layerNorm: passOp((x, { weight, bias }) => F.layerNorm(x, weight.shape, { weight, bias })),
  gelu: passOp((x) => F.gelu(x)),
  tanh: passOp((x) => F.tanh(x)),
  add: passOp((x, { y }) => F.add(x, y)),
  sum: passOp((x, _, { axis }) => F.sum(x, axis)),
  transpose: passOp((x) => core.scope(() => x.transpose(0, 1).contiguous())),
  chain: (inputs, workload, defer) => {
    const chain = core.fuse((x, y) => F.sub(F.mul(F.relu(F.add(F.mul(x, y), x)), y), x));
    return passOp((x, { y }) => chain(x, y))(inputs, workload, defer);
  },
  tinyAdd: (inputs, _, defer) => {
    const { x, y } = upload(inputs, owner(defer));
    return { ...formOf(() => F.add(x, y)), run: () => F.add(x, y).delete() };
  },
  training,
  miniLm: tensorOp(async ({ ids }, workload, own) => {
    const model = own(await loadEncoder(workload));
    return () => model.forward(ids);
  }),
  resNet: tensorOp(async ({ pixels }, _, own) => {
    const model = own(await loadModel('ResNet', 'resnet18'));
    return () => model.forward(pixels);
  }),
  decode: generationOp(({ decodeTime }, { newTokens }) => decodeTime / (newTokens - 1)),
  prompt: generationOp(({ promptTime }, { prompt }, model) => promptTime / model.tokenizer.encode(prompt).length),
};

/** The heap's size after a model has worked, and the bytes that the model needs by right. */
export const heap = {
  async miniLm({ ids }, workload) {
    const model = await loadEncoder(workload);
    const weights = core.memory().bytes;
    core.scope(() => void model.forward(Tensor.from(ids.data, { shape: ids.shape })));
    return { weights, cache: 0, heap: core.memory().heapBytes };
  },
  async decode(_, workload) {
    const model = await loadLanguageModel();
    const weights = core.memory().bytes;
    await generate(model, workload);
    const { heapBytes } = core.memory();
    const tokens = model.tokenizer.encode(workload.prompt).length + workload.newTokens;
    const withCache = core.scope(() => model.newCache(tokens) && core.memory().bytes);
    return { weights, cache: withCache - weights, heap: heapBytes };
  },
};
