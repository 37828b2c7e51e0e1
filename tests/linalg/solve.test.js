const { F, FourlaneError, memory, Random, Tensor } = require('fourlane');
const { LinAlgError, solve } = require('fourlane/linalg');
const CASES = require('../fixtures/linalg/solve.json');
const { expectClose, scoped } = require('../support');
const { errorOf, named, tensorOf } = require('./support');

const TOLERANCES = { float32: { rtol: 1e-5, atol: 1e-7 }, float64: { rtol: 1e-13, atol: 1e-15 } };

test.each(named(CASES.filter(({ x }) => x)))(
  "%s gives PyTorch's solution, and leaves its arguments",
  scoped((_, row) => {
    const [a, b, x] = [row.a, row.b, row.x].map((stored) => tensorOf(stored, row.dtype));
    const actual = solve(a, b, { left: row.left });
    expect([actual.shape, actual.dtype]).toEqual([row.x.shape, row.dtype]);
    expectClose(actual, x, TOLERANCES[row.dtype]);
    expect([a, b].map((t) => [...t.toTypedArray()])).toEqual([row.a, row.b].map(({ values }) => values.map(Number)));
  }),
);

test.each(named(CASES.filter(({ error }) => error)))(
  '%s is refused, as by PyTorch',
  scoped((_, { a, b, dtype, left, error, batchIndex }) => {
    const thrown = errorOf(() => solve(tensorOf(a, dtype), tensorOf(b, dtype), left));
    expect([thrown.name, thrown.batchIndex]).toEqual([error, batchIndex]);
    expect(thrown.message).toMatch(/^solve: /);
  }),
);

test(
  'a LinAlgError names the batch index',
  scoped(() => {
    const error = errorOf(() => solve(F.stack([Tensor.eye(2), Tensor.ones([2, 2])]), Tensor.ones([2])));
    expect(error).toBeInstanceOf(LinAlgError);
    expect(error).toBeInstanceOf(FourlaneError);
    expect(error.message).toBe('solve: the matrix at batch index 1 of a is singular');
  }),
);

test.each([
  ['DTypeError', 'a must be float32 or float64, not int32', (a, b) => [a.to('int32'), b.to('int32')]],
  ['DTypeError', 'a must be float32 or float64, not float16', (a, b) => [a.to('float16'), b.to('float16')]],
  ['DTypeError', 'b must be float32 as a is, not float64', (a, b) => [a, b.to('float64')]],
  ['ArgumentError', 'b must be a Tensor', (a) => [a, [1, 2]]],
  ['ArgumentError', 'b is missing', (a) => [a]],
  ['ArgumentError', "unknown option 'upper'", (a, b) => [a, b, { upper: true }]],
  ['DeletedError', 'a has been deleted', (a, b) => (a.delete(), [a, b])],
])(
  '%s: %s',
  scoped((name, text, argumentsOf) => {
    const args = argumentsOf(Tensor.eye(2), Tensor.ones([2]));
    expect(errorOf(() => solve(...args))).toMatchObject({ name, message: expect.stringContaining(`solve: ${text}`) });
  }),
);

// Whole numbers make b = a @ x exact. The sizes reach the blocked code, and the core's product.
test.each([
  [[], 300, 1],
  [[], 257, 130],
  [[2000], 4, 1],
])(
  'a batch %j of size %i with %i columns gives back x, from strided views',
  scoped((batch, size, columns) => {
    const random = new Random(size);
    const whole = (...shape) =>
      Tensor.randn([...batch, ...shape], { random, dtype: 'float64' })
        .mul(2)
        .round();
    const a = whole(size, size).add(Tensor.eye(size).flip(0).mul(100)).transpose(-1, -2);
    const x = whole(size, columns);
    const b = F.matmul(a, x).transpose(-1, -2).contiguous().transpose(-1, -2);
    const before = memory();
    const actual = solve(a, b);
    expect(memory()).toMatchObject({ tensors: before.tensors + 1, bytes: before.bytes + actual.nbytes });
    expectClose(actual, x, { rtol: 0, atol: 1e-12 });
  }),
);

test(
  'a batch of the highest rank holds vectors',
  scoped(() => {
    const a = Tensor.eye(2).mul(2).expand([1, 1, 1, 1, 1, 2, 2, 2]);
    expect([...solve(a, Tensor.ones(a.shape.slice(0, -1))).toTypedArray()]).toEqual([0.5, 0.5, 0.5, 0.5]);
  }),
);
