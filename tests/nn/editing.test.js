const { inspect } = require('node:util');
const { ArgumentError, F, QuantizedTensor, Random, ShapeError, Tensor, memory, scope } = require('fourlane');
const nn = require('fourlane/nn');
const { expectClose, scoped } = require('../support');
const { mapValues, snapshot, warningsOf } = require('./support.js');
const [TREE] = require('../fixtures/nn/tree.json');

const { Embedding, Linear, Module, ModuleDict, ReLU, Sequential, init, lora } = nn;
const check = (name, body) => test(name, scoped(body));

class Tied extends Module {
  embedding = this.addModule('embedding', new Embedding(4, 2));
  head = this.addModule('head', Linear.from(this.embedding.weight));
}

check('modules print and are named as in PyTorch', () => {
  const block = () => new Sequential(new Linear(2, 2), new nn.Dropout());
  const net = new ModuleDict({
    blocks: new nn.ModuleList([new ReLU(), block(), block()]),
    table: new Embedding(5, 2, -1),
    norm: new nn.RMSNorm(2),
    flat: new nn.Flatten(),
    gelu: new nn.GELU(),
    pool: new nn.MaxPool2d(2),
    empty: new Sequential(),
  });
  expect([String(net), inspect(net)]).toEqual([TREE.text, TREE.text]);
  expect(net.namedModules().map(([name]) => name)).toEqual(TREE.names);
  expect(String(new Tied())).toMatch(/^Tied\(\n/);
  expect([net.size, net.has('norm'), net.has('__proto__'), net.get('flat')]).toEqual([7, true, false, net.values()[3]]);
  net.delete();
  expect(String(net)).toBe('ModuleDict(deleted)');
});

describe('setModule', () => {
  check('keeps the place, and deletes the old module', () => {
    const net = new Sequential(new Linear(2, 2), new Linear(2, 3));
    const old = net.at(0);
    net.setModule('0', new Linear(5, 2, false));
    expect([old.isDeleted(), old.weight.isDeleted()]).toEqual([true, true]);
    expect(Object.keys(net.stateDict())).toEqual(['0.weight', '1.weight', '1.bias']);
    expect(net.forward(Tensor.ones([5])).shape).toEqual([3]);
    expect(() => net.setModule('0', net)).toThrow(/part of itself/);
    expect(() => net.at(0).setModule('weight', new ReLU())).toThrow(/taken/);
  });

  check('spares what is tied, wrapped or set again', () => {
    const net = new Tied();
    net.setModule('embedding', net.embedding);
    const { head } = net;
    net.head = net.setModule('head', new Sequential(head, new ReLU()));
    expect(head.isDeleted()).toBe(false);
    net.head = net.setModule('head', new ReLU());
    expect([head.isDeleted(), net.embedding.weight.isDeleted()]).toEqual([true, false]);
  });
});

describe('a field', () => {
  test.each([
    [(net) => (net.extra = new Linear(2, 2)), /'extra' of Tied.*addModule/],
    [(net) => (net.list = [new Linear(2, 2)]), /'list'.*ModuleList/],
    [(net) => (net.pool = new Set([new Linear(2, 2)])), /'pool'.*ModuleList/],
    [(net) => (net.heads = { first: new Linear(2, 2) }), /'heads'.*ModuleDict/],
    [(net) => (net.heads = new Map([['first', new Linear(2, 2)]])), /'heads'.*ModuleDict/],
    [(net) => (net.gain = Tensor.ones([1], { requiresGrad: true })), /'gain'.*addParameter/],
    [(net) => (net.head = new Linear(2, 5)), /'head'.*setModule/],
    [
      (net) => (net.head = net.setModule('head', new Linear(2, 4))) && (net.head.weight = net.embedding.weight),
      /'weight' of Linear.*Linear\.from/,
    ],
  ])(
    'that is not what gets trained and saved warns once (%#)',
    scoped((spoil, message) => {
      const net = new Tied();
      spoil(net);
      expect(warningsOf(() => [net.stateDict(), net.parameters()])).toEqual([expect.stringMatching(message)]);
    }),
  );

  check("that is an alias, a parent, a result or a subclass's own is left alone", () => {
    const net = new Tied();
    Object.assign(net, { alias: net.head, last: net.head.forward(Tensor.ones([2])), namedModules: 1, setModule: 2 });
    net.head.parent = net;
    net.byName = {
      head: net.head,
      get lazy() {
        throw new Error('a getter ran');
      },
    };
    const use = () => [net.head.parameters(), net.stateDict(), String(net), lora(net, 'head')];
    expect(warningsOf(use)).toEqual([]);
    expect(warningsOf(() => new nn.TransformerDecoderLayer(2, 1, 2).parameters())).toEqual([]);
  });
});

describe('init', () => {
  const weight = () => Tensor.zeros([200, 25, 2], { requiresGrad: true });

  // The fans are 50 and 400. A truncated normal's moments are those of scipy.stats.truncnorm.
  test.each([
    ['xavierUniform', { gain: 2 }, 0, 2 / 15, (2 / 15) * Math.sqrt(3)],
    ['xavierNormal', {}, 0, 1 / 15, Infinity],
    ['kaimingUniform', { a: 1 }, 0, Math.sqrt(1 / 50), Math.sqrt(3 / 50)],
    ['kaimingNormal', { mode: 'fanOut', nonlinearity: 'tanh' }, 0, 1 / 12, Infinity],
    ['uniform', { a: 1, b: 4 }, 2.5, Math.sqrt(0.75), 4],
    ['normal', { mean: 3, std: 2 }, 3, 2, Infinity],
    ['truncNormal', {}, 0, 0.8796, 2],
    ['truncNormal', { a: 2, b: 100 }, 2.3732, 0.338, 100],
  ])(
    '%s %j draws in place',
    scoped((name, options, mean, std, bound) => {
      const values = weight();
      expect(init[name](values, { ...options, random: new Random(1) })).toBe(values);
      expect(Math.abs(values.mean().item() - mean)).toBeLessThan(0.04 * std);
      expect(Math.abs(values.std().item() / std - 1)).toBeLessThan(0.04);
      expect(values.abs().amax().item()).toBeLessThanOrEqual(bound);
    }),
  );

  test.each([[[67, 67]], [[9, 4]], [[3, 2, 5]], [[1, 1]]])(
    'orthogonal %j',
    scoped((shape) => {
      const matrix = init.orthogonal(Tensor.zeros(shape, 'float64'), 2, { random: new Random(1) }).flatten(1);
      const rows = matrix.shape[0] > matrix.shape[1] ? matrix.transpose(0, 1) : matrix;
      expectClose(F.linear(rows, rows), Tensor.eye(rows.shape[0]).mul(4), { rtol: 0, atol: 1e-11 });
    }),
  );

  check('fills, also through a view of a parameter', () => {
    const { weight } = new Linear(3, 2);
    init.constant(init.eye(weight).index(':', 2), 7);
    expect(weight.toArray()).toEqual([
      [1, 0, 7],
      [0, 1, 7],
    ]);
    expect([init.ones, init.zeros].map((fill) => fill(weight).sum().item())).toEqual([6, 0]);
    expect(() => init.xavierUniform(Tensor.zeros([3]))).toThrow(ShapeError);
  });
});

describe('lora', () => {
  test.each([
    ['dense', (weight) => weight],
    ['quantized', (weight) => QuantizedTensor.fromDense(weight, 'q8_0')],
  ])(
    'adds a trained product to a %s layer, and merges it',
    scoped((_name, convert) => {
      const random = new Random(1);
      const layer = Linear.from(convert(Tensor.randn([3, 32], { random })), Tensor.ones([3]));
      const net = new ModuleDict({ attention: new ModuleDict({ q: layer, seq: new Linear(2, 2) }) });
      const x = Tensor.randn([4, 32], { random });
      const [plain, keys] = [layer.forward(x), Object.keys(net.stateDict()).sort()];
      const adapter = scope(() => lora(net, ['q'], { rank: 2, alpha: 6, random }));
      expect(Object.keys(adapter.stateDict())).toEqual(['attention.q.lora_A.weight', 'attention.q.lora_B.weight']);
      expect(net.parameters().filter(({ requiresGrad }) => requiresGrad)).toEqual(adapter.parameters());
      expect(layer.forward(x).toArray()).toEqual(plain.toArray());

      adapter.loadStateDict(mapValues(adapter.stateDict(), ({ shape }) => Tensor.randn(shape, { random })));
      const [down, up] = adapter.parameters();
      const expected = plain.add(F.linear(F.linear(x, down), up).mul(3));
      expectClose(layer.forward(x), expected, { atol: 1e-4 });
      layer.forward(x).sum().backward();
      expectClose(up.grad().index(0), F.linear(x, down).sum(0).mul(3), { atol: 1e-4 });

      adapter.merge();
      // A quantized product rounds its input too.
      expectClose(layer.forward(x), expected, { atol: _name === 'dense' ? 1e-4 : 0.1 });
      expect([Object.keys(net.stateDict()).sort(), up.isDeleted()]).toEqual([keys, true]);
      expect(() => adapter.merge()).toThrow(/merged/);
    }),
  );

  check('leaves a tied weight to its other user', () => {
    const net = new Tied();
    const before = snapshot(net);
    const adapter = lora(net, 'head', 1);
    for (const factor of adapter.parameters()) init.ones(factor);
    adapter.merge();
    expect(net.embedding.weight.toArray()).toEqual(before['embedding.weight']);
    expectClose(net.head.weight, net.embedding.weight.add(8));
  });

  check('takes a part of a name where no whole one matches', () => {
    const net = new ModuleDict({ q_proj: new Linear(2, 2), fc: new Linear(2, 2), k_proj: new Linear(2, 2) });
    const names = Object.keys(lora(net, '_proj').stateDict()).map((key) => key.split('.')[0]);
    expect(names).toEqual(['q_proj', 'q_proj', 'k_proj', 'k_proj']);
  });

  check('refuses a target that matches nothing, and changes nothing then', () => {
    const net = new Tied();
    const before = memory().tensors;
    expect(() => lora(net, ['head', 'typo'])).toThrow(
      new ArgumentError("lora: no Linear's name ends in 'typo'; they end in ['head']"),
    );
    expect([memory().tensors, net.head.weight.requiresGrad]).toEqual([before, true]);
  });
});

check('transformer layers pass their masks on', () => {
  const random = new Random(1);
  const decoder = new nn.TransformerDecoderLayer(4, 2, 3, { random }).eval();
  const encoder = new nn.TransformerEncoderLayer(4, 2, 3, { random }).eval();
  const [x, seen] = [0, 1].map(() => Tensor.randn([3, 4], { random }));
  const memoryMask = Tensor.from([true, true, false]);
  const short = decoder.forward(x.index(':1'), seen.index(':2'));
  expectClose(decoder.forward(x, seen, { causal: true, memoryMask }).index(':1'), short);
  expectClose(encoder.forward(x, memoryMask).index(':2'), encoder.forward(x.index(':2')));
});
