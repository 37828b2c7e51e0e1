// node tests/models/write-tuned.js FOLDER
// Trains each case of tuning-cases.json, and saves it with a sample of its outputs, for check_tuning.py.
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { ready } = require('fourlane');
const { unusual } = require('../fixtures/models/tuning.json');
const { fixture } = require('./support');
const tuning = require('./tuning-support');

async function main(root) {
  await ready();
  const written = [];
  async function write(model, setup, adapter) {
    const folder = join(root, String(written.length));
    await model.save(join(folder, 'model'));
    if (adapter) await model.saveAdapter(join(folder, 'adapter'), adapter);
    written.push({ folder, case: setup, outputs: tuning.sampleOf(model, setup) });
    model.delete();
  }
  for (const [, setup, { fresh }] of tuning.casesOf('full')) {
    await write(await tuning.loadCase(setup), setup);
    const model = await tuning.loadTrainable(setup, fresh);
    tuning.trainAll(model, setup);
    await write(model, setup);
  }
  for (const [, setup, { fresh }] of tuning.casesOf('lora')) {
    const model = await tuning.loadTrainable(setup, fresh);
    const adapter = tuning.addAdapter(model, setup);
    tuning.trainAdapter(model, setup, adapter);
    await write(model, setup, adapter);
  }
  for (const [name, { folder }] of Object.entries(unusual)) {
    const setup = tuning.CASES.full[folder];
    const model = await tuning.loadCase(setup, { trainable: true, adapter: fixture(`adapters/${name}`) });
    tuning.trainAdapter(model, setup, model.adapter);
    await write(model, setup, model.adapter);
  }
  writeFileSync(join(root, 'written.json'), JSON.stringify(written));
}

main(process.argv[2]);
