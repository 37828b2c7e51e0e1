// Inputs that tensor libraries are known to get wrong.
const { runInNewContext } = require('node:vm');
const { F, FourlaneError, Tensor, fuse } = require('fourlane');
const { expectClose, scoped } = require('../support/index.js');
const { FLOATS } = require('./support/inputs.js');

const { from } = Tensor;

test.each(FLOATS)(
  'a NaN in %s wins every extreme, at each position of lengths 1 to 17',
  scoped((dtype) => {
    for (let length = 1; length <= 17; length++) {
      // Row i has its NaN at position i.
      const rows = Tensor.init([length, length], ([row, column]) => (row === column ? NaN : column - 5), { dtype });
      const columns = rows.transpose(0, 1).contiguous();
      const positions = Array.from({ length }, (_, position) => position);
      const nans = positions.map(() => NaN);
      for (const [values, indices] of [
        ['amax', 'argmax'],
        ['amin', 'argmin'],
      ]) {
        expect(positions.map((row) => F[values](rows.index(row)).item())).toEqual(nans);
        expect([F[values](rows, 1).toArray(), F[values](columns, 0).toArray()]).toEqual([nans, nans]);
        expect([F[indices](rows, 1).toArray(), F[indices](columns, 0).toArray()]).toEqual([positions, positions]);
      }
    }
  }),
);

test.each([
  ['argmax takes a NaN', () => F.argmax(from([4, NaN, 9])), 1],
  ['argmax takes the first of a tie', () => F.argmax(from([3, 7, 7])), 1],
  ['1 to the power of NaN is 1', () => F.pow(from([1]), from([NaN])), [1]],
  ['the same holds for numbers', () => F.pow(1, NaN), 1],
  ['sin reduces a large argument', () => F.sin(from([1e6])), [-0.3499935]],
  ['tanh does not overflow', () => F.tanh(from([200, -200])), [1, -1]],
  ['softplus does not overflow', () => F.softplus(from([150])), [150]],
  ['softmax does not overflow', () => F.softmax(from([1000, 1001, 1002])), [0.09003057, 0.24472847, 0.66524096]],
  ...[
    ['layerNorm', (x) => F.layerNorm(x, [4])],
    ['groupNorm', (x) => F.groupNorm(x.reshape([1, 2, 2]), 1).flatten()],
  ].map(([name, normalize]) => [
    `${name} keeps a small spread around a large mean`,
    () => normalize(from([50000, 50001, 50002, 50003])),
    [-1.341635, -0.447212, 0.447212, 1.341635],
  ]),
])(
  '%s',
  scoped((_, compute, expected) => expectClose(compute(), expected, { rtol: 1e-6, atol: 0 })),
);

test.each([
  ['an int32 sum', () => F.sum(from([16777216, 1], { dtype: 'int32' })), [16777217n]],
  ['an int64 sign', () => F.sign(from([2n ** 32n, -(2n ** 32n), 2n ** 31n, 0n])), [1n, -1n, 1n, 0n]],
  [
    'an int64 clamp',
    () => F.clamp(from([-(2n ** 40n), 2n ** 32n + 1n, 2n ** 62n]), -(2 ** 33), 2n ** 60n + 1n),
    [-(2n ** 33n), 2n ** 32n + 1n, 2n ** 60n + 1n],
  ],
])(
  '%s is exact',
  scoped((_, compute, expected) => expect([...compute().toTypedArray()]).toEqual(expected)),
);

test(
  'batches of different rank broadcast',
  scoped(() => expect(F.matmul(Tensor.ones([2, 1, 3, 4]), Tensor.ones([3, 4, 2])).shape).toEqual([2, 3, 3, 2])),
);

test.each([
  ['matmul', () => F.matmul(Tensor.zeros([2, 0]), Tensor.zeros([0, 3]))],
  ['linear', () => F.linear(Tensor.zeros([2, 0]), Tensor.zeros([3, 0]))],
  ['sum', () => F.sum(Tensor.zeros([2, 0, 3]), 1)],
])(
  '%s over an empty axis gives zeros after the heap has been used',
  scoped((_, compute) => {
    Array.from({ length: 64 }, () => Tensor.full([2, 3], NaN)).forEach((dirt) => dirt.delete());
    expect(compute().toArray()).toEqual([Array(3).fill(0), Array(3).fill(0)]);
  }),
);

