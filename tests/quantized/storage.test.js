const fourlane = require('fourlane');
const { expectClose, scoped } = require('../support');
const { expectRefusal, wholeNumbers } = require('../support/weights');
const { quantizing } = require('../fixtures/quantized/blocks.json');
const { bytesOf, floatsOf, FORMATS, matrixOf } = require('./blocks');

const { F, QuantizedTensor, Random, Tensor, memory, scope } = fourlane;
const { ArgumentError, DeletedError, DTypeError, ShapeError } = fourlane;

describe.each(FORMATS)('%s', (format) => {
  test.each([512, 301, 1])(
    'rows of %d hold the weights that gguf reads, and give their bytes back',
    scoped((columns) => {
      const { quantized, bytes, values } = matrixOf(format, 23, columns);
      expect(quantized.toDense().toTypedArray()).toEqual(values);
      expect(quantized.toByteArray()).toEqual(bytes);
      expect([quantized.format, quantized.dtype, quantized.nbytes]).toEqual([format, 'float32', bytes.length]);
    }),
  );

  test(
    'embeds',
    scoped(() => {
      const { quantized, values } = matrixOf(format, 7, 290);
      const rows = F.embedding(
        [
          [6, 0, 3],
          [3, 5, 2],
        ],
        quantized,
      );
      expectClose(
        rows,
        [6, 0, 3, 3, 5, 2].map((row) => values.slice(290 * row, 290 * row + 290)),
        { rtol: 0, atol: 0, shape: [2, 3, 290] },
      );
    }),
  );
});

describe('fromDense', () => {
  const hardWeights = () => Tensor.from(floatsOf(quantizing.weights), { shape: quantizing.shape });

  test.each(['q8_0', 'q4_0'])(
    'gives the bytes of gguf in %s',
    scoped((format) => {
      expect(QuantizedTensor.fromDense(hardWeights(), format).toByteArray()).toEqual(bytesOf(quantizing[format]));
    }),
  );

  test(
    'gives them through the builder too, from rows and blocks in pieces',
    scoped(() => {
      const [dense, bytes] = [hardWeights(), bytesOf(quantizing.q4_0)];
      const rowBytes = QuantizedTensor.rowBytes('q4_0', 96);
      const builder = QuantizedTensor.builder(dense.shape, 'q4_0');
      builder.writeRows(dense.index(':3'));
      builder.writeBlocks(bytes.subarray(3 * rowBytes, 9 * rowBytes));
      expectRefusal(() => builder.finish(), ShapeError, /9 rows, too few/);
      builder.writeRows(dense.index('9:'));
      expect(builder.finish().toByteArray()).toEqual(bytes);
      expect(builder.isDeleted()).toBe(true);
    }),
  );

  test.each([
    ['q8_0', 127],
    ['q4_0', 7],
    ['ternary', 1],
  ])(
    'is exact in %s for values on its grid, at any rank, row length, stride and float dtype',
    scoped((format, limit) => {
      const peak = format === 'q4_0' ? -8 : limit;
      const values = wholeNumbers(6 * 37, limit, 1).map((value, place) => ((place % 37) % 32 === 0 ? peak : value) / 4);
      for (const dtype of ['float16', 'bfloat16', 'float32', 'float64']) {
        const strided = Tensor.from(values, { dtype, shape: [2, 3, 37] })
          .flip([2])
          .index('...', '::-1');
        const dense = QuantizedTensor.fromDense(strided, format).toDense();
        expectClose(dense, values, { rtol: 0, atol: 0, shape: [2, 3, 37] });
      }
    }),
  );

  test(
    'comes near the least error that three levels can have on Gaussian weights, 19% of the variance',
    scoped(() => {
      const dense = Tensor.randn([64, 256], { random: new Random(1) });
      expect(F.mseLoss(QuantizedTensor.fromDense(dense, 'ternary').toDense(), dense).item()).toBeLessThan(0.2);
    }),
  );

  test.each([[[0, 32]], [[3, 0]], [[0]]])(
    'takes the empty shape %j',
    scoped((shape) => {
      const quantized = QuantizedTensor.fromDense(Tensor.zeros(shape), 'q8_0');
      expect([quantized.toDense().shape, quantized.nbytes, quantized.toByteArray().length]).toEqual([shape, 0, 0]);
    }),
  );

  test.each(['q8_0', 'q4_0', 'ternary'].flatMap((format) => [NaN, -Infinity, 1e9].map((value) => [format, value])))(
    'refuses in %s the value %d, and says where',
    scoped((format, value) => {
      const dense = Tensor.zeros([3, 40]).set([2, 35], value);
      expectRefusal(() => QuantizedTensor.fromDense(dense, format), ArgumentError, /fromDense: .*row 2, column 32/);
    }),
  );
});

const fromBytes = (bytes, options) => () => QuantizedTensor.fromByteArray(bytes, { format: 'q4_0', ...options });
const ones = (shape) => QuantizedTensor.fromDense(Tensor.ones(shape), 'q8_0');

test.each([
  [
    /format must be one of 'q8_0', 'q4_0', 'ternary',/,
    ArgumentError,
    () => QuantizedTensor.fromDense(Tensor.ones([1]), 'q6_k'),
  ],
  [/dense must be a Tensor/, ArgumentError, () => QuantizedTensor.fromDense([1], 'q8_0')],
  [/int32/, DTypeError, () => QuantizedTensor.fromDense(Tensor.ones([32], 'int32'), 'q8_0')],
  [/needs an axis/, ShapeError, () => ones([])],
  [/use QuantizedTensor.fromDense/, ArgumentError, () => new QuantizedTensor()],
  [/shape is missing/, ArgumentError, fromBytes(new Uint8Array(18))],
  [/19 bytes are not whole rows of 18/, ShapeError, fromBytes(new Uint8Array(19), { shape: [32] })],
  [/too few/, ShapeError, fromBytes(new Uint8Array(18), { shape: [2, 32] })],
  [/too many/, ShapeError, fromBytes(new Uint8Array(36), { shape: [1, 32] })],
  [/row 1 .* not finite/, ArgumentError, fromBytes(new Uint8Array(36).fill(0x7c, 19, 20), { shape: [2, 32] })],
  [/can only be read/, ArgumentError, () => QuantizedTensor.builder([32], 'q5_0').writeRows(Tensor.ones([32]))],
  [/embedding: indices 2 .*out of range/, ShapeError, () => F.embedding([2], ones([2, 32]))],
  [/linear/, ShapeError, () => F.linear(Tensor.ones([31]), ones([2, 32]))],
  [/2 axes/, ShapeError, () => F.linear(Tensor.ones([32]), ones([32]))],
  [/use F.linear/, ArgumentError, () => F.matmul(Tensor.ones([2]), ones([2, 32]))],
])('refuses: %s', (message, type, call) => {
  const { bytes } = memory();
  scope(() => expectRefusal(call, type, message));
  expect(memory().bytes).toBe(bytes);
});

test('it is owned like a tensor, and takes the bytes that a file does', () => {
  const before = memory();
  const quantized = scope(() => matrixOf('q4_k', 8, 512).quantized);
  expect(memory().tensors).toBe(before.tensors + 1);
  expect(memory().bytes).toBe(before.bytes + 16 * 144);
  quantized.delete();
  expect(memory().bytes).toBe(before.bytes);
  for (const use of [() => quantized.shape, () => quantized.format, () => quantized.toDense()]) {
    expect(use).toThrow(DeletedError);
  }
});
