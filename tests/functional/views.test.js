// What the fixtures cannot show: that views share, and what the getters do.
const { ArgumentError, F, ShapeError, Tensor, memory } = require('fourlane');
const { scoped } = require('../support');

test(
  'T and mT are views with the last two axes swapped',
  scoped(() => {
    const x = Tensor.arange(6).reshape(2, 3);
    expect(x.T.flatten().toArray()).toEqual([0, 3, 1, 4, 2, 5]);
    expect(x.T).not.toBe(x.T);
    x.T.set([2, 0], 9);
    expect(x.unsqueeze(0).mT.get(0, 2, 0)).toBe(9);
    expect([Tensor.zeros([4]).T.shape, Tensor.zeros([]).T.shape, Tensor.zeros([]).mT.shape]).toEqual([[4], [], []]);
    expect(() => Tensor.zeros([4]).mT).toThrow(/^mT: .* rank at least 2/);
    expect(() => x.unsqueeze(0).T).toThrow(ShapeError);
  }),
);

test(
  'walking a tensor makes no handle, and a program may keep its own T',
  scoped(() => {
    const x = Tensor.zeros([2, 2]);
    const before = memory().tensors;
    const read = [{ ...x }, JSON.stringify(x), require('node:util').inspect(x, { showHidden: true, getters: true })];
    for (const key in x) read.push(x[key]);
    expect(memory().tensors).toBe(before);
    x.T = 300;
    expect([x.T, Tensor.zeros([1, 2]).T.shape]).toEqual([300, [2, 1]]);
  }),
);

test(
  'unbind, movedim and unfold share their storage',
  scoped(() => {
    const x = Tensor.zeros([2, 4]);
    x.unbind(1)[3].fill(1);
    expect(Tensor.zeros([0, 2]).unbind()).toEqual([]);
    x.movedim(0, 1).set([0, 1], 2);
    x.unfold(1, 3, 1).index(0, 1).index('1:2').fill(3);
    expect(x.flatten().toArray()).toEqual([0, 0, 3, 1, 2, 0, 0, 1]);
  }),
);

test(
  'windows that overlap refuse every write',
  scoped(() => {
    const x = Tensor.zeros([2, 7]);
    for (const windows of [x.unfold(1, 3, 1), x.unfold(1, 3, 2).mT, x.index('::-1', '::-2').unfold(1, 2, 1)]) {
      const ones = Tensor.onesLike(windows);
      expect(() => windows.assign(ones)).toThrow(/^assign: .*overlap/);
      expect(() => windows.fill(1)).toThrow(ArgumentError);
      expect(() => windows.set([[0]], 1)).toThrow(ArgumentError);
    }
    expect(x.sum().item()).toBe(0);
  }),
);

test(
  'instanceNorm refuses running statistics that it would have to update',
  scoped(() => {
    const statistics = { runningMean: Tensor.zeros([2]), runningVar: Tensor.ones([2]) };
    expect(() => F.instanceNorm(Tensor.ones([1, 2, 3]), statistics)).toThrow(/^instanceNorm: .*useInputStats/);
  }),
);
