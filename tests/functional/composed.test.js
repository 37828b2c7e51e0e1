// What the fixtures cannot show of the rarer functions: chance, fusing, long inputs and the factories.
const { ArgumentError, DTypeError, F, Random, ShapeError, Tensor, fuse, hessian, memory } = require('fourlane');
const { expectClose, scoped } = require('../support');

const summary = (tensor) => [tensor.dtype, tensor.shape, tensor.toArray()];

test.each([
  (x, y) => x.asinh().add(y.acosh()).add(x.div(9).atanh()),
  (x, y) => x.hypot(y).copysign(x).lerp(y, 0.3),
  (x, y) => y.lgamma().add(x.erfc()).logsigmoid(),
  (x, y) => x.isclose(y, { rtol: 0.5 }).logicalOr(x.isclose(0)),
])(
  '%s equals its unfused form',
  scoped((fn) => {
    for (const dtype of ['float32', 'float64', 'float16']) {
      const [x, y] = [Tensor.from([[-3], [0], [2]], dtype), Tensor.from([1, 3, 7], dtype)];
      expect(summary(fuse(fn)(x, y))).toEqual(summary(fn(x, y)));
    }
  }),
);

test(
  'shifts can be fused, and a function of shapes says that it cannot',
  scoped(() => {
    const x = Tensor.from([-3, 64], 'int8');
    expect(fuse((a) => a.bitwiseLeftShift(1).bitwiseRightShift(2))(x).toArray()).toEqual([-2, -32]);
    expect(() => fuse((a) => a.glu())(x)).toThrow(/^glu: .*fuse/);
  }),
);

test(
  'a number beside a tensor keeps the precision of that tensor',
  scoped(() => {
    const x = Tensor.from([0.1], 'float64');
    expect([x.isclose(0.1, { rtol: 0, atol: 0 }).item(), F.isclose(0.1, x, { rtol: 0, atol: 0 }).item()]).toEqual([
      1, 1,
    ]);
    expect([x.l1Loss(0.1).item(), F.huberLoss(0.1, x).item()]).toEqual([0, 0]);
    expect(Tensor.from([1, 2], 'uint8').searchsorted(-1).item()).toBe(0);
    expect(Tensor.from([255], 'uint8').isclose(256, 0.01).item()).toBe(1);
  }),
);

test(
  'an error names the function that was called, and leaves nothing behind',
  scoped(() => {
    const x = Tensor.ones([2, 3]);
    const { tensors, bytes } = memory();
    expect(() => x.nanmean(5)).toThrow(/^nanmean: dim 5 is out of range/);
    expect(() => x.nanmean(5)).toThrow(ShapeError);
    expect(() => F.bincount([[1]])).toThrow(/^bincount: input must have rank 1/);
    expect(() => F.bincount([2n ** 40n])).toThrow(/^bincount: /);
    expect(() => x.repeatInterleave([2n ** 62n, 2n ** 62n], 0)).toThrow(/^repeatInterleave: .*too many/);
    expect(memory()).toMatchObject({ tensors, bytes });
  }),
);

const SIZE = 200_001;
test.each([
  ['rising', (place) => place],
  ['falling', (place) => -place],
  ['equal', () => 7],
  ['rising and then falling', (place) => Math.min(place, SIZE - place)],
  ['periodic', (place) => (place * 7919) % 101],
])(
  'selection finds the ranks among many %s values',
  scoped((_, valueAt) => {
    const values = Float64Array.from({ length: SIZE }, (_, place) => valueAt(place));
    const x = Tensor.from(values);
    values.sort();
    expect(x.median().item()).toBe(values[(SIZE - 1) / 2]);
    const eighths = [0, 1, 2, 3, 4, 5, 6, 7, 8].map((part) => part / 8);
    expectClose(
      x.quantile(eighths),
      eighths.map((q) => values[q * (SIZE - 1)]),
      { rtol: 0, atol: 0 },
    );
  }),
);

