const { Random, Tensor, memory, scope } = require('fourlane');
const { BatchNorm2d, InstanceNorm2d, Linear, Module, Sequential, clipGradNorm, lora, optim } = require('fourlane/nn');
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

/** It writes one tensor of its state in place, and replaces another. */
class Custom extends optim.Optimizer {
  update(parameter, gradient, state) {
    state.steps = (state.steps ?? 0) + 1;
    (state.sum ??= Tensor.zerosLike(gradient)).assign(state.sum.add(gradient));
    state.last = gradient.div(state.steps);
    parameter.assign(parameter.sub(state.sum.add(state.last).mul(0.1)));
  }
}

/** For optimizers that replace the tensors of their state. It has made one step already. */
function underWay(make) {
  const parameters = network().parameters();
  const optimizer = make(parameters);
  const closure = () => {
    optimizer.zeroGrad();
    const loss = parameters.map((parameter) => parameter.to('float32').square().mean()).reduce((a, b) => a.add(b));
    loss.backward();
    return loss;
  };
  const step = () => optimizer.step(optimizer instanceof optim.LBFGS ? closure : undefined);
  const saved = () => Object.entries(optimizer.stateDict());
  step();
  return { optimizer, step, saved, watched: () => [...parameters, ...saved().map(([, values]) => values)] };
}

const laterStepOf = (make) => () => {
  const { watched, step } = underWay(make);
  return { watched, call: step };
};

const loadOf = (make) => () => {
  const { optimizer, step, saved, watched } = underWay(make);
  const earlier = Object.fromEntries(saved().map(([name, values]) => [name, values.clone()]));
  step();
  return { watched, call: () => optimizer.loadStateDict(earlier) };
};

const custom = (parameters) => new Custom(parameters);
const lbfgs = (parameters) => new optim.LBFGS(parameters, { maxIter: 2 });
const rmsprop = (parameters) => new optim.RMSprop(parameters, { momentum: 0.5, centered: true });

function adapted() {
  const random = new Random(1);
  const net = new Sequential(new Linear(8, 8, { random }), new Linear(8, 400, { random, dtype: 'float16' }));
  const adapter = lora(net, ['0', '1'], { random });
  const ones = Object.entries(adapter.stateDict()).map(([name, { shape }]) => [name, Tensor.ones(shape, 'float16')]);
  return { adapter, ones: Object.fromEntries(ones), watched: () => net.parameters() };
}

/** Each call that writes to several tensors, with those tensors or a function that finds them. */
const WRITES = {
  'SGD.step': stepOf((parameters) => new optim.SGD(parameters, { lr: 0.1, momentum: 0.9 })),
  'Adam.step': stepOf((parameters) => new optim.Adam(parameters, { lr: 0.1, amsgrad: true })),
  'RMSprop.step': stepOf(rmsprop),
  'step with groups': stepOf(([first, ...rest]) => new optim.AdamW([{ params: [first], lr: 1 }, { params: rest }])),
  'LBFGS.step': laterStepOf(lbfgs),
  'a custom step': laterStepOf(custom),
  'RMSprop.loadStateDict': loadOf(rmsprop),
  'LBFGS.loadStateDict': loadOf(lbfgs),
  'a custom loadStateDict': loadOf(custom),
  'LRScheduler.loadStateDict'() {
    const [ahead, behind] = [0, 1].map(() => new optim.ExponentialLR(new optim.SGD(network().parameters()), 0.5));
    ahead.step();
    const state = ahead.stateDict();
    return { watched: () => Object.values(behind.stateDict()), call: () => behind.loadStateDict(state) };
  },
  lora() {
    const net = new Sequential(Linear.from(Tensor.ones([8, 8])), Linear.from(Tensor.ones([400, 8])));
    const watched = () => net.parameters().flatMap((values) => [values, Tensor.scalar(values.requiresGrad)]);
    return { watched, call: () => lora(net, ['0', '1'], { random: new Random(1) }) };
  },
  'LoraAdapter.loadStateDict'() {
    const { adapter, ones, watched } = adapted();
    return { watched, call: () => adapter.loadStateDict(ones) };
  },
  'LoraAdapter.merge'() {
    const { adapter, ones, watched } = adapted();
    adapter.loadStateDict(ones);
    return { watched, call: () => adapter.merge() };
  },
  'InstanceNorm2d.forward'() {
    const norm = new InstanceNorm2d(300, { trackRunningStats: true });
    const images = Tensor.arange(1200, 'float32').reshape([2, 300, 2, 1]);
    return { watched: Object.values(norm.stateDict()), call: () => norm.forward(images) };
  },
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
  const listed = (watched) => (Array.isArray(watched) ? watched : watched());
  const bytesIn = (watched) => Buffer.concat(listed(watched).map((tensor) => tensor.toByteArray()));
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
