// The gradients of views and lookups are added in place, past the views in between.
const { F, Tensor, grad } = require('fourlane');
const { expectClose, scoped } = require('../support');

const READS = {
  slices: (x) => [x.index(':', 1), x.index('::-1', '1:3', 2), x.index(':'), x.index('1:1')],
  transposes: (x) => [x.permute([2, 0, 1]).index(1, '::2'), x.transpose(0, 1).diagonal().index(1)],
  reshapes: (x) => [x.transpose(0, 2).reshape([-1]).index('3::5'), x.index('1:').reshape([8, 5]).index(null, ':', 2)],
  lookups: (x) => [x.index(':', [1, 1, 3]), x.index(1).indexSelect(1, [0, 0]), x.index('::-1', ':', [2])],
  'a long chain of views': (x) => [
    Array.from({ length: 41 })
      .reduce((view) => view.transpose(0, 1), x)
      .index(3),
  ],
};

test.each(Object.entries(READS))(
  '%s count each element as often as it was read',
  scoped((_name, read) => {
    const x = Tensor.arange(0, 60, { dtype: 'float64' }).reshape([3, 4, 5]);
    const counts = Array(60).fill(0);
    for (const part of read(x)) for (const place of part.toTypedArray()) counts[place]++;
    x.requiresGrad = true;
    const loss = () =>
      F.cat(read(x).map((part) => part.flatten()))
        .pow(3)
        .sum();
    const exactly = { rtol: 1e-14, atol: 0, shape: x.shape };
    expectClose(
      grad(loss(), [x])[0],
      counts.map((count, value) => 3 * count * value ** 2),
      exactly,
    );
    let total = loss();
    for (const derivative of [(value) => 3 * value ** 2, (value) => 6 * value, () => 6]) {
      const [gradient] = grad(total, [x], { createGraph: true });
      expectClose(
        gradient,
        counts.map((count, value) => count * derivative(value)),
        exactly,
      );
      total = gradient.sum();
    }
  }),
);

test(
  'a view whose gradient is asked for is not passed over',
  scoped(() => {
    const x = Tensor.ones([2, 2], { requiresGrad: true });
    const view = x.index(':');
    const gradients = grad(view.index(0, 1).add(view.index([1]).sum()), [view, x]);
    for (const gradient of gradients)
      expect(gradient.toArray()).toEqual([
        [0, 1],
        [1, 1],
      ]);
  }),
);

test(
  'a large lookup takes a gradient of any layout',
  scoped(() => {
    const x = Tensor.zeros([3, 7, 200], { requiresGrad: true });
    const index = Array.from({ length: 70 }, (_, place) => place % 7);
    const seed = Tensor.from(index).reshape([1, 70, 1]).expand([3, 70, 200]);
    const expected = Tensor.from([0, 10, 20, 30, 40, 50, 60]).reshape([1, 7, 1]).expand(x.shape);
    expectClose(grad(x.indexSelect(1, index), [x], seed)[0], expected, { rtol: 0, atol: 0 });
  }),
);
