// onnxruntime-web copies every input in and every output out. To keep that out of the kernels' times, their graphs hold
// the inputs as constants (so weights are pre-packed), and a timed run fetches only the result's shape. Short ops
// are also repeated within a run. The graph optimizer would fold all that away, so it is off and fused ops are named
// here. Whole models run as their users run them, fully optimized.
import * as ort from '../node_modules/onnxruntime-web/dist/ort.wasm.min.mjs';
import { permuted, transposed } from '../page/inputs.mjs';
import * as onnx from '../page/onnx.mjs';
import { packageUrl } from '../page/script.mjs';
import { Graph } from './onnx-graph.mjs';
import { graphOf, writerForm } from './onnxruntime-tasks.mjs';

const SHORT_OP_REPEATS = [1, 8];
const SHORT_OP_WORK = 2e7;
const KERNEL_SESSION = { graphOptimizationLevel: 'disabled' };
const MODEL_SESSION = { graphOptimizationLevel: 'all' };

let folder;

export function start({ threads, models }) {
  folder = models;
  ort.env.wasm.numThreads = threads;
  ort.env.wasm.wasmPaths = packageUrl('onnxruntime-web/dist/');
}

async function openSession(model, options, defer) {
  const session = await ort.InferenceSession.create(model, options);
  defer(() => session.release());
  return session;
}

async function kernelForm({ name, constants, build, ResultArray, arrange = (result) => result }, repeats, defer) {
  const graph = new Graph();
  for (const [key, value] of Object.entries(constants)) graph.constant(key, value);
  // Reading each earlier result's shape is what makes the runtime free it before the next repeat.
  for (let repeat = 1; repeat < repeats; repeat++) graph.node('Shape', [build(graph.node)]);
  const result = graph.output(build(graph.node), ResultArray);
  const shape = graph.output(graph.node('Shape', [result]), BigInt64Array);
  const session = await openSession(graph.encode(), KERNEL_SESSION, defer);
  return {
    name: repeats > 1 ? `${name} ×${repeats}` : name,
    repeats,
    run: () => session.run({}, [shape]),
    read: async () => {
      const { dims, data } = (await session.run({}, [result]))[result];
      return arrange({ shape: dims, data }).data;
    },
  };
}

/** `describe(inputs, workload)` lists graphs as `{ name, build(node), constants?, ResultArray?, arrange? }`. */
const kernelOp = (describe) => async (inputs, workload, defer) => {
  const forms = [];
  for (const graph of [describe(inputs, workload)].flat()) {
    for (const repeats of workload.work < SHORT_OP_WORK ? SHORT_OP_REPEATS : [1]) {
      forms.push(await kernelForm({ constants: inputs, ...graph }, repeats, defer));
    }
  }
  return forms;
};

function singleNode(op, constants, attributes) {
  return { name: op.split(':').at(-1), constants, build: (node) => node(op, Object.keys(constants), attributes) };
}

const scalar = (ArrayType, value) => ({ shape: [], data: ArrayType.of(value) });

function dynamicQuantizeGraphs({ x, weight }, { step }) {
  const { shape, data } = transposed(weight);
  return [Int8Array, Uint8Array].map((ArrayType) => {
    const zero = ArrayType === Uint8Array ? 128 : 0;
    const codes = { shape, data: new ArrayType(data.map((value) => value / step + zero)) };
    const constants = { x, codes, scale: scalar(Float32Array, step), zero: scalar(ArrayType, zero) };
    const graph = singleNode('com.microsoft:DynamicQuantizeMatMul', constants);
    return { ...graph, name: `${graph.name}, ${zero ? 'uint8' : 'int8'}` };
  });
}

/** It has kernels for signed and for unsigned weights. */
function integerGraphs({ a, b }, { aZeroPoint, bZeroPoint }) {
  return [Int8Array, Uint8Array].map((ArrayType) => {
    const shift = ArrayType === Uint8Array ? 128 : 0;
    const codes = { shape: b.shape, data: ArrayType.from(b.data, (value) => value + shift) };
    const constants = { a, codes, aZero: scalar(Uint8Array, aZeroPoint), bZero: scalar(ArrayType, bZeroPoint + shift) };
    const name = `MatMulInteger, ${shift ? 'uint8' : 'int8'}`;
    return { ...singleNode('MatMulInteger', constants), name, ResultArray: Int32Array };
  });
}

function fourBitGraph({ x, weight: { shape, data } }, { step }) {
  const [N, K] = shape;
  const code = (index) => data[index] / step + 8;
  const bytes = new Uint8Array(data.length / 2).map((_, index) => code(2 * index) | (code(2 * index + 1) << 4));
  const scales = { shape: [N, K / 32], data: new Float32Array(data.length / 32).fill(step) };
  const constants = { x, codes: { shape: [N, K / 32, 16], data: bytes }, scales };
  return singleNode('com.microsoft:MatMulNBits', constants, { N, K, bits: 4, block_size: 32, accuracy_level: 4 });
}

function linearGraphs(inputs, workload) {
  const { x, weight, bias } = inputs;
  const product = singleNode('MatMul', { x, weight: transposed(weight) });
  if (workload.activation) {
    const constants = { ...product.constants, bias };
    return [
      {
        name: 'MatMul, BiasGelu',
        constants,
        build: (node) => node('com.microsoft:BiasGelu', [product.build(node), 'bias']),
      },
      { name: 'Gemm, Gelu', constants, build: (node) => node('Gelu', [node('Gemm', ['x', 'weight', 'bias'])]) },
    ];
  }
  return [
    product,
    ...(workload.bits ? dynamicQuantizeGraphs(inputs, workload) : []),
    ...(workload.bits === 4 ? [fourBitGraph(inputs, workload)] : []),
  ];
}

