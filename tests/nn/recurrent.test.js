const { ArgumentError, DTypeError, Random, ShapeError, Tensor, grad, memory, noGrad, scope } = require('fourlane');
const nn = require('fourlane/nn');
const { expectClose, scoped } = require('../support');
const { decode, mapValues } = require('./support.js');
const CASES = require('../fixtures/nn/recurrent.json');

const check = (name, body) => test(name, scoped(body));
const sumOfSines = (tensors) => tensors.map((each) => each.sin().sum()).reduce((a, b) => a.add(b));

// Float32 takes the kernel, and float64 the composed ops.
describe.each([
  ['float32', { rtol: 1e-4, atol: 1e-5 }],
  ['float64', { rtol: 1e-9, atol: 1e-11 }],
])('in %s', (dtype, tolerance) => {
  const expectAll = (actual, expected) => {
    expect(actual).toHaveLength(expected.length);
    actual.forEach((tensor, index) => expectClose(tensor, expected[index], tolerance));
  };

  test.each(CASES.map((entry) => [entry.text, entry]))(
    "%s has PyTorch's keys, outputs, and first and second derivatives",
    scoped((text, entry) => {
      const layer = new nn[entry.name](...entry.args, { ...entry.options, dtype });
      expect([String(layer), Object.keys(layer.stateDict())]).toEqual([text, Object.keys(entry.state)]);
      layer.loadStateDict(mapValues(entry.state, decode));
      const inputs = entry.inputs.map((input) => Object.assign(decode({ ...input, dtype }), { requiresGrad: true }));
      const [x, h, c] = inputs;
      const forward = () => {
        const result = layer.forward(x, c ? { h, c } : h);
        return result instanceof Tensor ? { h: result } : result;
      };
      const before = memory().tensors;
      const outputs = forward();
      expect(memory().tensors - before).toBe(Object.keys(entry.outputs).length);
      expect(Object.keys(outputs)).toEqual(Object.keys(entry.outputs));
      expectAll(Object.values(outputs), Object.values(entry.outputs));
      expectAll(Object.values(noGrad(forward)), Object.values(entry.outputs));
      const leaves = [...inputs, ...layer.parameters()];
      expectAll(grad(sumOfSines(Object.values(outputs)), leaves), entry.gradients);
      const recorded = grad(sumOfSines(Object.values(forward())), leaves, { createGraph: true });
      expectAll(recorded, entry.gradients);
      expectAll(grad(recorded[0].square().sum(), leaves), entry.second);
    }),
  );
});

test.each([false, true])(
  'a sequence in two parts has the gradients of the whole, with createGraph %s',
  scoped((createGraph) => {
    const random = new Random(1);
    const lstm = new nn.LSTM(3, 37, { random });
    const x = Tensor.randn([6, 9, 3], { random });
    const whole = grad(lstm.forward(x).h.sum(), lstm.parameters());
    const { h, c } = lstm.forward(x.index(':2'));
    const parts = grad(lstm.forward(x.index('2:'), { h, c }).h.sum(), lstm.parameters(), { createGraph });
    parts.forEach((part, index) => expectClose(part, whole[index], { rtol: 1e-4, atol: 1e-4 }));
  }),
);

check('dropout acts between layers, and only in training mode', () => {
  const x = Tensor.ones([2, 1, 2]);
  const differs = (gru) => scope(() => gru.forward(x).output.ne(gru.eval().forward(x).output).any().item());
  expect([1, 2].map((layers) => differs(new nn.GRU(2, 3, layers, { dropout: 1 })))).toEqual([0, 1]);
});

check('the weights start within ±1/√hiddenSize, and an empty batch passes', () => {
  const lstm = new nn.LSTM(9, 100, { random: new Random(1) });
  for (const parameter of lstm.parameters()) expect(parameter.abs().amax().item()).toBeCloseTo(0.1, 2);
  expect(lstm.forward(Tensor.zeros([2, 0, 9])).output.shape).toEqual([2, 0, 100]);
});

test.each([
  [() => [Tensor.zeros([2, 1, 4])], ShapeError, /input must have shape \[steps, batch, 2\]/],
  [() => [Tensor.zeros([0, 1, 2])], ShapeError, /no steps/],
  [() => [Tensor.zeros([2, 1, 2], 'float64')], DTypeError, /float64/],
  [() => [Tensor.zeros([2, 1, 2]), { c: Tensor.zeros([1, 3]) }], ShapeError, /c must have shape \[1, 1, 3\]/],
  [() => [Tensor.zeros([2, 1, 2]), Tensor.zeros([1, 1, 3])], ArgumentError, /\{ h, c \}/],
])(
  'an LSTM refuses a wrong call (%#)',
  scoped((args, type, message) => {
    const call = () => new nn.LSTM(2, 3).forward(...args());
    expect(call).toThrow(type);
    expect(call).toThrow(message);
  }),
);
