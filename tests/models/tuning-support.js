// The models, inputs and loss of tuning-cases.json, as tests/fixtures/models/tuning.py has them.
const { isAbsolute } = require('node:path');
const { F, noGrad, scope, Tensor } = require('fourlane');
const models = require('fourlane/models');
const { lora, optim } = require('fourlane/nn');
const CASES = require('../fixtures/models/tuning-cases.json');
const expected = require('../fixtures/models/tuning.json');
const { fixture, patternPixels } = require('./support');

const IDS = [
  [2, 9, 0, 17, 9, 5],
  [3, 1, 21, 8, 0, 0],
];
const MASK = [
  [1, 1, 1, 1, 1, 1],
  [1, 1, 1, 1, 0, 0],
];
const DECODER_IDS = [
  [0, 7, 12, 1],
  [0, 4, 4, 30],
];
const STEPS = 5;

const pattern = ({ shape }) => patternPixels(shape).div(16);
const fill = (parameter) => scope(() => void noGrad(() => parameter.assign(pattern(parameter))));

/** `folder` may also be the path of a copy. */
const loadCase = ({ model, folder, options }, more) =>
  models[model].load(isAbsolute(folder) ? folder : fixture(folder), { ...options, ...more });

/** The parameters that are `fresh` get the values that the generator gave them. */
async function loadTrainable(setup, fresh) {
  const model = await loadCase(setup, { trainable: true });
  for (const [name, parameter] of model.module.namedParameters()) if (fresh.includes(name)) fill(parameter);
  return model;
}

function outputsOf(model, { model: kind, auto, shape }) {
  if (kind === 'ViT') return model[auto ? 'logits' : 'forward'](patternPixels(shape));
  if (kind === 'Whisper') return model.forward(patternPixels(shape), DECODER_IDS);
  if (kind === 'Seq2SeqLM') return model.forward(IDS, DECODER_IDS, { mask: MASK });
  return kind === 'Bert' ? model[auto ? 'logits' : 'forward'](IDS, { mask: MASK }) : model.forward(IDS);
}

function lossOf(model, setup) {
  const rows = outputsOf(model, setup).flatten(0, -2);
  const targets = Int32Array.from({ length: rows.shape[0] }, (_, row) => (row * 7 + 1) % rows.shape[1]);
  return F.crossEntropy(rows, Tensor.from(targets));
}

/** About 24 of the outputs. */
const sampleOf = (model, setup) =>
  scope(() => {
    const all = noGrad(() => outputsOf(model, setup)).flatten();
    return all.index(`::${Math.floor(all.size / 24) + 1}`).toArray();
  });

/** The loss of each step. It deletes the optimizer. */
function train(model, setup, optimizer) {
  const step = () => {
    optimizer.zeroGrad();
    const loss = lossOf(model, setup);
    loss.backward();
    optimizer.step();
    return loss.item();
  };
  const losses = Array.from({ length: STEPS }, () => scope(step));
  optimizer.delete();
  return losses;
}

const trainAll = (model, setup) =>
  train(model, setup, new optim.SGD(model.module.parameters(), { lr: 0.02, momentum: 0.5 }));
const trainAdapter = (model, setup, adapter) =>
  train(model, setup, new optim.AdamW(adapter.parameters(), { lr: 0.01, eps: 0.01 }));

function addAdapter(model, { targets, alsoTrain }) {
  const adapter = lora(model.module, targets, { rank: 2, alpha: 6, alsoTrain });
  for (const [name, factor] of Object.entries(adapter.stateDict())) if (name.includes('lora_A')) fill(factor);
  return adapter;
}

/** A quantized product rounds its input too, to 8 bits on some builds, and PyTorch's does not. */
const tolerancesOf = ({ options }) =>
  options?.weights
    ? { losses: { rtol: 5e-3 }, logits: 0.05, factors: { atol: 4e-3 } }
    : { losses: { rtol: 1e-4 }, logits: 1e-4, factors: { atol: 1e-5 } };

/** Rows for `test.each`: the name, the setup and what PyTorch gave. */
const casesOf = (group) => Object.entries(CASES[group]).map(([name, setup]) => [name, setup, expected[group][name]]);

module.exports = {
  addAdapter,
  CASES,
  casesOf,
  IDS,
  loadCase,
  loadTrainable,
  lossOf,
  pattern,
  sampleOf,
  tolerancesOf,
  trainAdapter,
  trainAll,
};
