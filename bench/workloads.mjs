// A workload is plain data: the name of an op, a recipe for each input, and the op's settings. Every library builds
// the same inputs from it (page/inputs.mjs). `work` is what throughput is counted in: flops, or elements.

const count = (shape) => shape.reduce((product, size) => product * size, 1);
const uniform = (shape, scale = 1) => ({ recipe: 'uniform', shape, scale });
const weights = (shape) => uniform(shape, 1 / Math.sqrt(count(shape.slice(1))));

/** `transposed` names the operands that lie in memory the other way round. */
export function matmul(rows, inner, columns, transposed = []) {
  const operand = (name, shape) => uniform(transposed.includes(name) ? shape.toReversed() : shape);
  const inputs = { a: operand('a', [rows, inner]), b: operand('b', [inner, columns]) };
  return { op: 'matmul', inputs, transposed, work: 2 * rows * inner * columns };
}

export function matmulFloat64(size) {
  const operand = { ...uniform([size, size]), dtype: 'float64' };
  return { op: 'matmulFloat64', inputs: { a: operand, b: operand }, work: 2 * size ** 3 };
}

/** uint8 by int8 into int32, as in a model that onnxruntime has quantized. */
export function matmulInteger(rows, inner, columns) {
  const bytes = (shape, dtype) => ({ recipe: 'bytes', shape, dtype });
  const inputs = { a: bytes([rows, inner], 'uint8'), b: bytes([inner, columns], 'int8') };
  return { op: 'matmulInteger', inputs, aZeroPoint: 121, bZeroPoint: 0, work: 2 * rows * inner * columns };
}

export function linear(rows, inner, columns, settings = {}) {
  const inputs = { x: uniform([rows, inner]), weight: weights([columns, inner]) };
  if (settings.activation) inputs.bias = uniform([columns]);
  return { op: 'linear', inputs, work: 2 * rows * inner * columns, ...settings };
}

/** fourlane holds the weight in `format` ('blocks', 'csr' or 'coo'); the peers multiply it as a dense matrix. */
export function sparseLinear(rows, size, { format, blockShape = [1, 1], sparsity }) {
  const workload = linear(rows, size, size, { format, blockShape });
  Object.assign(workload.inputs.weight, { recipe: 'pruned', blockShape, sparsity });
  return workload;
}

/** The weight is whole multiples of `step`, which every library's format of that many bits holds exactly. */
export function quantizedLinear(rows, size, bits) {
  const step = 2 ** -(bits + 4);
  const workload = linear(rows, size, size, { format: `q${bits}_0`, bits, step });
  workload.inputs.weight = { recipe: 'onGrid', shape: [size, size], bits, step };
  return workload;
}

export function attention(heads, queries, depth, keys = queries) {
  const [q, k, v] = [queries, keys, keys].map((tokens) => uniform([1, heads, tokens, depth], 2));
  return { op: 'attention', inputs: { q, k, v }, work: 4 * heads * queries * keys * depth };
}

/** 3×3, padded to keep the image's size. */
export function conv(channels, side, batch = 1) {
  const x = uniform([batch, channels, side, side]);
  const inputs = { x, weight: weights([channels, channels, 3, 3]), bias: uniform([channels]) };
  return { op: 'conv', inputs, work: 2 * 9 * channels * count(x.shape) };
}

const OPERANDS = {
  add: (shape) => ({ y: uniform(shape.slice(-1)) }),
  chain: (shape) => ({ y: uniform(shape) }),
  tinyAdd: (shape) => ({ y: uniform(shape) }),
  layerNorm: (shape) => ({ weight: uniform(shape.slice(-1)), bias: uniform(shape.slice(-1)) }),
};

/** An op that passes over a tensor `x`. With `transposed`, x is a transposed view. */
export function pass(op, shape, settings = {}) {
  const x = uniform(settings.transposed ? shape.toReversed() : shape, 3);
  return { op, inputs: { x, ...OPERANDS[op]?.(shape) }, work: count(shape), ...settings };
}

/** Rank-4 weights are 3×3 convolutions, each followed by ReLU and 2×2 max pooling; the rest are linear layers. */
export function training(inputShape, weightShapes, optimizer) {
  const inputs = {
    x: uniform(inputShape),
    labels: { recipe: 'labels', dtype: 'int32', shape: [inputShape[0]], classes: 10 },
  };
  for (const [layer, shape] of weightShapes.entries()) {
    inputs[`weight${layer}`] = weights(shape);
    inputs[`bias${layer}`] = uniform([shape[0]], 0.05);
  }
  const rate = optimizer === 'adam' ? 1e-4 : 1e-2;
  return { op: 'training', inputs, layers: weightShapes.length, optimizer, rate, classes: 10 };
}

const affine = (prefix, shape, suffix = '') => ({
  [`${prefix}weight${suffix}`]: weights(shape),
  [`${prefix}bias${suffix}`]: uniform([shape[0]], 0.05),
});

/** An Adam step of a model that classifies every position of `shape`. Parameters have PyTorch's names and layouts. */
function sequenceTraining(op, shape, parameters, width, settings) {
  const classes = 64;
  const labels = { recipe: 'labels', dtype: 'int32', shape: [shape[0] * shape[1]], classes };
  const inputs = { x: uniform(shape), labels, ...parameters, ...affine('head.', [classes, width]) };
  return { op, inputs, classes, optimizer: 'adam', rate: 1e-3, ...settings };
}

