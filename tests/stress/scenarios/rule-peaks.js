// The memory of gradient rules. The calls of `rules` are those of tests/fixtures/autograd/rule_peaks.py.
const { F, Tensor, grad, memory, scope } = require('fourlane');

const SIZE = 256;
const leaf = (shape) => Tensor.full(shape, 1.001, { requiresGrad: true });

/** The most that `work` adds to the bytes in use. The peak never falls, so ballast first fills the room below it. */
function peakOf(work) {
  return scope(() => {
    Tensor.zeros([memory().peakBytes - memory().bytes], { dtype: 'uint8' });
    const before = memory().bytes;
    work();
    return memory().peakBytes - before;
  });
}

function chain(x, step) {
  let end = x.reshape(x.shape);
  for (let link = 0; link < 10; link++) {
    const last = end;
    end = scope(() => step(last));
    last.delete();
  }
  return end;
}

function rules() {
  const rows = Tensor.arange(0, SIZE, { dtype: 'int64' }).flip(0);
  const places = rows.expand([SIZE, SIZE]).contiguous();
  const mask = places.remainder(2).eq(0);
  const calls = {
    sum: (x) => x,
    mean: (x) => x.mean(0),
    cast: (x) => x.to('float64'),
    half: (x) => x.to('float16').exp(),
    reshape: (x) => x.transpose(0, 1).reshape([-1]),
    slice: (x) => x.index('1:'),
    diagonal: (x) => x.diagonal(),
    cat: (x, y) => F.cat([x, y], 1),
    flip: (x) => x.flip(0),
    roll: (x) => x.roll(3, 1),
    tile: (x) => x.tile([2, 2]),
    tril: (x) => x.tril(),
    pad: (x) => x.pad([1, 1, 1, 1]),
    indexSelect: (x) => x.indexSelect(0, rows),
    gather: (x) => x.gather(1, places),
    scatter: (x, y) => x.scatter(1, places, y),
    scatterAdd: (x, y) => x.scatterAdd(1, places, y),
    maskedSelect: (x) => x.maskedSelect(mask),
    sort: (x) => x.sort(1).values,
    interpolate: (x) => x.reshape([1, 4, SIZE / 2, SIZE / 2]).interpolate({ scaleFactor: 2, mode: 'bilinear' }),
    prod: (x) => x.prod(1),
    amax: (x) => x.amax(1),
    max: (x) => x.max(1).values,
    cumsum: (x) => x.cumsum(1),
    cumprod: (x) => x.cumprod(1),
    softmax: (x) => x.softmax(1),
    'softmax across': (x) => x.softmax(0),
    logSoftmax: (x) => x.logSoftmax(1),
    crossEntropy: (x) => x.crossEntropy(rows),
    mseLoss: F.mseLoss,
    add: F.add,
    mul: F.mul,
    div: F.div,
    pow: F.pow,
    atan2: F.atan2,
    maximum: F.maximum,
    broadcast: (x, y) => x.mul(y.index(0)),
    outer: (x, y) => x.index(0).unsqueeze(1).mul(y.index(0)),
    where: (x, y) => F.where(mask, x, y),
    maskedFill: (x) => x.maskedFill(mask, 0),
    clamp: (x) => x.clamp(0, 1),
    gelu: (x) => x.gelu(),
    mish: (x) => x.mish(),
    'chain of add': (x, y) => chain(x, (h) => h.add(y)),
    'chain of scaling': (x) => chain(x, (h) => scope(() => scope(() => h.mul(2).neg()).div(3)).sub(1)),
    'chain of relu': (x) => chain(x, (h) => h.add(1).relu()),
    'chain of sin': (x) => chain(x, (h) => h.sin().add(1)),
    'chain of floor': (x) => chain(x, F.floor),
    'chain of where': (x, y) => chain(x, (h) => F.where(mask, h, y)),
    'chain of dropout': (x) => chain(x, (h) => h.dropout(0.5)),
  };
  const measure = (call) => {
    const [x, y] = [leaf([SIZE, SIZE]), leaf([SIZE, SIZE])];
    return peakOf(() => scope(() => call(x, y).sum()).backward());
  };
  return Object.fromEntries(Object.entries(calls).map(([name, call]) => [name, scope(() => measure(call))]));
}

/** For loops that read a tensor part by part: the peak of the backward pass, in gradients of the whole. */
function loops(createGraph) {
  const steps = 32;
  const at = (t) => Tensor.from([t], 'int32');
  const reads = {
    index: (x) => (t) => x.index(':', t),
    'index within a range': (x) => (t) => x.index('0:31', t, '1:'),
    'index of a transpose': (x) => (t) => x.transpose(0, 1).index(t),
    'index of a reshape': (x) => (t) => x.reshape([-1, 4 * 512]).index(t),
    unbind: (x) => {
      const parts = x.unbind(1);
      return (t) => parts[t];
    },
    'index by a list': (x) => (t) => x.index(':', [t]),
    indexSelect: (x) => (t) => x.indexSelect(1, at(t)),
    embedding: (x) => {
      const table = x.reshape([-1, 512]);
      return (t) => F.embedding(at(t), table);
    },
    gather: (x) => (t) => x.gather(1, at(t).expand([32, 1, 512])),
  };
  const measure = (reader) => {
    const x = leaf([32, steps, 512]);
    const read = reader(x);
    const loss = Array.from({ length: steps }, (_, t) => read(t).sum()).reduce((sum, term) => sum.add(term));
    const seed = leaf([]);
    return peakOf(() => grad(loss, [x], { gradOutput: seed, createGraph })) / x.nbytes;
  };
  return Object.fromEntries(Object.entries(reads).map(([name, reader]) => [name, scope(() => measure(reader))]));
}

module.exports = { loops, rules };