test(
  'binaryCrossEntropy bounds its gradient at 0 and 1, as PyTorch defines it',
  scoped(() => {
    const [points, targets] = [
      [0, 0, 1, 1, 1e-13],
      [0, 1, 0, 1, 1],
    ];
    const x = Tensor.from(points, { dtype: 'float64', requiresGrad: true });
    x.binaryCrossEntropy(Tensor.from(targets, 'float64'), { reduction: 'sum' }).backward();
    expectClose(
      x.grad(),
      points.map((p, place) => (p - targets[place]) / Math.max(p * (1 - p), 1e-12)),
    );
  }),
);

test.each([
  [
    [5, 0, 3],
    [0, 3, 0, 3, 0, 5, 0, 5, 0],
  ],
  [
    [0, 0, 3],
    [0, 3, 0, 3, 0, 0, 0, 0, 0],
  ],
  [
    [0, 0, 0],
    [0, 0, 0, 0, 0, 0, 0, 0, 0],
  ],
])(
  "scatterReduce's product of %j has, by each two factors, the third as its derivative",
  scoped((factors, expected) => {
    const product = (x) => Tensor.ones([1]).scatterReduce(0, [0, 0, 0], x, 'prod').sum();
    expectClose(hessian(product, Tensor.from(factors)).flatten(), expected);
  }),
);

test(
  'bernoulli draws with the given probabilities',
  scoped(() => {
    const chances = Tensor.from([0, 0.1, 0.75, 1], 'float16');
    const draws = chances.expand(20_000, 4).bernoulli({ random: new Random(1) });
    expect(draws.dtype).toBe('float16');
    const means = draws.mean(0, { dtype: 'float32' });
    expectClose(means, [0, 0.1, 0.75, 1], { atol: 0.015 });
    expect([means.get(0), means.get(3)]).toEqual([0, 1]);
    expect(draws.equal(chances.expand(20_000, 4).bernoulli({ random: new Random(1) }))).toBe(true);
    expect(Tensor.zeros([2], 'int8').bernoulli(1).toArray()).toEqual([1, 1]);
    for (const wrong of [-0.1, 1.1, NaN]) expect(() => Tensor.from([wrong]).bernoulli()).toThrow(ArgumentError);
    expect(() => Tensor.ones([1], 'int32').bernoulli()).toThrow(DTypeError);
  }),
);

test(
  'the factories take shape and dtype from a tensor',
  scoped(() => {
    const model = Tensor.zeros([2, 3], 'float64');
    expect(summary(Tensor.fullLike(model, 0.1))).toEqual(summary(Tensor.full([2, 3], 0.1, 'float64')));
    expect(Tensor.fullLike(model, 3, 'int8').dtype).toBe('int8');
    expect(() => Tensor.fullLike(model.to('int8'), 0.5)).toThrow(/^fullLike: /);
    for (const [name, options] of Object.entries({ randn: { mean: 3, std: 2 }, uniform: { min: -2, max: -1 } })) {
      expect(summary(Tensor[`${name}Like`](model, { ...options, random: new Random(2) }))).toEqual(
        summary(Tensor[name]([2, 3], 'float64', { ...options, random: new Random(2) })),
      );
      expect(() => Tensor[`${name}Like`](model.to('int8'))).toThrow(DTypeError);
    }
  }),
);

test(
  'logspace gives powers',
  scoped(() => {
    expect(summary(Tensor.logspace(-1, 2, 4))).toEqual(['float32', [4], [Math.fround(0.1), 1, 10, 100]]);
    expect(Tensor.logspace(3, 0, 4, { base: 2, dtype: 'int32' }).toArray()).toEqual([8, 4, 2, 1]);
    expectClose(Tensor.logspace(0, 1, 3, 'float64'), [1, Math.sqrt(10), 10], { rtol: 1e-15, atol: 0 });
    expect([Tensor.logspace(2, 9, 1).toArray(), Tensor.logspace(0, 1, 0).shape]).toEqual([[100], [0]]);
    expect(() => Tensor.logspace(0, 1, 3, 'int32')).toThrow(/^logspace: /);
    expect(() => Tensor.logspace(0, 1, -1)).toThrow(/^logspace: /);
  }),
);