/** PyTorch's encoder layers, causal and without dropout. */
export function transformer({ batch, tokens, width, heads, layers }) {
  const hidden = 4 * width;
  const norm = (prefix) => ({
    [`${prefix}weight`]: { ...uniform([width], 0.1), mean: 1 },
    [`${prefix}bias`]: uniform([width], 0.05),
  });
  const parts = Array.from({ length: layers }, (_, layer) => `layers.${layer}.`).flatMap((at) => [
    affine(`${at}self_attn.in_proj_`, [3 * width, width]),
    affine(`${at}self_attn.out_proj.`, [width, width]),
    affine(`${at}linear1.`, [hidden, width]),
    affine(`${at}linear2.`, [width, hidden]),
    norm(`${at}norm1.`),
    norm(`${at}norm2.`),
  ]);
  const settings = { heads, layers, hidden };
  return sequenceTraining('transformer', [batch, tokens, width], Object.assign({}, ...parts), width, settings);
}

export function lstm({ steps, batch, width, hidden }) {
  const parameters = {
    ...affine('lstm.', [4 * hidden, width], '_ih_l0'),
    ...affine('lstm.', [4 * hidden, hidden], '_hh_l0'),
  };
  return sequenceTraining('lstm', [steps, batch, width], parameters, hidden, { hidden });
}

const doubles = (shape) => ({ ...uniform(shape, shape.at(-2) ** -0.5), dtype: 'float64' });
/** Unshifted, the eigenvalues of these symmetric matrices lie within ±1.2. */
const SYMMETRIC = { eigh: { recipe: 'symmetric', shift: 0 }, cholesky: { recipe: 'symmetric', shift: 2 } };

/** An op of `linalg` on square float64 matrices. `solve` has one right-hand side. */
export function linalg(op, size, batch = []) {
  const inputs = { a: { ...doubles([...batch, size, size]), ...SYMMETRIC[op] } };
  if (op === 'solve') inputs.b = doubles([...batch, size, 1]);
  return { op, inputs };
}

export const rfft = (shape) => ({ op: 'rfft', inputs: { x: uniform(shape) } });

export function miniLm(tokens, format = 'float32') {
  const ids = { recipe: 'labels', dtype: 'int32', shape: [1, tokens], classes: 20000, first: 2000 };
  return { op: 'miniLm', inputs: { ids }, format };
}

export function resNet() {
  return { op: 'resNet', inputs: { pixels: uniform([1, 3, 224, 224], 2) } };
}

/** The prompt counts, so that every sound implementation continues it alike and none meets an end token. */
export function languageModel(op, { countTo, newTokens }) {
  const prompt = Array.from({ length: countTo }, (_, index) => `${index + 1},`).join(' ');
  return { op, inputs: {}, prompt, newTokens };
}

const given = (values, dtype, shape = [values.length]) => ({ recipe: 'given', dtype, shape, values });
const int64Row = (values) => given(values, 'int64', [1, values.length]);

/** An ONNX file of the models' folder. `inputs` has the graph's own names. */
const onnx = (file, inputs, settings) => ({ op: 'onnx', file, inputs, ...settings });

export const onnxMiniLm = (file, tokens) =>
  onnx(`minilm/onnx/${file}`, {
    input_ids: { ...miniLm(tokens).inputs.ids, dtype: 'int64' },
    attention_mask: int64Row(Array(tokens).fill(1)),
    token_type_ids: int64Row(Array(tokens).fill(0)),
  });

export const onnxImage = (file) => onnx(file, resNet().inputs);

export const onnxLstm = (steps) => onnx('random/lstm.onnx', { x: uniform([1, steps, 128]) });

export const onnxDecoder = (promptTokens, newTokens) =>
  onnx(
    'random/decoder.onnx',
    { ids: { recipe: 'labels', dtype: 'int64', shape: [promptTokens + newTokens], classes: 4096 } },
    { promptTokens, emptyCache: [1, 2, 0, 64] },
  );

/** The phonemes of "hello world", between the start and the end, and with a blank after each. The scales mute its noise. */
export function onnxPiper() {
  const ids = [...[1, 20, 59, 24, 120, 27, 100, 3, 35, 120, 62, 122, 24, 17].flatMap((id) => [id, 0]), 2];
  return onnx('piper/en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx', {
    input: int64Row(ids),
    input_lengths: given([ids.length], 'int64'),
    scales: given([0, 1, 0], 'float32'),
  });
}

/** The phonemes of "hello", in a random voice. Most such voices make the signal blow up; this one does not. */
export const onnxKokoro = () =>
  onnx(
    'kokoro/onnx/model_quantized.onnx',
    { input_ids: int64Row([0, 50, 83, 54, 156, 31, 0]), style: uniform([1, 256], -0.5), speed: given([1], 'float32') },
    { byLoudness: true },
  );

/** A published model at its task. What it works on lies with its export. */
export const task = (op, weights) => ({ op, weights, inputs: op === 'vit' ? resNet().inputs : {} });
