// What generate.mjs had the first release store, and what the tests expect to find.
const { blocks } = require('../fixtures/quantized/blocks.json');

const DENSE = {
  float32: [1.5, -2, 0, 2 ** -140, Infinity, NaN],
  float64: [0.1, -2, 0, 1e-310, -Infinity, NaN],
  float16: [1.5, -2, 0, 2 ** -24, 65504, NaN],
  bfloat16: [1.5, -2, 0, 2 ** -100, 2 ** 127, NaN],
  int8: [1, -2, 0, 3, 127, -128],
  uint8: [1, 2, 0, 3, 128, 255],
  int16: [1, -2, 0, 3, 32767, -32768],
  int32: [1, -2, 0, 3, 2 ** 31 - 1, -(2 ** 31)],
  int64: [1n, -2n, 0n, 3n, 2n ** 63n - 1n, -(2n ** 63n)],
  bool: [1, 0, 0, 1, 1, 0],
  int4: [1, -2, 0, 3, 7, -8],
  uint4: [1, 2, 0, 3, 8, 15],
  ternary: [1, -1, 0, 0, 1, -1],
};
const NOT_IN_NUMPY = ['bfloat16', 'int4', 'uint4', 'ternary'];

/** Each is this matrix, as the class and the arguments of its constructor. */
const SPARSE_MATRIX = [
  [0, 0, 1, 2],
  [3, 4, 0, 0],
];
const SPARSE = {
  blocksFirst: ['BlockSparseTensor', [0, 1, 1, 0], [2, 2], [1, 2, 3, 4], [2, 1, 2], [2, 4], 'float32', 4],
  blocksLast: [
    'BlockSparseTensor',
    [0, 1, 1, 0],
    [2, 2],
    [1, 3, 2, 4],
    [1, 2, 2],
    [2, 4],
    'float16',
    4,
    { layout: 'blocksLast' },
  ],
  csr: ['CsrTensor', [0, 2, 4], [2, 3, 0, 1], [1, 2, 3, 4], [2, 4], 'float64', 4],
  cooOffsets: ['CooTensor', [2, 3, 4, 5], [4], [1, 2, 3, 4], [2, 4], 'int32', 4],
  cooCoordinates: ['CooTensor', [1, 1, 0, 2, 0, 3, 1, 0], [4, 2], [4, 1, 2, 3], [2, 4], 'float32', 4],
};

/** Two blocks of each format, past those of extreme codes, with the weights that the `gguf` package gives them. */
const QUANTIZED = Object.fromEntries(
  ['q8_0', 'q4_0', 'ternary', 'q4_1', 'q5_0', 'q5_1', 'q4_k', 'q5_k', 'q6_k'].map((format) => {
    const { blockSize, blockBytes, bytes, weights } = blocks[format];
    const part = (base64, size) => Uint8Array.from(Buffer.from(base64, 'base64').subarray(3 * size, 5 * size));
    const values = new Float32Array(part(weights, 4 * blockSize).buffer);
    return [format, { shape: [2, blockSize], bytes: part(bytes, blockBytes), values }];
  }),
);

const METADATA = { step: '100', note: 'ünïcode' };
const ENDPOINT = 'https://hub.example';
/** The steps of each run of tests/fixtures/nn/optimizers.json that were taken before its state was saved. */
const STEPS_BEFORE_SAVING = 2;

/** Steps a one-parameter optimizer through a tensor's rows as gradients. */
function stepThrough(optimizer, parameter, gradients) {
  for (const gradient of gradients.split(1)) {
    optimizer.zeroGrad();
    parameter.mul(gradient).sum().backward();
    optimizer.step();
  }
}

module.exports = {
  DENSE,
  ENDPOINT,
  METADATA,
  NOT_IN_NUMPY,
  QUANTIZED,
  SPARSE,
  SPARSE_MATRIX,
  STEPS_BEFORE_SAVING,
  stepThrough,
};