test.each([
  ['Float32Array', 'float32'],
  ['Float64Array', 'float64'],
  ['Int8Array', 'int8'],
  ['Uint8Array', 'uint8'],
  ['Uint8ClampedArray', 'uint8'],
  ['Int16Array', 'int16'],
  ['Uint16Array', 'int32'],
  ['Int32Array', 'int32'],
  ['Uint32Array', 'int64'],
  ['BigInt64Array', 'int64'],
])(
  'a %s with a byteOffset, or from another realm, gives its own values as %s',
  scoped((kind, dtype) => {
    const middle = `${kind}.from(['9', '1', '2', '9']).subarray(1, 3)`;
    for (const array of [new Function(`return ${middle}`)(), runInNewContext(middle)]) {
      expect([from(array).dtype, from(array).toArray()]).toEqual([dtype, [1, 2]]);
      expect(from([array, array]).index(1).toArray()).toEqual([1, 2]);
      expect(Tensor.zeros([2]).assign(array).toArray()).toEqual([1, 2]);
    }
  }),
);

test.each([
  ['a ragged array', () => from([[1, 2], [3], [4, 5, 6]]), /\[1\]/],
  ['a fractional size', () => Tensor.zeros([2.5, 2]), /2\.5/],
  ['a position out of range', () => Tensor.zeros([2, 3]).get(1, 7), /7.*(axis|dim\w*) 1|(axis|dim\w*) 1.*7/],
  ['a spec out of range', () => Tensor.zeros([2, 3]).index(':', 7), /7.*(axis|dim\w*) 1|(axis|dim\w*) 1.*7/],
  ['an index out of range', () => F.embedding([0, 7], Tensor.zeros([2, 3])), /embedding.*7/],
])(
  'the error for %s names the place',
  scoped((_, compute, message) => {
    expect(compute).toThrow(FourlaneError);
    expect(compute).toThrow(message);
  }),
);

test.each(FLOATS)(
  'nanToNum keeps an infinity that it is told to put, in %s',
  scoped((dtype) => {
    const x = from([NaN, Infinity, -Infinity, 1], dtype);
    expect(x.nanToNum({ posinf: Infinity, neginf: -Infinity }).toArray()).toEqual([0, Infinity, -Infinity, 1]);
    const fused = fuse((input, posinf) => input.nanToNum({ posinf, neginf: 5 }));
    expect(fused(x, -Infinity).toArray()).toEqual([0, -Infinity, 5, 1]);
    expect(fused(x, 3).toArray()).toEqual([0, 3, 5, 1]);

    expect(from([7], 'int8').nanToNum({ posinf: Infinity }).toTypedArray()).toEqual(Int8Array.of(7));

    x.requiresGrad = true;
    x.nanToNum({ posinf: Infinity }).sum().backward();
    expect(x.grad().toArray()).toEqual([0, 0, 0, 1]);
  }),
);

test(
  'norm casts to its dtype first',
  scoped(() => {
    const length = F.norm(from([45000, 60000], 'int32'), { dtype: 'float64' });
    expect([length.dtype, length.item()]).toEqual(['float64', 75000]);
  }),
);

test(
  'the padding row of an embedding is read, but gets no gradient',
  scoped(() => {
    const table = from([[1], [2], [3]], { requiresGrad: true });
    const rows = F.embedding([2, 0, 0], table, { paddingIdx: -1 });
    rows.sum().backward();
    expect(rows.toArray()).toEqual([[3], [1], [1]]);
    expect(table.grad().toArray()).toEqual([[2], [0], [0]]);
    expect(() => F.embedding([0], table, 3)).toThrow('embedding: paddingIdx 3 is out of range for 3 rows');
  }),
);

test(
  'rope refuses a base that would give NaN',
  scoped(() => expect(() => F.rope(Tensor.ones([2, 4]), { base: 0 })).toThrow('rope: base must be')),
);

test(
  'rope refuses positions that could be per batch or per head',
  scoped(() => {
    const x = Tensor.ones([2, 2, 1, 2]);
    const positions = Tensor.from([[0], [0]], 'int32');
    expect(() => F.rope(x, { positions })).toThrow(/rope: positions \[2, 1\] is ambiguous/);
    expect(F.rope(x, { positions: positions.unsqueeze(1) }).toArray()).toEqual(x.toArray());
  }),
);
