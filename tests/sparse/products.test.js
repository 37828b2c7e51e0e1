const fourlane = require('fourlane');
const { expectClose, scoped } = require('../support');
const { expectEpilogue, expectInputGradient, expectRefusal } = require('../support/weights');
const { linearOf, transposed, wholeNumbers } = require('../support/weights');
const matrices = require('../fixtures/sparse/matrices.json');

const { BlockSparseTensor, CooTensor, CsrTensor, F, Tensor, memory, scope } = fourlane;
const { ArgumentError, DTypeError, ShapeError } = fourlane;

const EXACT = { rtol: 0, atol: 0 };
const exactly = (shape) => ({ ...EXACT, shape });

/** A third of the blocks of a grid, listed backwards, and the dense values. */
function randomBlocks([height, width], [rows, columns]) {
  const dense = new Float32Array(rows * height * columns * width);
  const draws = wholeNumbers(rows * columns, 1, 5);
  const cells = [...draws.keys()].filter((cell) => draws[cell] === 0).reverse();
  const values = wholeNumbers(cells.length * height * width, 9, 6);
  const indices = cells.flatMap((cell) => [Math.floor(cell / columns), cell % columns]);
  values.forEach((value, place) => {
    const block = Math.floor(place / (height * width));
    const row = indices[2 * block] * height + (Math.floor(place / width) % height);
    dense[(row * columns + indices[2 * block + 1]) * width + (place % width)] = value;
  });
  const [valuesShape, shape] = [
    [cells.length, height, width],
    [rows * height, columns * width],
  ];
  const sparse = new BlockSparseTensor(
    indices,
    [cells.length, 2],
    values,
    valuesShape,
    shape,
    'float32',
    values.length,
  );
  return { sparse, dense };
}

test.each(matrices)(
  'products agree with SciPy, for blocks of $block',
  scoped(({ shape, block, csr, coo, bsr, ...products }) => {
    const count = csr.values.length;
    const blocks = bsr.indices.length;
    const [left, right] = [Tensor.from(products.left), Tensor.from(products.right)];
    for (const sparse of [
      new CsrTensor(csr.outer, csr.inner, csr.values, shape, 'float32', count),
      new CooTensor(coo.indices.flat(), [count, 2], coo.values, shape, 'float16', count),
      new BlockSparseTensor(bsr.indices, [blocks, 2], bsr.values, [blocks, ...block], shape, 'float32', count),
    ]) {
      expect(F.matmul(sparse, right).toArray()).toEqual(products.timesRight);
      expect(F.matmul(left, sparse).toArray()).toEqual(products.leftTimes);
      expect(F.linear(right.transpose(0, 1), sparse).transpose(0, 1).toArray()).toEqual(products.timesRight);
      expect(F.matmul(sparse, right.index(':', 0)).toArray()).toEqual(products.timesRight.map((row) => row[0]));
      expect(left.index(0).matmul(sparse).toArray()).toEqual(products.leftTimes[0]);
    }
  }),
);

describe.each([
  [
    [1, 1],
    [131, 67],
  ],
  [
    [1, 4],
    [70, 17],
  ],
  [
    [4, 1],
    [17, 70],
  ],
  [
    [2, 2],
    [35, 33],
  ],
  [
    [3, 7],
    [23, 10],
  ],
  [
    [4, 4],
    [17, 18],
  ],
  [
    [8, 8],
    [9, 9],
  ],
  [
    [12, 6],
    [7, 11],
  ],
  [
    [16, 16],
    [5, 6],
  ],
  [
    [32, 32],
    [3, 4],
  ],
  [
    [20, 12],
    [4, 6],
  ],
])('blocks of %j', (block, grid) => {
  test(
    'multiply any number of rows, on either side',
    scoped(() => {
      const { sparse, dense } = randomBlocks(block, grid);
      const [outputs, depth] = sparse.shape;
      for (const rows of [1, 2, 3, 8, 9, 32, 45]) {
        const input = wholeNumbers(rows * depth, 9, rows);
        const product = F.linear(Tensor.from(input, { shape: [rows, depth] }), sparse);
        expectClose(product, linearOf(input, dense, depth), exactly([rows, outputs]));
        const left = wholeNumbers(rows * outputs, 9, rows);
        const leftProduct = F.matmul(Tensor.from(left, { shape: [rows, outputs] }), sparse);
        expectClose(leftProduct, linearOf(left, transposed(dense, depth), outputs), exactly([rows, depth]));
      }
    }),
  );

  test(
    'fuse bias, residual and activation, and pass gradients to the dense side',
    scoped(() => {
      const { sparse, dense } = randomBlocks(block, grid);
      const [outputs, depth] = sparse.shape;
      for (const rows of [2, 35]) {
        expectEpilogue(sparse, dense, rows, EXACT);
        expectInputGradient((x) => F.linear(x, sparse), dense, [rows, depth], EXACT);
        expectInputGradient((x) => F.matmul(sparse, x.transpose(0, 1)).transpose(0, 1), dense, [rows, depth], EXACT);
        expectInputGradient((x) => F.matmul(x, sparse), transposed(dense, depth), [rows, outputs], EXACT);
      }
    }),
  );
});

