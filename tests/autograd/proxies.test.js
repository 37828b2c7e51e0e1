// What happens to tensors and layers that a state library has wrapped.
const { ArgumentError, CsrTensor, F, QuantizedTensor, Random, Tensor, scope } = require('fourlane');
const { Linear, Module, Sequential, optim } = require('fourlane/nn');
const { scoped } = require('../support');

const shallow = (target) => new Proxy(target, {});

/** Wraps each object that is read through it too, but for tensors and built-in collections. */
const deep = (target) =>
  new Proxy(target, {
    get(...args) {
      const value = Reflect.get(...args);
      return value instanceof Module ? deep(value) : value;
    },
  });

test.each(
  Object.entries({
    delete: (t) => t.delete(),
    dispose: (t) => t[Symbol.dispose](),
    isDeleted: (t) => t.isDeleted(),
    keep: (t) => t.keep(),
    shape: (t) => t.shape,
    requiresGrad: (t) => (t.requiresGrad = true),
    toArray: (t) => t.toArray(),
    toString: (t) => String(t),
    'an operand': (t) => F.add(Tensor.ones([1]), t),
    'an index': (t) => Tensor.ones([1]).index(t),
    'a weight': (t) => F.linear(Tensor.ones([1, 1]), t),
    'a part': (t) => new Module().addBuffer('buffer', t),
  }),
)(
  "a tensor's proxy is refused by name: %s",
  scoped((_name, use) => {
    const proxy = shallow(Tensor.ones([1, 1]));
    expect(() => use(proxy)).toThrow(ArgumentError);
    expect(() => use(proxy)).toThrow(/is a Proxy.*toRaw.*markRaw/);
  }),
);

class Scaled extends Module {
  #factor = 2;
  linear = this.addModule('linear', Linear.from(Tensor.ones([1, 1])));

  forward(x) {
    return this.linear.forward(x).mul(this.#factor);
  }
}

test.each([shallow, deep])('layers and optimizers work through a proxy (%#)', (wrap) => {
  const net = scope(() => wrap(new Sequential(wrap(new Scaled()))));
  const sgd = scope(() => wrap(new optim.SGD(net.parameters(), { lr: 1 })).keep());
  sgd.lr = 0.25;
  scope(() => net.forward(Tensor.ones([1, 1])).backward());
  sgd.step();
  expect([net.eval().training, net.stateDict()['0.linear.weight'].item()]).toEqual([false, 0.5]);
  net.delete();
  sgd[Symbol.dispose]();
  expect([net.isDeleted(), sgd.isDeleted()]).toEqual([true, true]);
});

test(
  'a proxy of a Random draws from the same stream',
  scoped(() => {
    const draw = (random) => [
      random.nextFloat(),
      random.nextInt(100),
      random.nextGaussian(),
      Tensor.randn([2], { random }).toArray(),
      new Linear(2, 1, { random }).weight.toArray(),
      random.getState().toArray(),
    ];
    const [plain, original] = [new Random(1), new Random(2)];
    shallow(original).setState(plain.getState());
    expect([draw(shallow(original)), draw(original)]).toEqual([draw(plain), draw(plain)]);
  }),
);

test(
  'sparse and quantized tensors work through a proxy',
  scoped(() => {
    const dense = Tensor.full([1, 32], 127);
    for (const weight of [CsrTensor.fromDense(dense), QuantizedTensor.fromDense(dense, 'q8_0')].map(shallow)) {
      expect([weight.shape, weight.toDense().get(0, 0)]).toEqual([[1, 32], 127]);
      expect(F.linear(dense, weight).item()).toBeCloseTo(32 * 127 * 127, 0);
      weight.delete();
      expect(weight.isDeleted()).toBe(true);
    }
  }),
);
