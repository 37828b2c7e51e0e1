const { runInNewContext } = require('node:vm');
const { ArgumentError, DTypeError, ShapeError, Tensor } = require('fourlane');
const { scoped } = require('../support');

const PLAIN = ['bool', 'uint8', 'int8', 'int16', 'int32', 'int64', 'float16', 'bfloat16', 'float32', 'float64'];
const DTYPES = [...PLAIN, 'int4', 'uint4', 'ternary'];

const summary = (tensor) => [tensor.dtype, tensor.shape, Array.from(tensor.toTypedArray(), Number)];

function detached() {
  const array = new Float32Array(2);
  structuredClone(array, { transfer: [array.buffer] });
  return array;
}

test.each([
  [() => Tensor.from(2), 'float32', [], [2]],
  [() => Tensor.from([[1], [2]]), 'float32', [2, 1], [1, 2]],
  [() => Tensor.from([1n, -2n]), 'int64', [2], [1, -2]],
  [() => Tensor.from([true, false]), 'bool', [2], [1, 0]],
  [() => Tensor.from([]), 'float32', [0], []],
  [() => Tensor.from([[], []], 'int8'), 'int8', [2, 0], []],
  [() => Tensor.from([1, 2n, true], 'int16'), 'int16', [3], [1, 2, 1]],
  [() => Tensor.from([0, 0.5, NaN], 'bool'), 'bool', [3], [0, 1, 1]],
  [() => Tensor.from(Uint8Array.of(0, 7), 'bool'), 'bool', [2], [0, 1]],
  [() => Tensor.from([1, 2, 3, 4], { shape: [2, 2] }), 'float32', [2, 2], [1, 2, 3, 4]],
  [() => Tensor.from([Int16Array.of(1, 2), Int16Array.of(3, 4)]), 'int16', [2, 2], [1, 2, 3, 4]],
  [() => Tensor.from(Float64Array.of(9, 0.1, 9).subarray(1, 2)), 'float64', [1], [0.1]],
  [() => Tensor.from(runInNewContext('new Int8Array([-1, 2])')), 'int8', [2], [-1, 2]],
  [() => Tensor.from(Buffer.from([255])), 'uint8', [1], [255]],
  [() => Tensor.from(Uint8ClampedArray.of(255)), 'uint8', [1], [255]],
  [() => Tensor.from(Uint16Array.of(65535)), 'int32', [1], [65535]],
  [() => Tensor.from(Uint32Array.of(2 ** 32 - 1)), 'int64', [1], [2 ** 32 - 1]],
  [() => Tensor.from(BigInt64Array.of(3n), 'float32'), 'float32', [1], [3]],
  [() => Tensor.from(Uint16Array.of(3), 'float16'), 'float16', [1], [3]],
  [() => Tensor.from([2049, 1e5], 'float16'), 'float16', [2], [2048, Infinity]],
  [() => Tensor.from(detached()), 'float32', [0], []],
  [() => Tensor.scalar(true), 'bool', [], [1]],
  [() => Tensor.vector([1, 2], 'uint4'), 'uint4', [2], [1, 2]],
  [() => Tensor.matrix([1, 2], [3, 4], { dtype: 'int32' }), 'int32', [2, 2], [1, 2, 3, 4]],
  [() => Tensor.matrix([1, 2], 'int8'), 'int8', [1, 2], [1, 2]],
  [() => Tensor.fromFloatArray(Int32Array.of(1, 2), { shape: [1, 2] }), 'float32', [1, 2], [1, 2]],
  [() => Tensor.fromIntArray(Float64Array.of(1, 2)), 'int32', [2], [1, 2]],
  [() => Tensor.full([2], 7), 'float32', [2], [7, 7]],
  [() => Tensor.full([], true), 'bool', [], [1]],
  [() => Tensor.zerosLike(Tensor.from([5n])), 'int64', [1], [0]],
  [() => Tensor.onesLike(Tensor.from([5n]), 'float16'), 'float16', [1], [1]],
  [() => Tensor.eye(2), 'float32', [2, 2], [1, 0, 0, 1]],
  [() => Tensor.arange(3), 'float32', [3], [0, 1, 2]],
  [() => Tensor.arange(3, 'int8'), 'int8', [3], [0, 1, 2]],
  [() => Tensor.arange(1, 3, { dtype: 'int64' }), 'int64', [2], [1, 2]],
  [() => Tensor.arange(1, 0, -0.5), 'float32', [2], [1, 0.5]],
  [() => Tensor.linspace(0, 1, 3), 'float32', [3], [0, 0.5, 1]],
  [() => Tensor.init([2, 2], ([row, column]) => 10 * row + column), 'float32', [2, 2], [0, 1, 10, 11]],
  [() => Tensor.init([], (indices) => indices.length === 0), 'bool', [], [1]],
])(
  '%s is %s %j',
  scoped((make, ...expected) => expect(summary(make())).toEqual(expected)),
);

test.each(DTYPES)(
  'zeros and ones of %s',
  scoped((dtype) => {
    expect(summary(Tensor.zeros([5], dtype))).toEqual([dtype, [5], [0, 0, 0, 0, 0]]);
    expect(summary(Tensor.ones([1, 3], { dtype }))).toEqual([dtype, [1, 3], [1, 1, 1]]);
  }),
);

test(
  'int64 keeps every digit',
  scoped(() => {
    const extremes = [-(2n ** 63n), 2n ** 63n - 1n];
    expect([...Tensor.from(extremes).toTypedArray()]).toEqual(extremes);
    expect([...Tensor.full([1], extremes[1]).toTypedArray()]).toEqual([extremes[1]]);
  }),
);

