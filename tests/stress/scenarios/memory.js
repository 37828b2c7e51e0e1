const { F, Tensor, memory, scope } = require('fourlane');
const { errorOf, stillWorks } = require('../support/outcome.js');

const MIB = 2 ** 20;

/** Allocates tensors of `bytes` until that fails. Each ends in its own number; the rest is left untouched. */
function exhaust(bytes) {
  const held = [];
  const error = errorOf(() => {
    for (;;)
      held.push(
        Tensor.zeros([bytes / 4])
          .set([-1], held.length)
          .keep(),
      );
  });
  return { held, error };
}

function runsOut(bytes) {
  const early = scope(() => Tensor.from([1, 2, 3]).toTypedArray());
  const { held, error } = exhaust(bytes);
  const { heapBytes, bytes: used } = memory();
  const intact = held.every((x, number) => x.get(-1) === number && x.get(0) === 0);
  held.pop().delete();
  const goesOn = errorOf(() => Tensor.ones([bytes / 4])) === undefined && stillWorks();
  held.forEach((x) => x.delete());
  return { error: error.name, heapBytes, used, intact, early: [...early], goesOn, left: memory().bytes };
}

/** What may leave something of the library's own above a large tensor. */
const HISTORIES = {
  nothing() {},
  'many handles': () => Array.from({ length: 5000 }, () => Tensor.scalar(1)),
  'a long list of arguments': () => F.cat(Array(5000).fill(Tensor.ones([1]))),
  'many results': () => Tensor.ones([5000]).split(1),
  'an error': () => errorOf(() => F.cat([...Array(5000).fill(Tensor.ones([1])), Tensor.ones([1, 1])])),
  'a graph': () => Tensor.ones([9], { requiresGrad: true }).exp().sum().backward(),
  'a full heap': () => exhaust(64).held.forEach((piece) => piece.delete()),
};

/** The histories after which, with no tensor alive, `wanted` bytes are not to be had. */
function pinningHistories(earlier, wanted) {
  return Object.keys(HISTORIES).filter((name) => {
    scope(() => void [Tensor.zeros([earlier], 'uint8'), HISTORIES[name]()]);
    return errorOf(() => Tensor.zeros([wanted], 'uint8').delete()) !== undefined;
  });
}

/** Ops that need a result and scratch memory, on a [128, 128] input. */
const OPS = {
  add: (x) => F.add(x, x.to('float64')),
  matmul: (x) => F.matmul(x, x.transpose(0, 1)),
  linear: (x) => F.linear(x, x.to('float16'), x.index(0), { activation: 'gelu' }),
  attention: (x) => F.scaledDotProductAttention(x, x, x, { causal: true }),
  conv2d: (x) => F.conv2d(x.reshape([1, 16, 32, 32]), x.flatten().index(':2304').reshape([16, 16, 3, 3])),
  interpolate: (x) => F.interpolate(x.reshape([1, 1, 128, 128]), { size: 150, mode: 'bicubic' }),
  softmax: (x) => F.softmax(x, 0),
  variance: (x) => F.var(x, 0),
  sort: (x) => F.sort(x, 0).indices,
  index: (x) => x.index(x.gt(0)),
  overlap: (x) => ((copy) => copy.assign(copy.transpose(0, 1)))(x.clone()),
  split: (x) => F.cat(F.split(x, 1)),
  einsum: (x) => F.einsum('ij,kj,kl->li', x, x, x),
  from: (x) => Tensor.from(x.toArray()),
};

/** Tries each op with ever more room: it fails cleanly until it gives what it gives with room to spare. */
function opsWithLittleRoom() {
  const x = Tensor.init([128, 128], ([row, column]) => ((row * 7 + column * 3) % 11) - 5);
  const bytesFrom = (op) => scope(() => Buffer.from(op(x).toByteArray()));
  return Object.entries(OPS).map(([name, op]) => {
    const expected = bytesFrom(op);
    const ballast = [MIB / 64, 16].flatMap((bytes) => exhaust(bytes).held).reverse();
    const report = { name, errors: [], leaked: 0, agrees: false };
    for (let done = false; !done; ballast.pop()?.delete()) {
      const before = memory().bytes;
      const error = errorOf(() => (report.agrees = bytesFrom(op).equals(expected)));
      report.leaked += memory().bytes - before;
      if (error && !report.errors.includes(error.name)) report.errors.push(error.name);
      done = !error || ballast.length === 0;
    }
    ballast.forEach((piece) => piece.delete());
    return report;
  });
}

/** Runs the ops low in memory, then again with everything above the 2 GiB address. */
function aboveTwoGibibytes() {
  const runAll = () =>
    scope(() => {
      const x = Tensor.zeros([128, 128]);
      x.withData((view) => view.forEach((_, index) => (view[index] = (index % 13) - 6)));
      x.set([-1, -1], x.get(3, 4));
      const results = Object.entries(OPS).map(([name, op]) => [name, Buffer.from(op(x).toByteArray())]);
      return { address: x.withData((view) => view.byteOffset), results: new Map(results) };
    });
  const low = runAll();
  const ballast = [1024, 1024, 64].map((mebibytes) => Tensor.zeros([mebibytes * MIB], 'uint8'));
  // Plugs the holes that the first run left below.
  do ballast.push(Tensor.zeros([1024], 'uint8'));
  while (ballast.at(-1).withData((view) => view.byteOffset) < 2 ** 31);
  const high = runAll();
  const differing = Object.keys(OPS).filter((name) => !high.results.get(name).equals(low.results.get(name)));
  const message = errorOf(() => F.matmul(Tensor.ones([2, 3]), Tensor.ones([4, 5]))).message;
  return { address: high.address, differing, message };
}

/** One tensor of more than 2 GiB, so that offsets inside it pass 2^31 bytes. */
function oneHugeTensor() {
  const x = Tensor.zeros([600, MIB]);
  x.set([-1, '-3:'], Tensor.from([1, 5, 2]));
  x.set(
    [
      [0, 599],
      [7, 7],
    ],
    3,
  );
  return {
    nbytes: x.nbytes,
    last: x.get(599, MIB - 1),
    sum: x.sum().item(),
    argmax: x.argmax().item(),
    column: x.index('::-599', -2).add(1).toArray(),
    gathered: x.index([599, 0], [-3, 7]).toArray(),
    product: F.matmul(x.index('::599', '-3:'), Tensor.from([1, 10, 100])).toArray(),
  };
}

module.exports = { aboveTwoGibibytes, exhaust, oneHugeTensor, opsWithLittleRoom, pinningHistories, runsOut };
