const { FormatError, memory, scope, ShapeError, Tensor } = require('fourlane');
const { OnnxModel } = require('fourlane/onnx');
const { declare, graph, message, model, node } = require('./support/build');
const { testCases } = require('./support/cases');

testCases('control.json');

const named = (...names) => names.map((name) => declare(name));

async function withModel(bytes, use) {
  const loaded = await OnnxModel.load(bytes);
  try {
    scope(() => void use(loaded));
  } finally {
    loaded.delete();
  }
}

describe('loops', () => {
  /** `nodes` make `next` and `seen` of `state` and `turn`. */
  function looping(nodes) {
    const go = declare('go', 'bool');
    const inputs = [declare('turn', 'int64'), go, declare('state')];
    const body = { graph: graph({ nodes, inputs, outputs: [go, ...named('next', 'seen')] }) };
    return model({
      nodes: [node('Loop', ['turns', '', 'x'], ['y', 'all'], { body })],
      inputs: [declare('turns', 'int64'), declare('x')],
      outputs: named('y', 'all'),
    });
  }
  const turns = (count) => Tensor.scalar(count, { dtype: 'int64' });
  const WALK = looping([node('Add', ['state', 'x'], ['next']), node('Gather', ['next', 'turn'], ['seen'])]);

  test('hold only their newest state and their outputs', () =>
    withModel(WALK, (loaded) => {
      const x = Tensor.ones([1 << 15]);
      const before = memory().peakBytes;
      const { y, all } = loaded.run({ turns: turns(3000), x });
      expect(memory().peakBytes - before).toBeLessThan(20 * x.nbytes);
      expect([y.get(7), all.shape, all.get(2999)]).toEqual([3001, [3000], 3001]);
    }));

  test('leave nothing behind when a turn fails', () =>
    withModel(WALK, (loaded) => {
      const feeds = { turns: turns(100), x: Tensor.ones([40]) };
      const { tensors } = memory();
      expect(() => loaded.run(feeds)).toThrow(/in Loop.*in Gather/);
      expect(memory().tensors).toBe(tensors);
    }));

  test('of opset 8 scan each item to its own length', () => {
    const nodes = [node('Add', ['sum', 'step'], ['next'])];
    const body = { graph: graph({ nodes, inputs: named('sum', 'step'), outputs: named('next', 'next') }) };
    const scan = node('Scan', ['lengths', 's', 'x'], ['y', 'all'], { body, num_scan_inputs: 1, directions: [1] });
    const inputs = [declare('lengths', 'int64'), ...named('s', 'x')];
    return withModel(model({ nodes: [scan], inputs, outputs: named('y', 'all') }, { opsets: { '': 8 } }), (loaded) => {
      const x = Tensor.arange(1, 7).reshape([2, 3]);
      const { y, all } = loaded.run({ lengths: Tensor.from([3n, 2n]), s: Tensor.from([0, 10]), x });
      expect(y.toArray()).toEqual([6, 19]);
      expect(all.toArray().flat()).toEqual([3, 5, 6, 15, 19, 0]);
    });
  });
});

test('a position outside a sequence is an error', () => {
  const nodes = [node('SplitToSequence', ['x'], ['list']), node('SequenceAt', ['list', 'at'], ['y'])];
  return withModel(model({ nodes, inputs: [declare('x'), declare('at', 'int64')], outputs: named('y') }), (loaded) => {
    const at = (position) => loaded.run({ x: Tensor.from([5, 6]), at: Tensor.from(position) }).y.toArray();
    expect(at(-2n)).toEqual([5]);
    expect(() => at(2n)).toThrow(ShapeError);
  });
});

describe('functions', () => {
  const opsets = { '': 21, local: 1 };
  const imports = Object.entries(opsets).map(([domain, version]) => message({ 1: domain, 2: version }));
  const define = (name, nodes, more) =>
    message({ 1: name, 4: 'x', 5: 'y', 7: nodes, 9: imports, 10: 'local', ...more });
  const call = (name, from = 'x', to = 'y', attributes = {}) => node(name, [from], [to], attributes, 'local');
  const calling = (nodes, functions) =>
    model({ nodes, inputs: named('x'), outputs: named('y') }, { opsets, functions });
  const expectResult = (bytes, expected) =>
    withModel(bytes, (loaded) => expect(loaded.run({ x: Tensor.from([3]) }).y.toArray()).toEqual([expected]));
  const chain = (length, nodesFor) => [
    ...Array.from({ length }, (_, at) => define(`f${at}`, nodesFor(`f${at + 1}`))),
    define(`f${length}`, []),
  ];

  test('are told apart by their overload', () => {
    const functions = [
      define('f', [node('Neg', ['x'], ['y'])]),
      define('f', [node('Mul', ['x', 'x'], ['y'])], { 13: 'b' }),
    ];
    return expectResult(
      calling([message({ 1: 'x', 2: 't', 4: 'f', 7: 'local', 8: 'b' }), call('f', 't')], functions),
      -9,
    );
  });

  test('may give back an input', () => expectResult(calling([call('f')], [define('f', [], { 5: 'x' })]), 3));

  test("take a graph that keeps its caller's names", () => {
    const branch = { graph: graph({ nodes: [node('Mul', ['x', 'x'], ['y'])], outputs: named('y') }) };
    const either = { then_branch: { refersTo: 'branch' }, else_branch: { refersTo: 'branch' } };
    const nodes = [node('Equal', ['x', 'x'], ['c']), node('If', ['c'], ['y'], either)];
    const outer = [node('Add', ['x', 'x'], ['t']), call('f', 't', 'y', { branch })];
    return expectResult(calling(outer, [define('f', nodes)]), 9);
  });

  test.each([
    ['call themselves', [define('f0', [call('f1')]), define('f1', [call('f0')])], 'which calls itself'],
    ['nest too deep', chain(70, (next) => [call(next)]), 'more than 64 deep'],
    ['double at each level', chain(50, (next) => [call(next, 'x', 't'), call(next, 't')]), 'more than 1000000 nodes'],
    ['hold an unknown operator', [define('f0', [node('Unheard', ['x'], ['y'])])], 'not supported: Unheard'],
  ])('are refused if they %s', async (_, functions, text) => {
    const loading = OnnxModel.load(calling([call('f0')], functions));
    await expect(loading).rejects.toThrow(FormatError);
    await expect(loading).rejects.toThrow(text);
  });
});
