const fourlane = require('fourlane');
const { expectClose, scoped } = require('../support');

const { ArgumentError, DTypeError, GradError, ShapeError, Tensor } = fourlane;
const { customGrad, grad, hessian, memory, noGrad, scope } = fourlane;

const leaf = (...values) => Tensor.from(values, { requiresGrad: true });
const check = (name, body) => test(name, scoped(body));
const arrays = (tensors) => tensors.map((tensor) => tensor.toArray());
const identityWith = (backward) => customGrad((x) => x, backward);

const product = customGrad(
  (a, b) => a.mul(b),
  (g, [a, b]) => [g.mul(b), g.mul(a)],
);
const exponential = customGrad(
  (x) => Tensor.from(x.toArray().map(Math.exp), x.dtype),
  (g, _inputs, output) => [g.mul(output)],
);

check('a rule gives its gradients to backward and grad, after its tensors are deleted too', () => {
  const [x, y] = [leaf(1, 2), leaf(3, 4)];
  const loss = () => scope(() => product(product(x.mul(2), y), x).sum());
  expect(arrays(grad(loss(), [x, y]))).toEqual([
    [12, 32],
    [2, 8],
  ]);
  loss().backward();
  expect(arrays([x.grad(), y.grad()])).toEqual([
    [12, 32],
    [2, 8],
  ]);
});

check('null is no gradient, other inputs pass as they are, and the rule learns what is needed', () => {
  const [x, y] = [leaf(1, 2), leaf(3, 4)];
  const seen = [];
  const scaled = customGrad(
    (a, factor) => a.mul(factor),
    (g, [, factor], _output, needed) => seen.push(needed) && [g.mul(factor), null, null],
  );
  expect(arrays(grad(scaled(x, 3, y.exp()).sum(), [x, y]))).toEqual([
    [3, 3],
    [0, 0],
  ]);
  scaled(x, 2, y.detach()).sum().backward();
  expect(seen).toEqual([
    [true, false, true],
    [true, false, false],
  ]);
  expect([x.grad().toArray(), y.grad()]).toEqual([[2, 2], null]);
});

check('nothing is recorded without a need, and forward may return its input', () => {
  const x = leaf(1);
  const same = identityWith((g) => [g.neg()]);
  expect([same(x.detach()).requiresGrad, noGrad(() => same(x)).requiresGrad]).toEqual([false, false]);
  same(x).backward();
  expect(x.grad().toArray()).toEqual([-1]);
});

check('a rule may write to its gradOutput, which has the dtype of the output', () => {
  const [x, y] = [0, 1].map(() => Tensor.ones([2], { dtype: 'float16', requiresGrad: true }));
  const loss = y
    .clone()
    .add(identityWith((g) => [g.fill(5)])(x))
    .sum();
  expect(arrays(grad(loss, [x, y]))).toEqual([
    [5, 5],
    [1, 1],
  ]);
});

check('an exception passes through, however often, and changes nothing', () => {
  const [x, other] = [leaf(1, 2), leaf(1)];
  const failure = new RangeError('mine');
  let fails = true;
  const flaky = identityWith((g) => {
    const doubled = g.mul(2);
    if (fails) throw failure;
    return [doubled];
  });
  const loss = flaky(x).sum().add(other);
  const { tensors, bytes } = memory();
  let caught = 0;
  for (let attempt = 0; attempt < 3000; attempt++) {
    try {
      loss.backward();
    } catch (error) {
      caught += error === failure;
    }
  }
  expect([caught, x.grad(), other.grad()]).toEqual([3000, null, null]);
  expect(memory()).toMatchObject({ tensors, bytes });
  fails = false;
  loss.backward();
  expect(x.grad().toArray()).toEqual([2, 2]);
});

test.each([
  ['too many', (g) => [g, g], GradError, /an array of length 1/],
  ['nothing', () => {}, GradError, /not undefined/],
  ['a shape', (g) => [g.sum()], ShapeError, /inputs\[0\] has shape \[\], but \[2\]/],
  ['a dtype', (g) => [g.to('float64')], DTypeError, /is float64, but float32/],
  ['a number', () => [1], ArgumentError, /a Tensor or null/],
  ['a promise', async (g) => [g], ArgumentError, /promise/],
])(
  'a wrong result is refused: %s',
  scoped((_name, backward, type, message) => {
    const loss = identityWith(backward)(leaf(1, 2)).sum();
    expect(() => loss.backward()).toThrow(type);
    expect(() => loss.backward()).toThrow(message);
  }),
);

check('wrong callbacks are refused', () => {
  expect(() => customGrad((x) => x)).toThrow(/backward must be a function|backward is missing/);
  expect(() =>
    customGrad(
      () => 1,
      () => [],
    )(leaf(1)),
  ).toThrow(/the result of forward must be a Tensor/);
});

check('writes to an input or the output are found', () => {
  for (const pick of [(x) => x, (_x, y) => y]) {
    const x = leaf(1, 2);
    const y = exponential(x);
    pick(x, y).detach().fill(0);
    expect(() => y.sum().backward()).toThrow(/was written to/);
  }
});

check('a rule may run passes of its own, also over nodes that the outer one has yet to do', () => {
  const x = leaf(1, 2);
  const shared = x.mul(x);
  const cube = customGrad(
    (a) => a.pow(3),
    (g, [a]) => {
      expect(grad(shared.sum(), [x], { retainGraph: true })[0].toArray()).toEqual([2, 4]);
      a.requiresGrad = true;
      product(a, a.square()).backward({ gradient: g });
      return [a.grad()];
    },
  );
  const loss = cube(shared).add(shared).sum();
  noGrad(() => loss.backward());
  expect(x.grad().toArray()).toEqual([8, 196]);
});

check('a rule that frees the outer graph makes the outer pass throw', () => {
  const x = leaf(1, 2);
  const shared = x.exp();
  const loss = identityWith((g) => grad(shared.sum(), [x]) && [g])(shared).sum();
  expect(() => loss.backward()).toThrow(/freed this graph/);
  expect(x.grad()).toBeNull();
});

check('second derivatives flow through the inputs and the output', () => {
  const x = Tensor.from([0, 1], 'float64');
  const curvature = hessian((v) => product(exponential(v), v).sum(), x);
  expectClose(
    curvature,
    [
      [2, 0],
      [0, 3 * Math.E],
    ],
    { rtol: 1e-14 },
  );
});

check('createGraph refuses a rule that leaves the graph', () => {
  const x = leaf(1, 2);
  const loss = identityWith((g) => [Tensor.from(g.toArray())])(x).sum();
  expect(() => grad(loss, [x], { createGraph: true })).toThrow(GradError);
  expect(grad(loss, [x])[0].toArray()).toEqual([1, 1]);
});

test('a rule is let go with its node', async () => {
  require('node:v8').setFlagsFromString('--expose-gc');
  const collect = require('node:vm').runInNewContext('gc');
  const x = leaf(1);
  const record = () => {
    const backward = (g) => [g];
    return { rule: new WeakRef(backward), output: identityWith(backward)(x) };
  };
  const [living, deleted, freed] = [record(), record(), record()];
  deleted.output.delete();
  freed.output.backward();
  await new Promise((resolve) => setTimeout(resolve));
  collect();
  expect([living, deleted, freed].map(({ rule }) => typeof rule.deref())).toEqual([
    'function',
    'undefined',
    'undefined',
  ]);
  for (const tensor of [x, living.output, freed.output]) tensor.delete();
});
