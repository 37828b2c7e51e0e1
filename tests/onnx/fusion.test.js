const { memory, scope, Tensor } = require('fourlane');
const { OnnxModel } = require('fourlane/onnx');
const cases = require('../fixtures/onnx/fusion.json');
const { expectClose } = require('../support');
const { declare, model, node, tensor } = require('./support/build');
const { expectCase } = require('./support/cases');

test.each(cases)('$name', async (entry) => {
  expect(await expectCase(entry)).toEqual(entry.ops);
  await expectCase(entry, { without: [entry.by] });
});

test.each([
  [64, 2.5],
  [40, 1],
])('q8_0 makes a matrix of %i rows %d times smaller or more', async (rows, ratio) => {
  const values = Float32Array.from({ length: rows * 64 }, (_, at) => (at < 64 ? 127 : (at % 255) - 127));
  const bytes = model({
    nodes: [node('MatMul', ['x', 'w'], ['y'])],
    inputs: [declare('x')],
    outputs: [declare('y')],
    constants: [tensor('w', 'float32', [rows, 64], values)],
  });
  const before = memory().bytes;
  const loaded = await OnnxModel.load(bytes, { weights: 'q8_0' });
  expect(memory().bytes - before).toBeLessThan(values.byteLength / ratio + 512);
  scope(() => {
    const expected = Tensor.from(values, { shape: [rows, 64] });
    expectClose(loaded.run({ x: Tensor.eye(rows) }).y, expected, { rtol: 0, atol: 0.6 });
  });
  loaded.delete();
});

test('q8_0 holds a large table quantized, and an index may count from its end', async () => {
  const values = Float32Array.from({ length: 4096 * 32 }, (_, at) => (at % 32 === 0 ? 127 : Math.floor(at / 32) % 100));
  const bytes = model({
    nodes: [node('Gather', ['w', 'x'], ['y'])],
    inputs: [declare('x', 'int64')],
    outputs: [declare('y')],
    constants: [tensor('w', 'float32', [4096, 32], values)],
  });
  const before = memory().bytes;
  const loaded = await OnnxModel.load(bytes, { weights: 'q8_0' });
  expect(memory().bytes - before).toBeLessThan(values.byteLength / 3);
  scope(() => {
    const rowsAt = (indices) => loaded.run({ x: Tensor.from(indices, { dtype: 'int64' }) }).y;
    expect(
      rowsAt([[3, -1]])
        .index('...', 1)
        .toArray(),
    ).toEqual([[3, 95]]);
    expect(rowsAt(7).shape).toEqual([32]);
    for (const index of [4096, -4097]) expect(() => rowsAt([index])).toThrow(/range/);
  });
  loaded.delete();
});

test.each([
  [[], 2],
  [['shareRepeats'], 3],
])('without %j, three lookups in a shape, two of them alike, take %i steps', async (without, steps) => {
  const index = (name, value) => tensor(name, 'int64', [1], BigInt64Array.of(value));
  const bytes = model({
    nodes: [
      ...['a', 'b', 'c'].flatMap((name) => [
        node('Shape', ['x'], [`shape ${name}`]),
        node('Gather', [`shape ${name}`, name], [`size ${name}`]),
      ]),
      node('Concat', ['size a', 'size b', 'size c'], ['y'], { axis: 0 }),
    ],
    inputs: [declare('x')],
    outputs: [declare('y', 'int64')],
    constants: [index('a', 0n), index('b', 1n), index('c', 0n)],
  });
  const loaded = await OnnxModel.load(bytes, { without });
  scope(() => {
    const x = Tensor.zeros([5, 7]);
    expect(loaded.run({ x }).y.toArray()).toEqual([5, 7, 5]);
    expect(loaded.profile({ x }).filter(({ op }) => op === 'Gather')).toHaveLength(steps);
  });
  loaded.delete();
});