test(
  'data is copied, and init gives each call an array of its own',
  scoped(() => {
    const data = Float32Array.of(1, 2);
    const tensor = Tensor.from(data);
    data[0] = 9;
    expect(tensor.toArray()).toEqual([1, 2]);
    const calls = [];
    Tensor.init([2, 2], (indices) => calls.push(indices));
    expect(calls.map(String)).toEqual(['0,0', '0,1', '1,0', '1,1']);
  }),
);

function selfContaining() {
  const array = [];
  array.push(array);
  return array;
}

test.each([
  [() => Tensor.from([[1, 2], [3], [4, 5, 6]]), ShapeError, 'from: data[1] has length 1, but data[0] has length 2'],
  [() => Tensor.from([[1], 2]), ShapeError, 'data[1] is 2'],
  [() => Tensor.from([[1], ['2']]), ArgumentError, "data[1][0] must be a number, a bigint or a boolean, not '2'"],
  [() => Tensor.from(Array(2)), ArgumentError, 'data[0]'],
  [() => Tensor.from(selfContaining()), ShapeError, 'contains itself'],
  [() => Tensor.from([1, 2n]), DTypeError, 'data[1] is int64 among float32; give a dtype'],
  [() => Tensor.from([1, 2, 3], { shape: [2, 2] }), ShapeError, 'shape [2, 2] needs 4 values, but data has 3'],
  [() => Tensor.from([1, 128], 'int8'), ArgumentError, 'data[1] is 128, which int8 cannot hold'],
  [() => Tensor.from(Int8Array.of(2), 'ternary'), ArgumentError, 'data[0] is 2, which ternary cannot hold'],
  [() => Tensor.from(Uint8Array.of(16), 'uint4'), ArgumentError, 'which uint4 cannot hold'],
  [() => Tensor.from(BigUint64Array.of(2n ** 63n)), ArgumentError, 'which int64 cannot hold'],
  [() => Tensor.from(2 ** 63, 'int64'), ArgumentError, 'which int64 cannot hold'],
  [() => Tensor.fromIntArray([1.5]), ArgumentError, 'data[0] is 1.5, which int32 cannot hold'],
  [() => Tensor.full([1], NaN, 'int32'), ArgumentError, 'value is NaN'],
  [() => Tensor.init([2], ([index]) => -index, 'uint8'), ArgumentError, '[1] is -1'],
  [() => Tensor.vector([[1]]), ShapeError, 'vector: values'],
  [() => Tensor.matrix([1, 2], [3, 4], [5]), ShapeError, 'row 2 has length 1'],
  [() => Tensor.zeros([2.5, 2]), ShapeError, 'shape[0]'],
  [() => Tensor.zeros([2, -1]), ShapeError, '-1'],
  [() => Tensor.zeros(Array(9).fill(1)), ShapeError, '9 axes'],
  [() => Tensor.zeros(2, 3), ArgumentError, 'shape must be an array of sizes'],
  [() => Tensor.init([65536, 65536], () => 0), ShapeError, '[65536, 65536]'],
  [() => Tensor.ones([1], { dtype: 'int32', requiresGrad: true }), Error, 'int32'],
])('%s is refused', (make, type, message) => {
  expect(make).toThrow(type);
  expect(make).toThrow(message);
});

describe('fromByteArray', () => {
  test.each([
    ['uint4', [0x5a], [10, 5]],
    ['int4', [0x5a], [-6, 5]],
    ['ternary', [0x1b], [0, 1, 0, -1]],
    ['bool', [0, 2], [0, 1]],
    ['int16', [0xfe, 0xff, 0, 1], [-2, 256]],
    ['float16', [0, 0x3c], [1]],
    ['bfloat16', [0x80, 0xbf], [-1]],
    ['float32', [0, 0, 0xc0, 0x3f], [1.5]],
  ])(
    'reads %s from any kind of bytes, at any alignment',
    scoped((dtype, bytes, values) => {
      const { buffer } = Uint8Array.from([0, ...bytes]);
      for (const source of [bytes, new Int8Array(buffer, 1), new DataView(buffer, 1), buffer.slice(1)]) {
        expect(summary(Tensor.fromByteArray(source, { dtype }))).toEqual([dtype, [values.length], values]);
      }
    }),
  );

  test(
    'pads no row, and writes spare bits as 0',
    scoped(() => {
      const tensor = Tensor.fromByteArray([0x21, 0xf3], { dtype: 'uint4', shape: [3, 1] });
      expect([tensor.toArray(), tensor.nbytes, [...tensor.toByteArray()]]).toEqual([[[1], [2], [3]], 2, [0x21, 0x03]]);
      expect([...Tensor.zeros([5], 'ternary').toByteArray()]).toEqual([0x55, 0x01]);
    }),
  );

  test('refuses a length that does not fit, and a missing dtype', () => {
    expect(() => Tensor.fromByteArray(new Uint8Array(5), 'float32')).toThrow(ShapeError);
    expect(() => Tensor.fromByteArray(new Uint8Array(2), { dtype: 'int4', shape: [2] })).toThrow(
      'takes 1 bytes, not 2',
    );
    expect(() => Tensor.fromByteArray(new Uint8Array(4))).toThrow('dtype is missing');
  });
});

test('Tensor has no static member but its factories', () => {
  const factories = `from scalar vector matrix fromFloatArray fromIntArray fromByteArray fromImageData zeros ones full
    eye zerosLike onesLike arange linspace init randn uniform randperm randomInt randomInit
    fullLike randnLike uniformLike logspace`.split(/\s+/);
  const members = Object.getOwnPropertyNames(Tensor).filter((name) => typeof Tensor[name] === 'function');
  expect(members.sort()).toEqual(factories.sort());
});
