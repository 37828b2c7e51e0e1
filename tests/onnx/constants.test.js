const { scope } = require('fourlane');
const { OnnxModel } = require('fourlane/onnx');
const { declare, message, model, node } = require('./support/build');

const LARGE = [2n ** 53n + 1n, 2n ** 63n - 2n, -(2n ** 63n) + 1n, 2n ** 63n - 1n, 7n];

const nodeWith = (op, attribute, domain) => message({ 2: 'y', 4: op, 5: message(attribute), 7: domain });
const modelOf = (only, options) => model({ nodes: [only], outputs: [declare('y', 'int64')] }, options);

test.each([
  ['value_int', { 3: LARGE[0], 20: 2 }, [], [LARGE[0]]],
  ['value_ints', { 8: LARGE, 20: 7 }, [5], LARGE],
  ['value_ints', { 20: 7 }, [0], []],
])("a Constant's %s is exact (%#)", async (name, fields, shape, values) => {
  const loaded = await OnnxModel.load(modelOf(nodeWith('Constant', { 1: name, ...fields })));
  scope(() => {
    const { y } = loaded.run({});
    expect([y.shape, [...y.toTypedArray()]]).toEqual([shape, values]);
  });
  loaded.delete();
});

test("a function's attribute that a Constant would round is refused", async () => {
  const body = node('Constant', [], ['y'], { value_int: { refersTo: 'n' } });
  const functions = [message({ 1: 'Make', 5: 'y', 6: 'n', 7: body, 9: message({ 2: 21 }), 10: 'own' })];
  const call = nodeWith('Make', { 1: 'n', 3: LARGE[0], 20: 2 }, 'own');
  await expect(OnnxModel.load(modelOf(call, { opsets: { '': 21, own: 1 }, functions }))).rejects.toThrow('beyond 2^53');
});