function attentionGraphs({ q, k, v }) {
  const [batch, heads, tokens, depth] = q.shape;
  const swapHeadsAndTokens = (tensor) => permuted(tensor, [0, 2, 1, 3]);
  const query = { shape: [batch, tokens, heads * depth], data: swapHeadsAndTokens(q).data };
  const scores = (node) => node('com.microsoft:FusedMatMul', ['q', 'k'], { transB: 1, alpha: depth ** -0.5 });
  return [
    {
      ...singleNode('com.microsoft:MultiHeadAttention', { query, k, v }, { num_heads: heads }),
      arrange: ({ data }) => swapHeadsAndTokens({ shape: [batch, tokens, heads, depth], data }),
    },
    { name: 'FusedMatMul, Softmax, MatMul', build: (node) => node('MatMul', [node('Softmax', [scores(node)]), 'v']) },
  ];
}

function modelForm(session, feeds) {
  const run = () => session.run(feeds);
  return { run, read: async () => (await run())[session.outputNames[0]].data };
}

const RUNTIME = {
  async open(bytes) {
    const session = await ort.InferenceSession.create(bytes, MODEL_SESSION);
    const { inputNames, outputNames } = session;
    return { inputNames, outputNames, run: (feeds) => session.run(feeds), delete: () => session.release() };
  },
  tensor: ({ data, shape }) => new ort.Tensor(data, shape),
  values: ({ data }) => data,
  free: (tensor) => tensor.dispose(),
};

export async function firstResult(...work) {
  // The first session also fetches and starts the binary, which is no more timed here than fourlane's `ready`.
  const graph = new Graph();
  graph.input('x');
  graph.output(graph.node('Identity', ['x']));
  await (await RUNTIME.open(graph.encode())).delete();
  return onnx.firstResult(RUNTIME, folder, ...work);
}

const writerOp = (_, workload, defer) =>
  writerForm((graph) => openSession(graph, MODEL_SESSION, defer), `${folder}/${workload.op}-onnx`, workload);

export const ops = {
  matmul: kernelOp((inputs) => singleNode('MatMul', inputs)),
  matmulFloat64: kernelOp((inputs) => ({ ...singleNode('MatMul', inputs), ResultArray: Float64Array })),
  matmulInteger: kernelOp(integerGraphs),
  linear: kernelOp(linearGraphs),
  attention: kernelOp(attentionGraphs),
  conv: kernelOp((inputs) => singleNode('Conv', inputs, { pads: [1, 1, 1, 1] })),
  softmax: kernelOp((inputs) => singleNode('Softmax', inputs)),
  layerNorm: kernelOp((inputs) => singleNode('LayerNormalization', inputs)),
  gelu: kernelOp((inputs) => singleNode('Gelu', inputs)),
  tanh: kernelOp((inputs) => singleNode('Tanh', inputs)),
  add: kernelOp((inputs) => singleNode('Add', inputs)),
  sum: kernelOp(({ x }, { axis }) =>
    singleNode('ReduceSum', { x, axes: { shape: [1], data: BigInt64Array.of(BigInt(axis)) } }),
  ),
  transpose: kernelOp((inputs) => singleNode('Transpose', inputs)),
  chain: kernelOp(() => ({
    name: 'five nodes',
    build: (node) =>
      node('Sub', [node('Mul', [node('Relu', [node('Add', [node('Mul', ['x', 'y']), 'x'])]), 'y']), 'x']),
  })),
  // This case is about the cost of a call, so here one call does one add.
  async tinyAdd(inputs, _, defer) {
    const graph = new Graph();
    for (const name of Object.keys(inputs)) graph.input(name);
    graph.output(graph.node('Add', ['x', 'y']));
    const feeds = { x: new ort.Tensor(inputs.x.data), y: new ort.Tensor(inputs.y.data) };
    return modelForm(await openSession(graph.encode(), MODEL_SESSION, defer), feeds);
  },
  async miniLm({ ids }, { format }, defer) {
    const file = format === 'float32' ? 'model.onnx' : 'model_quantized.onnx';
    const feed = (valueOf) => new ort.Tensor(BigInt64Array.from(ids.data, valueOf), ids.shape);
    const feeds = {
      input_ids: feed((id) => BigInt(id)),
      attention_mask: feed(() => 1n),
      token_type_ids: feed(() => 0n),
    };
    return modelForm(await openSession(`${folder}/minilm/onnx/${file}`, MODEL_SESSION, defer), feeds);
  },
  onnx: (...work) => onnx.onnxForm(RUNTIME, folder, ...work),
  whisper: writerOp,
  t5: writerOp,
  async vit({ pixels }, workload, defer) {
    const session = await openSession(graphOf(`${folder}/vit-base-onnx`, 'model', workload), MODEL_SESSION, defer);
    return modelForm(session, { pixels: new ort.Tensor(pixels.data, pixels.shape) });
  },
  async resNet({ pixels }, _, defer) {
    const session = await openSession(`${folder}/resnet18.onnx`, MODEL_SESSION, defer);
    return modelForm(session, { pixels: new ort.Tensor(pixels.data, pixels.shape) });
  },
};