test(
  'the dense side may have batch axes',
  scoped(() => {
    const sparse = new CooTensor([1, 2, 5], [3], [1, 2, 3], [3, 2], 'int32', 3);
    const product = F.matmul(sparse, Tensor.arange(8).reshape(2, 2, 2));
    expect([product.shape, product.strides]).toEqual([
      [2, 3, 2],
      [6, 2, 1],
    ]);
    expectClose(product, [2, 3, 0, 2, 6, 9, 6, 7, 8, 10, 18, 21], exactly([2, 3, 2]));
    expectClose(F.matmul(Tensor.arange(6).reshape(2, 1, 3), sparse), [2, 6, 8, 18], exactly([2, 1, 2]));
  }),
);

test.each([1, 5, 20])(
  'NaN and infinity in %d rows reach only the outputs that store a weight for them',
  scoped((rows) => {
    const sparse = new CooTensor([0, 4, 8], [3], [2, -1, 3], [4, 3], 'float32', 3);
    const input = Tensor.from([[NaN, Infinity, 1]]).expand(rows, 3);
    expectClose(F.linear(input, sparse), Array(rows).fill([NaN, -Infinity, 3, 0]), EXACT);
  }),
);

test.each([
  [0, 3, 4],
  [1, 0, 4],
  [5, 0, 4],
  [5, 3, 0],
  [1, 3, 4],
  [40, 3, 4],
])(
  'no entries, with %d rows of %d inputs and %d outputs, give the bias',
  scoped((rows, depth, outputs) => {
    const sparse = new CooTensor([], [0], [], [outputs, depth], 'float32', 0);
    const product = F.linear(Tensor.ones([rows, depth]), sparse, Tensor.full([outputs], 2));
    expectClose(product, Array(rows * outputs).fill(2), exactly([rows, outputs]));
    expectClose(F.matmul(Tensor.ones([rows, outputs]), sparse), Array(rows * depth).fill(0), exactly([rows, depth]));
  }),
);

test('a matrix of mostly empty rows multiplies, and holds no more afterwards', () => {
  scope(() => {
    const sparse = new CooTensor([999, 1, 3, 0], [2, 2], [2, 5], [1000, 2], 'float32', 2);
    const { bytes } = memory();
    scope(() => {
      expectClose(F.matmul(Tensor.arange(1000).expand(4, 1000), sparse), Array(4).fill([15, 1998]), EXACT);
      expectClose(F.matmul(sparse, Tensor.vector([1, 10])).index([3, 4, 999]), [5, 0, 20], EXACT);
    });
    expect(memory().bytes).toBe(bytes);
  });
});

test(
  'a million rows with five million entries times a vector',
  scoped(() => {
    const size = 1e6;
    const outer = new Int32Array(size + 1).map((_, row) => 5 * row);
    const inner = new Int32Array(5 * size);
    const values = new Float32Array(5 * size);
    const vector = new Float32Array(size).map((_, place) => place % 11);
    const expected = new Float32Array(size);
    for (let entry = 0; entry < 5 * size; entry++) {
      inner[entry] = (entry * 611953) % size;
      values[entry] = (entry % 7) - 3;
      expected[(entry / 5) | 0] += values[entry] * vector[inner[entry]];
    }
    const sparse = new CsrTensor(outer, inner, values, [size, size], 'float32', 5 * size);
    expect(sparse.nbytes).toBeLessThan(70e6);
    const product = F.matmul(sparse, Tensor.from(vector)).toTypedArray();
    expect(product.findIndex((value, row) => value !== expected[row])).toBe(-1);
    expect(product.length).toBe(size);
  }),
);

test.each([
  [/matmul: inner dimensions differ: \[2, 3\] and \[2, 2\]/, ShapeError, (s) => F.matmul(s, Tensor.ones([2, 2]))],
  [/matmul: inner dimensions differ: \[3\] and \[2, 3\]/, ShapeError, (s) => F.matmul(Tensor.ones([3]), s)],
  [/matmul/, ShapeError, (s) => F.matmul(s, Tensor.scalar(1))],
  [/linear/, ShapeError, (s) => F.linear(Tensor.ones([4, 2]), s)],
  [/bias/, ShapeError, (s) => F.linear(Tensor.ones([4, 3]), s, Tensor.ones([3]))],
  [/float64/, DTypeError, (s) => F.linear(Tensor.ones([3], 'float64'), s)],
  [/2 axes/, ShapeError, () => F.linear(Tensor.ones([3]), CooTensor.fromDense(Tensor.ones([3])))],
  [/matmul/, ArgumentError, (s) => F.matmul(s, s)],
  [/embedding.*sparse/, ArgumentError, (s) => F.embedding([0], s)],
])(
  'refuses: %s',
  scoped((message, type, call) => {
    expectRefusal(() => call(CsrTensor.fromDense(Tensor.ones([2, 3]))), type, message);
  }),
);

test(
  'as a method, matmul has the sparse matrix on the left',
  scoped(() => {
    const shift = CsrTensor.fromDense(Tensor.matrix([0, 1], [0, 0]));
    expect(shift.matmul(Tensor.from([3, 4])).toArray()).toEqual([4, 0]);
  }),
);
