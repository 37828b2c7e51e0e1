const { existsSync, readdirSync, readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { ArgumentError, DeletedError, IOError, memory, noGrad, scope } = require('fourlane');
const { inspect } = require('fourlane/io');
const { Bert, CausalLM } = require('fourlane/models');
const { scratchFolder } = require('../io/support');
const { expectLogits, fixture, modelEditor, withModel } = require('./support');
const tuning = require('./tuning-support');

const { addAdapter, CASES, casesOf, loadCase, loadTrainable, sampleOf, tolerancesOf, trainAdapter } = tuning;
const newFolder = scratchFolder();
const edited = modelEditor();
const configIn = (folder) => JSON.parse(readFileSync(join(folder, 'config.json')));
const filesIn = (folder) => readdirSync(folder, { recursive: true }).filter((name) => name.includes('.'));

/** Saves the model, and gives the sample of outputs of what then loads. */
async function reloaded(model, setup, folder = newFolder()) {
  await model.save(folder);
  const { head, labels } = setup.options ?? {};
  const options = setup.model === 'Bert' ? { head: head ?? (labels && 'text-classification') } : {};
  return withModel(loadCase({ ...setup, folder, options }), (again) => {
    // A head that answers questions has no classes.
    if (head !== 'question-answering') expect(again.labels).toEqual(model.labels);
    return sampleOf(again, setup);
  });
}

test.each(casesOf('full'))('%s is saved with the tensors that transformers saves', (_, setup, expected) =>
  withModel(loadCase(setup), async (model) => {
    const folder = join(newFolder(), 'not', 'there');
    expectLogits(await reloaded(model, setup, folder), sampleOf(model, setup));
    const { entries, metadata } = await inspect(join(folder, 'model.safetensors'));
    expect(Object.fromEntries(entries.map(({ name, shape }) => [name, shape]))).toEqual(expected.saved);
    expect(metadata).toEqual({ format: 'pt' });
    expect(configIn(folder)).toMatchObject({ architectures: expected.architectures, dtype: 'float32' });
  }),
);

test.each(casesOf('lora'))('%s is saved with its adapter merged in, and stays as it is', (_, setup, expected) =>
  withModel(loadTrainable(setup, expected.fresh), async (model) => {
    const adapter = addAdapter(model, setup);
    trainAdapter(model, setup, adapter);
    const [before, { tensors }] = [sampleOf(model, setup), memory()];
    expectLogits(await reloaded(model, setup), expected.logits, tolerancesOf(setup).logits);
    expect([sampleOf(model, setup), memory().tensors]).toEqual([before, tensors]);
    adapter.merge();
    expectLogits(await reloaded(model, setup), expected.logits, tolerancesOf(setup).logits);
  }),
);

test('joined layers of a quantized model are saved apart and dense', async () => {
  const setup = { ...CASES.full.llama, options: { weights: 'q4_0' } };
  const exact = await withModel(loadCase(setup, { trainable: true }), (lm) => lm.encode());
  await withModel(loadCase(setup), async (lm) => {
    expect(Buffer.compare((await lm.encode())['model.safetensors'], exact['model.safetensors'])).toBe(0);
    // A quantized product rounds its input too.
    expectLogits(await reloaded(lm, setup), sampleOf(lm, setup), 0.05);
  });
});

test('an adapted head is no longer tied', async () => {
  const { logits } = require('../fixtures/models/tuning.json').unusual['tied-head'];
  const folder = newFolder();
  await withModel(loadCase(CASES.full.gpt2, { adapter: fixture('adapters/tied-head') }), async (lm) =>
    expectLogits(await reloaded(lm, CASES.full.gpt2, folder), logits),
  );
  expect(configIn(folder).tie_word_embeddings).toBe(false);
});

test.each([
  ['bert', Bert],
  ['llama', CausalLM],
])('encode gives the files that save writes, and the small ones of %s are copied', (name, Class) =>
  withModel(Class.load(fixture(name)), async (model) => {
    const [folder, files] = [newFolder(), await model.encode()];
    await model.save(pathToFileURL(folder));
    expect(Object.keys(files).sort()).toEqual(filesIn(fixture(name)).sort());
    expect(filesIn(folder).sort()).toEqual(Object.keys(files).sort());
    for (const [file, bytes] of Object.entries(files)) {
      const source = /^(config\.json|model\.safetensors)$/.test(file) ? folder : fixture(name);
      expect([file, Buffer.compare(bytes, readFileSync(join(source, file)))]).toEqual([file, 0]);
    }
  }),
);

test("a fresh head's labels replace all that the config said of the old one", async () => {
  const old = { id2label: { 0: 'x' }, label2id: { x: 0 }, num_labels: 1, problem_type: 'regression' };
  const folder = edited('bert', { 'config.json': old });
  await withModel(Bert.load(folder, { labels: ['__proto__', 'é'] }), (bert) => bert.save(folder));
  const { id2label, label2id, num_labels, problem_type } = configIn(folder);
  expect([id2label, Object.keys(label2id)]).toEqual([{ 0: '__proto__', 1: 'é' }, ['__proto__', 'é']]);
  expect([num_labels, problem_type]).toEqual([undefined, undefined]);
});

test('a whole number that the config wrote as a float stays one, as transformers demands', () =>
  withModel(CausalLM.load(fixture('llama')), async (lm) => {
    const text = Buffer.from((await lm.encode())['config.json']).toString();
    for (const setting of ['"rope_theta": 10000.0,', '"attention_dropout": 0.0,', '"head_dim": 8,'])
      expect(text).toContain(setting);
  }));

test("an earlier model's files go, and others stay", async () => {
  const stale = ['model.safetensors.index.json', 'model-00001-of-00002.safetensors'];
  const folder = edited('llama', Object.fromEntries([...stale, 'notes.txt'].map((name) => [name, 'old'])));
  await withModel(CausalLM.load(fixture('gpt2')), (lm) => lm.save(folder));
  expect(filesIn(folder).sort()).toEqual([...filesIn(fixture('gpt2')), 'notes.txt'].sort());
});

test('save reads the values at its call, and the last of several wins', () =>
  withModel(loadCase(CASES.full.gpt2, { trainable: true }), async (lm) => {
    const folder = newFolder();
    const change = () => scope(() => noGrad(() => lm.module.parameters().forEach((p) => p.assign(p.mul(0.5)))));
    const first = lm.save(folder);
    change();
    const [second, wanted] = [lm.save(folder), lm.encode()];
    change();
    await Promise.all([first, second]);
    const written = readFileSync(join(folder, 'model.safetensors'));
    expect(Buffer.compare(written, (await wanted)['model.safetensors'])).toBe(0);
  }));

test('what cannot be saved is refused', async () => {
  const file = join(newFolder(), 'file');
  writeFileSync(file, '');
  const lm = await CausalLM.load(fixture('gpt2'));
  await expect(lm.save(file)).rejects.toThrow(IOError);
  for (const args of [[], [''], [3], [newFolder(), {}]]) await expect(lm.save(...args)).rejects.toThrow(ArgumentError);
  lm.delete();
  await expect(lm.encode()).rejects.toThrow(DeletedError);
  await withModel(CausalLM.load(fixture('gpt2-q8_0.gguf')), (gguf) =>
    expect(gguf.save(`${file}-folder`)).rejects.toThrow(/saving is not supported for a GGUF file/),
  );
  expect(existsSync(`${file}-folder`)).toBe(false);
});
