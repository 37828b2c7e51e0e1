const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { F, Random, Tensor, scope } = require('fourlane');
const { load, save } = require('fourlane/io');
const { Dropout, Embedding, Linear, Module, ModuleList, TransformerEncoderLayer, optim } = require('fourlane/nn');
const { snapshot } = require('./support.js');

const TEXT = 'the rain in spain stays mainly in the plain. '.repeat(2);
const ALPHABET = [...new Set(TEXT)];
const IDS = Array.from(TEXT, (character) => ALPHABET.indexOf(character));
const [CONTEXT, SIZE] = [8, 16];

class Characters extends Module {
  tokens = this.addModule('tokens', new Embedding(ALPHABET.length, SIZE));
  places = this.addParameter('places', Tensor.randn([CONTEXT, SIZE]));
  dropout = this.addModule('dropout', new Dropout(0.1));
  blocks = this.addModule('blocks', new ModuleList([0, 1].map(() => new TransformerEncoderLayer(SIZE, 2, 32))));
  head = this.addModule('head', Linear.from(this.tokens.weight));

  forward(ids) {
    let x = this.dropout.forward(this.tokens.forward(ids).add(this.places));
    for (const block of this.blocks) x = block.forward(x, { causal: true });
    return this.head.forward(x);
  }
}

function start(seed) {
  Random.seed(seed);
  const net = new Characters();
  const those = (areMatrices) => net.parameters().filter(({ ndim }) => ndim > 1 === areMatrices);
  const adam = new optim.AdamW([{ params: those(false), weightDecay: 0 }, { params: those(true) }], 0.02);
  const phases = [new optim.LinearLR(adam, 0.1, { totalIters: 8 }), new optim.CosineAnnealingLR(adam, 20)];
  return { net, adam, schedule: new optim.SequentialLR(adam, phases, [8]) };
}

const train = ({ net, adam, schedule }, steps) =>
  Array.from({ length: steps }, () =>
    scope(() => {
      const starts = Tensor.randomInt([4], { min: 0, max: IDS.length - CONTEXT - 1 }).toArray();
      const windows = Tensor.from(
        starts.map((at) => IDS.slice(at, at + CONTEXT + 1)),
        'int32',
      );
      const loss = F.crossEntropy(
        net.forward(windows.index(':', ':-1')).flatten(0, 1),
        windows.index(':', '1:').flatten(),
      );
      adam.zeroGrad();
      loss.backward();
      adam.step();
      schedule.step();
      return loss.item();
    }),
  );

test('a character transformer with dropout, decay groups and a warm-up resumes from a file bit for bit', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'fourlane-'));
  const path = join(folder, 'checkpoint.safetensors');
  const [resumed, first] = [start(2), start(1)];
  const early = train(first, 5);
  const random = Random.getState();
  const entries = Object.entries(first).flatMap(([part, owner]) =>
    Object.entries(owner.stateDict()).map(([key, tensor]) => [`${part}/${key}`, tensor]),
  );
  await save(path, { random, ...Object.fromEntries(entries) });
  const late = train(first, 15);

  const file = await load(path);
  for (const [part, owner] of Object.entries(resumed)) {
    const own = Object.entries(file.tensors).filter(([key]) => key.startsWith(`${part}/`));
    owner.loadStateDict(Object.fromEntries(own.map(([key, tensor]) => [key.slice(part.length + 1), tensor])));
  }
  Random.setState(file.tensors.random);
  expect(train(resumed, 15)).toEqual(late);
  expect(Object.values(resumed).map(snapshot)).toEqual(Object.values(first).map(snapshot));
  expect(late.at(-1)).toBeLessThan(early[0] / 2);
  for (const owned of [file, random, ...Object.values(first), ...Object.values(resumed)]) owned.delete();
  rmSync(folder, { recursive: true });
});
