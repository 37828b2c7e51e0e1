import { textCodes } from '../page/inputs.mjs';
import { comparable } from '../page/numerics.mjs';
import * as onnx from '../page/onnx.mjs';
import { readArray, readJob, writingForm } from '../page/tasks.mjs';
import { layersOf, lossDrops, parametersOf } from '../page/training.mjs';

let core, F, Tensor, entries, folder, settings;

/** `entries` maps the package's entry names to URLs; `models` is the folder or URL of the model files. */
export async function start({ threads, build, ...where }) {
  ({ entries, models: folder } = where);
  core = await import(entries.fourlane);
  ({ F, Tensor } = core);
  settings = { threads, ...(build === 'simd128' && { relaxedSimd: false }) };
  await core.ready(settings);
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

function feedForward(nn, tensors, workload) {
  const modules = layersOf(tensors, workload).flatMap(({ weight, bias }, at, layers) => {
    const [outputs, inputs] = weight.shape;
    const isConv = weight.ndim === 4;
    const layer = isConv ? new nn.Conv2d(inputs, outputs, 3, { padding: 1 }) : new nn.Linear(inputs, outputs);
    layer.loadStateDict({ weight, bias });
    if (isConv)
      return [
        layer,
        new nn.ReLU(),
        new nn.MaxPool2d(2),
        ...(layers[at + 1].weight.ndim === 2 ? [new nn.Flatten()] : []),
      ];
    return at < layers.length - 1 ? [layer, new nn.ReLU()] : [layer];
  });
  return new nn.Sequential(...modules);
}

function transformer(nn, tensors, { layers, heads, hidden, classes }) {
  const width = tensors.x.shape[2];
  const newLayer = () => new nn.TransformerEncoderLayer(width, heads, hidden, { dropout: 0 });
  class Transformer extends nn.Module {
    layers = this.addModule('layers', new nn.ModuleList(Array.from({ length: layers }, newLayer)));
    head = this.addModule('head', new nn.Linear(width, classes));

    forward(input) {
      const encoded = [...this.layers].reduce((x, layer) => layer.forward(x, { causal: true }), input);
      return this.head.forward(encoded).flatten(0, 1);
    }
  }
  const net = new Transformer();
  net.loadStateDict(parametersOf(tensors));
  return net;
}

function lstm(nn, tensors, { hidden, classes }) {
  class Tagger extends nn.Module {
    lstm = this.addModule('lstm', new nn.LSTM(tensors.x.shape[2], hidden));
    head = this.addModule('head', new nn.Linear(hidden, classes));

    forward(input) {
      return this.head.forward(this.lstm.forward(input).output).flatten(0, 1);
    }
  }
  const net = new Tagger();
  net.loadStateDict(parametersOf(tensors));
  return net;
}

const trainingOp = (build) => async (inputs, workload, defer) => {
  const nn = await import(entries['fourlane/nn']);
  const tensors = upload(inputs, owner(defer));
  const net = owner(defer)(build(nn, tensors, workload));
  const Optimizer = workload.optimizer === 'adam' ? nn.optim.Adam : nn.optim.SGD;
  const optimizer = owner(defer)(new Optimizer(net.parameters(), { lr: workload.rate }));
  const step = () =>
    core.scope(() => {
      optimizer.zeroGrad();
      const loss = F.crossEntropy(net.forward(tensors.x), tensors.labels);
      loss.backward();
      optimizer.step();
      return loss.item();
    });
  return { run: step, read: () => lossDrops(step) };
};

/** An op of an entry with a binary of its own. `parts` names those of a result that has several. */
const extensionOp =
  (entry, ...parts) =>
  async (inputs, { op }, defer) => {
    const compute = (await import(entries[entry]))[op];
    await core.ready(settings);
    const operands = Object.values(upload(inputs, owner(defer)));
    const partsOf = (result) => (parts.length > 0 ? parts.map((name) => result[name]) : [result]);
    return {
      run: () => core.scope(() => void compute(...operands)),
      read: () => core.scope(() => comparable(partsOf(compute(...operands)).map((part) => part.toTypedArray()))),
    };
  };

async function weigh(run) {
  const { bytes, peakBytes, heapBytes } = core.memory();
  // The peak so far may be that of loading. With the memory filled up to it, it rises by just what a run holds.
  const ballast = Tensor.zeros([peakBytes - bytes], { dtype: 'uint8' });
  const before = core.memory().bytes;
  await run();
  ballast.delete();
  return { heap: heapBytes, activations: core.memory().peakBytes - before };
}

async function onnxRuntime() {
  const { OnnxModel } = await import(entries['fourlane/onnx']);
  return {
    async open(bytes) {
      const model = await OnnxModel.load(bytes);
      const [inputNames, outputNames] = [model.inputs, model.outputs].map((list) => list.map(({ name }) => name));
      return { inputNames, outputNames, run: (feeds) => model.run(feeds), delete: () => model.delete() };
    },
    tensor: ({ data, shape }) => Tensor.from(data, { shape }),
    values: (tensor) => tensor.toTypedArray(),
    free: (tensor) => tensor.delete(),
    weigh,
  };
}

export const firstResult = async (...work) => onnx.firstResult(await onnxRuntime(), folder, ...work);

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
  training: trainingOp(feedForward),
  transformer: trainingOp(transformer),
  lstm: trainingOp(lstm),
  solve: extensionOp('fourlane/linalg'),
  inv: extensionOp('fourlane/linalg'),
  cholesky: extensionOp('fourlane/linalg'),
  qr: extensionOp('fourlane/linalg', 'Q', 'R'),
  eigh: extensionOp('fourlane/linalg', 'eigenvalues', 'eigenvectors'),
  svd: extensionOp('fourlane/linalg', 'U', 'S', 'Vh'),
  rfft: extensionOp('fourlane/fft'),
  miniLm: tensorOp(async ({ ids }, workload, own) => {
    const model = own(await loadEncoder(workload));
    return () => model.forward(ids);
  }),
  resNet: tensorOp(async ({ pixels }, _, own) => {
    const model = own(await loadModel('ResNet', 'resnet18'));
    return () => model.forward(pixels);
  }),
  vit: tensorOp(async ({ pixels }, { weights }, own) => {
    const model = own(await loadModel('ViT', 'vit-base', { weights }));
    return () => model.forward(pixels);
  }),
  async whisper(_, { weights }, defer) {
    const model = owner(defer)(await loadModel('Whisper', 'whisper', { weights }));
    const data = await readArray(`${folder}/whisper-onnx/speech.bin`, Float32Array);
    return writingForm(() => model.transcribe({ data, sampleRate: 16000 }, { language: 'en' }));
  },
  async t5(_, { weights }, defer) {
    const model = owner(defer)(await loadModel('Seq2SeqLM', 't5', { weights }));
    const job = await readJob(`${folder}/t5-onnx`);
    async function write() {
      const pieces = model.generate(job.text);
      let text = '';
      for await (const piece of pieces) text += piece;
      return { text, tokens: pieces.usage.completionTokens };
    }
    return writingForm(write, true);
  },
  onnx: async (...work) => onnx.onnxForm(await onnxRuntime(), folder, ...work),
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
