const { Tensor, memory, scope } = require('fourlane');
const { BatchNorm2d, Module, clipGradNorm, optim } = require('fourlane/nn');
const { errorOf } = require('../support/outcome.js');
const { exhaust } = require('./memory.js');

const KIB = 1024;

/** Parameters that grow in size, so that room for the first is not room for the last. */
function network() {
  const net = new Module();
  const values = (side, dtype) => Tensor.init([side, side], ([row, column]) => ((row + 2 * column) % 7) - 3, dtype);
  net.addParameter('small', values(8, 'bfloat16'));
  net.addParameter('strided', values(40, 'float32').transpose(0, 1));
  net.addParameter('large', values(90, 'float16'));
  for (const parameter of net.parameters()) parameter.to('float32').square().sum().backward();
  return net;
}

const stepOf = (make) => () => {
  const net = network();
  const optimizer = make(net.parameters());
  return { watched: [...net.parameters(), ...Object.values(optimizer.stateDict())], call: () => optimizer.step() };
};

/** Each call that writes to several tensors, with those tensors. */
const WRITES = {
  'SGD.step': stepOf((parameters) => new optim.SGD(parameters, { lr: 0.1, momentum: 0.9 })),
  'Adam.step': stepOf((parameters) => new optim.Adam(parameters, { lr: 0.1, amsgrad: true })),
  'Module.loadStateDict'() {
    const net = network();
    const state = Object.entries(net.stateDict()).map(([name, values]) => [name, values.detach().transpose(0, 1)]);
    return { watched: net.parameters(), call: () => net.loadStateDict(Object.fromEntries(state)) };
  },
  'Optimizer.loadStateDict'() {
    const optimizer = new optim.Adam(network().parameters());
    optimizer.step();
    const own = optimizer.stateDict();
    const state = Object.entries(own).map(([name, values]) => [
      name,
      values.ndim === 2 ? values.transpose(0, 1) : values,
    ]);
    return { watched: Object.values(own), call: () => optimizer.loadStateDict(Object.fromEntries(state)) };
  },
  clipGradNorm() {
    const parameters = network().parameters();
    return { watched: parameters.map((parameter) => parameter.grad()), call: () => clipGradNorm(parameters, 1) };
  },
  'BatchNorm2d.forward'() {
    const norm = new BatchNorm2d(300, { dtype: 'float16' });
    const images = Tensor.arange(1200, 'float16').reshape([2, 300, 2, 1]);
    return { watched: Object.values(norm.stateDict()), call: () => norm.forward(images) };
  },
  backward() {
    const parameters = network().parameters();
    const loss = parameters.map((parameter) => parameter.sum({ dtype: 'float32' })).reduce((a, b) => a.add(b));
    return { watched: parameters.map((parameter) => parameter.grad()), call: () => loss.backward() };
  },
};

/** Makes the call with ever more room, and counts the failures after which something had changed. */
function withLittleRoom(prepare) {
  const bytesIn = (tensors) => Buffer.concat(tensors.map((tensor) => tensor.toByteArray()));
  const plain = prepare();
  plain.call();
  const { watched, call } = prepare();
  const before = bytesIn(watched);
  const report = { torn: 0, errors: [] };
  for (let room = 0, done = false; !done; room += 1 + (room >> 2)) {
    const ballast = [64 * KIB, 256, 4].flatMap((bytes) => exhaust(bytes).held).reverse();
    for (let freed = 0; freed < room; ballast.shift().delete()) freed += 256 + ballast[0].nbytes;
    const error = errorOf(call);
    ballast.forEach((piece) => piece.delete());
    done = !error;
    if (error && !bytesIn(watched).equals(before)) report.torn++;
    if (error && !report.errors.includes(error.name)) report.errors.push(error.name);
    room += 200;
  }
  return {
    ...report,
    agrees: bytesIn(watched).equals(bytesIn(plain.watched)),
    wrote: !bytesIn(watched).equals(before),
  };
}

function writesWithLittleRoom() {
  const reports = Object.entries(WRITES).map(([name, prepare]) => [name, scope(() => withLittleRoom(prepare))]);
  return { reports, left: memory().bytes };
}

module.exports = { writesWithLittleRoom };
