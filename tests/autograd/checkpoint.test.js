const { ArgumentError, GradError, Random, Tensor, checkpoint, grad, memory, noGrad, scope } = require('fourlane');
const { expectClose, scoped } = require('../support');

const leaf = (...values) => Tensor.from(values, { requiresGrad: true });
const check = (name, body) => test(name, scoped(body));
const arrays = (tensors) => tensors.map((tensor) => tensor.toArray());
const directly = (fn, ...inputs) => fn(...inputs);

check('captured leaves and intermediates get their gradients once, from backward and from grad', () => {
  const [x, w] = [leaf(2), leaf(3)];
  const loss = () => {
    const doubled = w.mul(2);
    return checkpoint((a, b, factor) => a.mul(b).mul(w).mul(doubled).mul(x).mul(factor), x, x, 5);
  };
  // 10 x³ w²
  expect(arrays(grad(loss(), [x, w]))).toEqual([[1080], [480]]);
  expect(arrays(grad(loss(), [w]))).toEqual([[480]]);
  expect(w.grad()).toBeNull();
  loss().backward();
  expect(arrays([x.grad(), w.grad()])).toEqual([[1080], [480]]);
});

check('parameters get gradients where no input needs one', () => {
  const w = leaf(3, 4);
  checkpoint((ids) => w.indexSelect(0, ids).square(), Tensor.from([1], 'int32')).backward();
  expect(w.grad().toArray()).toEqual([0, 8]);
});

check('it nests, can be passed twice, and has second derivatives', () => {
  const [x, w] = [leaf(2), leaf(3)];
  const y = checkpoint((a) => checkpoint((b) => b.square().mul(w), a).mul(a), x);
  const [slope] = grad(y, [x], { createGraph: true });
  expect(arrays([slope, ...grad(slope.add(y), [x, w])])).toEqual([[36], [72], [20]]);
});

check('fn may return its input, a constant, or a gradient of its own', () => {
  const x = leaf(2);
  expect(
    grad(
      checkpoint((a) => a, x),
      [x],
    )[0].item(),
  ).toBe(1);
  expect(checkpoint((a) => a.detach(), x).requiresGrad).toBe(false);
  expect(noGrad(() => checkpoint((a) => a.exp(), x)).requiresGrad).toBe(false);
  const slope = checkpoint((a) => grad(a.pow(3), [a], { createGraph: true })[0], x);
  expect(grad(slope, [x])[0].item()).toBe(12);
});

check('dropout repeats on each stream, and the streams go on as without it', () => {
  const train = (call) => {
    Random.seed(1);
    const random = new Random(2);
    const x = Tensor.ones([64], { requiresGrad: true });
    const inner = (h) => h.dropout(0.2, { random }).mul(random.nextFloat());
    const block = (h) => call(inner, h.dropout(0.2)).add(h);
    const y = call(block, call(block, x));
    const between = Tensor.randn([2]);
    y.sum().backward();
    return [...arrays([y, x.grad(), between, Tensor.randn([2])]), random.nextFloat()];
  };
  expect(train(checkpoint)).toEqual(train(directly));
});

check('the graph keeps the inputs alone', () => {
  const x = Tensor.ones([10_000], { requiresGrad: true });
  const chain = (h) => h.sin().cos().tanh().sin().exp();
  const before = memory().bytes;
  const loss = scope(() => checkpoint(chain, checkpoint(chain, x)).sum());
  expect(memory().bytes - before).toBeLessThan(x.nbytes + 100);
  expectClose(grad(loss, [x])[0], grad(chain(chain(x)).sum(), [x])[0], { rtol: 0, atol: 0 });
});

check('a write to an input, or to what fn has captured, is found', () => {
  for (const written of [0, 1, 2]) {
    const tensors = [leaf(1), leaf(2), Tensor.from([3])];
    const y = checkpoint((a) => a.add(tensors[1]).mul(tensors[2]).sin(), tensors[0]);
    tensors[written].detach().fill(0);
    expect(() => y.backward()).toThrow(/was written to/);
  }
});

check('an fn that does not repeat itself is refused', () => {
  const x = leaf(1);
  let factor = leaf(2);
  const y = checkpoint((a) => a.mul(factor), x);
  factor = leaf(3);
  expect(() => y.backward()).toThrow(/did not repeat itself/);
  expect(() => checkpoint((a) => a.dropout(0.5, { random: new Random() }), x).backward()).toThrow(GradError);
  expect(() => checkpoint((a) => [a], x)).toThrow(ArgumentError);
});

check('an exception in the second run changes nothing', () => {
  const x = leaf(3);
  let runs = 0;
  const y = checkpoint((a) => {
    const square = a.square();
    if (++runs === 2) throw new RangeError('mine');
    return square;
  }, x);
  const { tensors, bytes } = memory();
  expect(() => y.backward()).toThrow(RangeError);
  expect(memory()).toMatchObject({ tensors, bytes });
  y.backward();
  expect(x.grad().item()).toBe(6);
});
