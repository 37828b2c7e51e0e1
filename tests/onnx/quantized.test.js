const { memory, ready, scope, Tensor } = require('fourlane');
const { OnnxModel } = require('fourlane/onnx');
const CASES = require('../fixtures/onnx/quantized.json');
const { expectClose } = require('../support');
const { declare, model, node, tensor } = require('./support/build');
const { expectCase, testCases } = require('./support/cases');

beforeAll(() => ready());

describe('the quantized operators', () => testCases('quantized.json'));
describe("onnxruntime's own operators", () => testCases('contrib.json'));

test.each(CASES.filter(({ fused }) => fused))('$name gives the same with and without $fused', async (entry) => {
  expect(await expectCase(entry)).toContain(entry.fused);
  expect(await expectCase(entry, { without: ['joinScaledSums', 'layOutBlocks'] })).not.toContain(entry.fused);
});

describe('a large MatMulNBits', () => {
  const [rows, depth] = [1100, 256];
  const bytes = Uint8Array.from({ length: (rows * depth) / 2 }, (_, at) => 1e5 * Math.sin(at));
  const scales = Float32Array.from({ length: (rows * depth) / 32 }, (_, at) => Math.cos(at * at) / 48);
  const x = Float32Array.from({ length: depth }, (_, at) => 1.5 * Math.sin(at * at));
  const weightAt = (at) => (((bytes[at >> 1] >> (4 * (at & 1))) & 15) - 8) * scales[at >> 5];
  const exact = Array.from({ length: rows }, (_, row) =>
    x.reduce((sum, each, k) => sum + each * weightAt(row * depth + k), 0),
  );

  test.each([
    [0, 1, 'BlockLinear', 2e-3],
    [1, 1, 'MatMulNBits', 1e-5],
    [4, 1, 'BlockLinear', 5e-2],
    [4, 2 ** -20, 'MatMulNBits', 1e-5],
  ])('at level %d with scales times %d runs as %s, within %d', async (level, factor, op, atol) => {
    const attributes = { K: depth, N: rows, block_size: 32, accuracy_level: level };
    const graph = {
      nodes: [node('MatMulNBits', ['x', 'w', 's'], ['y'], attributes, 'com.microsoft')],
      inputs: [declare('x')],
      outputs: [declare('y')],
      constants: [
        tensor('w', 'uint8', [rows, depth / 32, 16], bytes),
        tensor(
          's',
          'float32',
          [scales.length],
          scales.map((scale) => scale * factor),
        ),
      ],
    };
    const before = memory().bytes;
    const loaded = await OnnxModel.load(model(graph, { opsets: { '': 21, 'com.microsoft': 1 } }));
    expect(memory().bytes - before).toBeLessThan(1.1 * (bytes.length + scales.byteLength));
    scope(() => {
      const feeds = { x: Tensor.from(x) };
      expect(loaded.profile(feeds).map((row) => row.op)).toEqual([op]);
      expectClose(loaded.run(feeds).y.div(factor), Tensor.from(exact), { rtol: 0, atol });
    });
    loaded.delete();
    expect(memory().bytes).toBe(before);
  });
});
