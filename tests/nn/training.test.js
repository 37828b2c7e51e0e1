// Whole networks: their losses and state dicts against PyTorch's, checkpoints, and memory.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { F, Tensor, memory, scope } = require('fourlane');
const { encode, load } = require('fourlane/io');
const nn = require('fourlane/nn');
const { inChild } = require('../stress/support/child.js');
const { expectClose } = require('../support');
const { NETWORKS } = require('./networks.js');
const { decode, snapshot } = require('./support.js');
const RUNS = require('../fixtures/nn/runs.json');

const fixture = (name) => readFileSync(join(__dirname, '../fixtures/nn', `${name}.safetensors`));

/** Calls `body` in a scope, with the tensors of each file. */
async function withFiles(sources, body) {
  const files = await Promise.all(sources.map((source) => load(source)));
  try {
    return scope(() => body(...files.map(({ tensors }) => tensors)));
  } finally {
    for (const file of files) file.delete();
  }
}

function trainStep(net, optimizer, { inputs, targets }) {
  return scope(() => {
    optimizer.zeroGrad();
    const loss = F.crossEntropy(net.forward(decode(inputs)), decode(targets));
    loss.backward();
    const norm = nn.clipGradNorm(net.parameters(), 0.5);
    optimizer.step();
    return { loss: loss.item(), norm };
  });
}

const trainSteps = (count, ...args) => Array.from({ length: count }, () => trainStep(...args));

/** Each tensor of a safetensors file, as its reader in any language sees it. */
function entriesOf(bytes) {
  const file = Buffer.from(bytes);
  const start = 8 + Number(file.readBigUInt64LE());
  const { __metadata__: _, ...header } = JSON.parse(file.subarray(8, start));
  return Object.keys(header)
    .sort()
    .map((name) => {
      const { dtype, shape, data_offsets: offsets } = header[name];
      return [name, dtype, shape, file.toString('hex', start + offsets[0], start + offsets[1])];
    });
}

describe.each(RUNS.map((run) => [run.name, run]))('the %s', (name, run) => {
  test('follows the losses of PyTorch for twenty Adam steps', () =>
    withFiles([fixture(`${name}-start`)], (start) => {
      const net = NETWORKS[name]();
      expect(Object.keys(net.stateDict())).toEqual(run.keys);
      net.loadStateDict(start);
      const steps = trainSteps(20, net, new nn.optim.Adam(net.parameters(), { lr: 0.01 }), run);
      expectClose(
        steps.map(({ loss }) => loss),
        run.losses,
        { rtol: 1e-4 },
      );
      expectClose(
        steps.map(({ norm }) => norm),
        run.norms,
        { rtol: 1e-3 },
      );
      expectClose(net.eval().forward(decode(run.inputs)), run.output, { atol: 1e-3 });
    }));

  test('reads a state dict that PyTorch saved, and writes the same tensors back', async () => {
    const saved = fixture(`${name}-trained`);
    const net = NETWORKS[name]().eval();
    await withFiles([saved], (trained) => {
      net.loadStateDict(trained);
      expectClose(net.forward(decode(run.inputs)), run.output, { atol: 1e-5 });
    });
    expect(entriesOf(await encode(net.stateDict()))).toEqual(entriesOf(saved));
    net.delete();
  });

  test.each([
    ['SGD', { lr: 0.05, momentum: 0.9, dampening: 0.1 }],
    ['AdamW', { lr: 0.01, amsgrad: true }],
  ])('resumes exactly from a checkpoint with %s', async (kind, options) => {
    const net = NETWORKS[name]();
    const optimizer = new nn.optim[kind](net.parameters(), options);
    trainSteps(3, net, optimizer, run);
    optimizer.lr /= 3;
    const checkpoint = [await encode(net.stateDict()), await encode(optimizer.stateDict())];
    const expected = [trainSteps(3, net, optimizer, run), snapshot(net), snapshot(optimizer)];
    for (const owner of [net, optimizer]) owner.delete();

    await withFiles(checkpoint, (weights, state) => {
      const resumed = NETWORKS[name]();
      const fresh = new nn.optim[kind](resumed.parameters());
      resumed.loadStateDict(weights);
      fresh.loadStateDict(state);
      expect([trainSteps(3, resumed, fresh, run), snapshot(resumed), snapshot(fresh)]).toEqual(expected);
    });
  });
});

test('memory is flat over 10,000 steps', () =>
  scope(() => {
    const net = NETWORKS.mlp();
    const adam = new nn.optim.Adam(net.parameters());
    const [inputs, targets] = [Tensor.randn([4, 10]), [0, 1, 2, 3]];
    const memoryAfter = (steps) => {
      for (let step = 0; step < steps; step++) {
        scope(() => {
          adam.zeroGrad();
          F.crossEntropy(net.forward(inputs), targets).backward();
          adam.step();
        });
      }
      const { tensors, bytes, heapBytes } = memory();
      return { tensors, bytes, heapBytes };
    };
    const early = memoryAfter(1);
    expect(memoryAfter(10_000)).toEqual(early);
  }));

test('each stage of training fails cleanly when memory runs out, and works once there is room', () => {
  const reports = inChild('training', 'withLittleRoom', { maxMemory: 4 * 2 ** 20 });
  const clean = { errors: ['OutOfMemoryError'], leaked: 0 };
  expect(reports).toEqual({ layers: clean, optimizer: clean, forward: clean, backward: clean, agrees: true });
});
