// The options of a backward pass, and what is built on them.
const fourlane = require('fourlane');
const { expectClose, scoped } = require('../support');

const { ArgumentError, CsrTensor, DTypeError, F, QuantizedTensor, ShapeError, Tensor } = fourlane;
const { grad, hessian, jacobian, memory, noGrad, scope } = fourlane;

const leaf = (...values) => Tensor.from(values, { requiresGrad: true });
const check = (name, body) => test(name, scoped(body));
const slope = (output, x) => grad(output.sum(), [x], { createGraph: true })[0];

describe('a seed', () => {
  check('weights the output, and is not written to', () => {
    const [x, seed] = [leaf(1, 2), Tensor.from([3, 4])];
    expect(grad(x.square(), [x], { gradOutput: seed })[0].toArray()).toEqual([6, 16]);
    x.backward({ gradient: seed });
    x.add(x.index(0)).backward(seed);
    expect([x.grad().toArray(), seed.toArray()]).toEqual([
      [13, 8],
      [3, 4],
    ]);
  });

  check('must be a float tensor of its shape', () => {
    const y = leaf(1, 2).exp();
    expect(() => y.backward({ gradient: Tensor.ones([1]) })).toThrow(ShapeError);
    expect(() => y.backward({ gradient: Tensor.ones([2], 'int32') })).toThrow(DTypeError);
    expect(() => y.backward({ gradOutput: y })).toThrow(ArgumentError);
  });
});

check('retainGraph keeps the graph for one more pass, and createGraph implies it', () => {
  const x = leaf(3);
  const loss = x.square();
  loss.backward({ retainGraph: true });
  grad(loss, [x], { createGraph: true });
  loss.backward();
  expect([x.grad().item(), x.grad().requiresGrad]).toEqual([12, false]);
  expect(() => loss.backward()).toThrow(/retainGraph/);
});

describe('createGraph', () => {
  check('goes to any order, down to zeros, also inside noGrad', () => {
    const x = leaf(2, 3);
    let derivative = x
      .index(0)
      .mul(x.index([0]))
      .mul(x.index(':').index('0:1'));
    const values = [1, 2, 3, 4, 5].map(() => {
      const total = derivative.sum();
      derivative = noGrad(() => grad(total, [x], { createGraph: true }))[0];
      return derivative.get(0);
    });
    expect(values).toEqual([12, 12, 6, 0, 0]);
  });

  check('adds up on a leaf without writing to a gradient that a graph has saved', () => {
    const x = leaf(2);
    x.pow(3).backward({ createGraph: true });
    const penalty = x.grad().square();
    x.square().backward({ createGraph: true });
    expect([x.grad().item(), slope(x.grad(), x).item()]).toEqual([16, 14]);
    x.mul(1).backward();
    expect([x.grad().item(), x.grad().requiresGrad]).toEqual([17, false]);
    expect(grad(penalty, [x])[0].item()).toBe(288);
  });

  test.each([
    ['zeroGrad', (x) => x.zeroGrad()],
    ['freezing', (x) => (x.requiresGrad = false)],
    ['deleting the leaf', (x) => x.delete()],
  ])("leaves a leaf's cycle that %s frees", (_name, end) => {
    const before = memory().bytes;
    const x = Tensor.ones([1000], { requiresGrad: true });
    scope(() => x.exp().square().sum().backward({ createGraph: true }));
    x.contiguous().delete();
    expect(scope(() => x.grad().requiresGrad)).toBe(true);
    end(x);
    expect(memory().bytes - before).toBeLessThan(4100);
    x.delete();
    expect(memory().bytes).toBe(before);
  });

  test('makes no cycle for a leaf that is already deleted', () => {
    const before = memory().bytes;
    scope(() => scope(() => leaf(1, 2).square().sum()).backward({ createGraph: true }));
    expect(memory().bytes).toBe(before);
  });

  check('passes through sparse and quantized weights', () => {
    const dense = Tensor.arange(0, 96, { dtype: 'float32' }).sin().relu().reshape([3, 32]);
    for (const weight of [CsrTensor.fromDense(dense), QuantizedTensor.fromDense(dense, 'q8_0')]) {
      const matrix = weight.toDense();
      const curvature = hessian((v) => F.linear(v, weight).square().sum(), Tensor.ones([32]));
      expectClose(curvature, matrix.transpose(0, 1).matmul(matrix).mul(2));
    }
  });
});

describe('jacobian and hessian', () => {
  check("have the output's axes, then the input's", () => {
    const matrix = Tensor.from([
      [1, 2],
      [3, 4],
      [5, 6],
    ]);
    const x = Tensor.from([[1], [2]]);
    expectClose(
      jacobian((v) => matrix.matmul(v), x),
      matrix.reshape([3, 1, 2, 1]),
    );
    expectClose(
      hessian((v) => matrix.matmul(v).square().sum(), x),
      [[[[70], [88]]], [[[88], [112]]]],
    );
    expect(x.requiresGrad).toBe(false);
  });

  check('give zeros for a constant or linear function, and work inside noGrad', () => {
    const [x, captured] = [leaf(1, 2), leaf(5)];
    expect(jacobian(() => captured.exp(), x).toArray()).toEqual([[0, 0]]);
    expect(jacobian(() => Tensor.scalar(1), x).toArray()).toEqual([0, 0]);
    expect(hessian((v) => v.sum(), x).toArray()).toEqual([
      [0, 0],
      [0, 0],
    ]);
    expect(noGrad(() => hessian((v) => v.prod(), x)).toArray()).toEqual([
      [0, 1],
      [1, 0],
    ]);
    expect(jacobian((v) => v, Tensor.zeros([0])).shape).toEqual([0, 0]);
    expect([x.grad(), captured.grad()]).toEqual([null, null]);
  });

  check('refuse what has none', () => {
    expect(() => jacobian((v) => v, Tensor.ones([1], 'int32'))).toThrow(DTypeError);
    expect(() => jacobian((v) => v.argmax(), leaf(1))).toThrow(DTypeError);
    expect(() => hessian((v) => v, leaf(1, 2))).toThrow(/hessian: fn must return one element/);
    expect(() => jacobian((v) => [v], leaf(1))).toThrow(ArgumentError);
  });
});

check('a write of a recorded value names the ops that keep its gradient', () => {
  expect(() => Tensor.zeros([2, 1]).set([0], leaf(1).mul(2))).toThrow(/stack, cat or scatter/);
});
