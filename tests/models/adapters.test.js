const { existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { FormatError, memory, scope } = require('fourlane');
const { load, save } = require('fourlane/io');
const { Bert, CausalLM, encodeAdapter, pipeline, saveAdapter } = require('fourlane/models');
const { Linear, lora, Sequential } = require('fourlane/nn');
const { unusual } = require('../fixtures/models/tuning.json');
const { scratchFolder, withServer } = require('../io/support');
const { expectClose } = require('../support');
const { expectLogits, fixture, modelEditor, withModel } = require('./support');
const tuning = require('./tuning-support');

const { addAdapter, CASES, casesOf, loadCase, loadTrainable, sampleOf, tolerancesOf, trainAdapter } = tuning;
const newFolder = scratchFolder();
const edited = modelEditor();
const [CONFIG, WEIGHTS] = ['adapter_config.json', 'adapter_model.safetensors'];
const configIn = (folder) => JSON.parse(readFileSync(join(folder, CONFIG)));
const adapterOf = (name) => fixture(`adapters/${name}`);
/** The adapter brings the head. */
const headless = (setup) => ({ ...setup, options: { weights: setup.options?.weights } });

const UNUSUAL = Object.entries(unusual).map(([name, expected]) => [name, CASES.full[expected.folder], expected]);

describe.each([...casesOf('lora'), ...UNUSUAL])("PEFT's adapter %s", (name, setup, expected) => {
  const adapter = adapterOf(name);

  test('gives its logits', () =>
    withModel(loadCase(headless(setup), { adapter }), (model) =>
      expectLogits(sampleOf(model, setup), expected.logits, tolerancesOf(setup).logits),
    ));

  test('is saved again, and trains on as in PEFT', async () => {
    const folder = newFolder();
    await withModel(loadCase(headless(setup), { adapter, trainable: true }), (model) => model.saveAdapter(folder));
    for (const source of [adapter, folder]) {
      await withModel(loadCase(headless(setup), { adapter: source, trainable: true }), (model) =>
        expectClose(trainAdapter(model, setup, model.adapter), expected.resumed, tolerancesOf(setup).losses),
      );
    }
  });
});

test.each(casesOf('lora'))('after the same training, %s saves what PEFT saved', (name, setup, expected) =>
  withModel(loadTrainable(setup, expected.fresh), async (model) => {
    const [adapter, folder] = [addAdapter(model, setup), newFolder()];
    trainAdapter(model, setup, adapter);
    await saveAdapter(folder, adapter);
    const [own, theirs] = await Promise.all([folder, adapterOf(name)].map((path) => load(join(path, WEIGHTS))));
    expect(Object.keys(own.tensors).sort()).toEqual(Object.keys(theirs.tensors).sort());
    for (const [key, tensor] of Object.entries(theirs.tensors))
      expectClose(own.tensors[key], tensor, tolerancesOf(setup).factors);
    [own, theirs].forEach((loaded) => loaded.delete());
    const { peft_type, task_type, r, lora_alpha, bias, fan_in_fan_out, target_modules } = configIn(adapterOf(name));
    expect(configIn(folder)).toMatchObject({ peft_type, task_type, r, lora_alpha, bias, fan_in_fan_out });
    expect(configIn(folder).target_modules.sort()).toEqual(target_modules);
    for (const files of [await encodeAdapter(adapter), await model.encodeAdapter(adapter)]) {
      expect(Object.keys(files).sort()).toEqual([CONFIG, WEIGHTS]);
      expect(Buffer.compare(files[WEIGHTS], readFileSync(join(folder, WEIGHTS)))).toBe(0);
    }
  }),
);

test.each([
  ['a head that was left frozen', ['query']],
  ['factors within the head', ['dense', 'classifier']],
  ['one block alone', ['0.attention.self.key']],
])('an adapter keeps %s, and the names of the classes', (_, targets) =>
  withModel(loadCase(CASES.lora.bert, { trainable: true }), async (model) => {
    const [setup, folder] = [CASES.lora.bert, newFolder()];
    const adapter = lora(model.module, targets);
    trainAdapter(model, setup, adapter);
    await model.saveAdapter(folder, adapter);
    await withModel(Bert.load(fixture('bert'), { adapter: folder }), (again) => {
      expect([again.head, again.labels]).toEqual(['text-classification', ['a', 'b', 'c']]);
      expectLogits(sampleOf(again, setup), sampleOf(model, setup));
    });
  }),
);

test("a ViT's layers also go by the names of its files, as before transformers 5", async () => {
  const [, setup, { logits }] = casesOf('lora').find(([name]) => name === 'vit');
  const folder = edited('adapters/vit', {
    [CONFIG]: { target_modules: ['query', 'output.dense'], exclude_modules: ['attention.output.dense'] },
  });
  const loaded = await load(join(folder, WEIGHTS));
  const older = (key) =>
    key.replace('layers', 'encoder.layer').replace('q_proj', 'attention.query').replace('mlp.fc2', 'output.dense');
  await save(
    join(folder, WEIGHTS),
    new Map(Object.entries(loaded.tensors).map(([key, tensor]) => [older(key), tensor])),
  );
  loaded.delete();
  await withModel(loadCase(setup, { adapter: folder, trainable: true }), (net) => {
    expectLogits(sampleOf(net, setup), logits);
    expect(Object.keys(lora(net.module, 'value').stateDict())[0]).toBe('vit.layers.0.attention.v_proj.lora_A.weight');
  });
});

test("a pipeline classifies with the adapter's head", async () => {
  const adapter = adapterOf('bert');
  const scores = await withModel(Bert.load(fixture('bert'), { adapter }), (bert) =>
    scope(() =>
      bert
        .logits([bert.tokenizer.encode('the cat')])
        .softmax(-1)
        .flatten()
        .toArray(),
    ),
  );
  await withModel(pipeline('text-classification', fixture('bert'), { adapter }), async (classify) => {
    const best = Math.max(...scores);
    expect(await classify('the cat')).toEqual([
      { label: `LABEL_${scores.indexOf(best)}`, score: expect.closeTo(best, 5) },
    ]);
  });
});

test("an adapter loads from a server, which gets no token that is meant for the model's", async () => {
  const tokens = { gpt2: new Set(), 'adapters/gpt2': new Set() };
  const serving = (name) => (request, response) => {
    tokens[name].add(request.headers.authorization);
    const path = join(fixture(name), request.url);
    response.writeHead(existsSync(path) ? 200 : 404).end(existsSync(path) ? readFileSync(path) : undefined);
  };
  const [[, setup, { logits }]] = casesOf('lora');
  const files = new Set();
  const options = { token: 'secret', cache: newFolder(), onProgress: ({ file }) => files.add(file) };
  const check = (base, adapter) =>
    withModel(CausalLM.load(base, { ...options, adapter }), (lm) => expectLogits(sampleOf(lm, setup), logits));
  let sources;
  await withServer(serving('gpt2'), (base) =>
    withServer(serving('adapters/gpt2'), (adapter) => check(...(sources = [base, adapter]))),
  );
  expect(tokens).toEqual({ gpt2: new Set(['Bearer secret']), 'adapters/gpt2': new Set([undefined]) });
  expect(files).toContain(WEIGHTS);
  // The servers are gone, and the cache has both.
  await check(...sources);
});

test("labels names the classes of an adapter's head", async () => {
  const adapter = adapterOf('bert');
  await withModel(Bert.load(fixture('bert'), { adapter }), ({ labels }) =>
    expect(labels).toEqual(['LABEL_0', 'LABEL_1', 'LABEL_2']),
  );
  await withModel(Bert.load(fixture('bert'), { adapter, labels: ['x', 'y', 'z'] }), (bert) => {
    expect(bert.labels).toEqual(['x', 'y', 'z']);
    expectLogits(sampleOf(bert, CASES.lora.bert), casesOf('lora').find(([name]) => name === 'bert')[2].logits);
  });
  await expect(Bert.load(fixture('bert'), { adapter, labels: ['x'] })).rejects.toThrow(/classifier.weight.* shape/);
});

test("a module of one's own is saved under its own names", async () => {
  const net = scope(() => new Sequential(new Linear(4, 3), new Linear(3, 2)));
  const files = await encodeAdapter(lora(net, '1', { rank: 1, dropout: 0.25 }));
  net.delete();
  const config = JSON.parse(Buffer.from(files[CONFIG]));
  expect(config).toMatchObject({ target_modules: ['1'], r: 1, lora_alpha: 8, lora_dropout: 0.25 });
  const loaded = await load(files[WEIGHTS]);
  expect(Object.keys(loaded.tensors)).toEqual(['A', 'B'].map((factor) => `base_model.model.1.lora_${factor}.weight`));
  loaded.delete();
});

test('only a live adapter of the same model is saved', () =>
  withModel(CausalLM.load(fixture('gpt2'), { trainable: true }), async (lm) => {
    const adapter = lora(lm.module, 'c_fc');
    await expect(lm.encodeAdapter()).rejects.toThrow(/lora must be what lora\(\)/);
    await expect(encodeAdapter(lm.module)).rejects.toThrow(/lora must be what lora\(\)/);
    await withModel(CausalLM.load(fixture('gpt2')), (other) =>
      expect(other.encodeAdapter(adapter)).rejects.toThrow(/of this model alone/),
    );
    adapter.merge();
    await expect(encodeAdapter(adapter)).rejects.toThrow(/was merged/);
  }));

describe('refuses, and leaks nothing of', () => {
  async function expectRefusal(model, adapter, message) {
    const before = memory().tensors;
    for (const trainable of [false, true])
      await expect(CausalLM.load(fixture(model), { adapter, trainable })).rejects.toThrow(message);
    expect(memory().tensors).toBe(before);
  }

  test.each([
    [{ use_dora: true }, /use_dora true is not supported/],
    [{ lora_bias: true }, /lora_bias true is not supported/],
    [{ layer_replication: [[0, 1]] }, /layer_replication .* is not supported/],
    [{ init_lora_weights: 'pissa' }, /init_lora_weights .pissa. is not supported/],
    [{ peft_type: 'IA3' }, /peft_type .IA3. is not supported/],
    [{ r: 4 }, /does not fit this model: the factors of .* have shapes/],
    [{ target_modules: ['c_attn'] }, /c_fc. has factors, but is no target/],
    [{ target_modules: '(?P<x>.*)' }, /pattern that is not supported/],
    [{ modules_to_save: 3 }, FormatError],
    [{ modules_to_save: ['ln_f'] }, /it lacks .ln_f.weight./],
  ])('an adapter with %j', (settings, message) =>
    expectRefusal('gpt2', edited('adapters/gpt2', { [CONFIG]: settings }), message),
  );

  test('an adapter for another model', async () => {
    await expectRefusal('llama', adapterOf('gpt2'), /does not fit this model: the model has no linear layer/);
    const shallower = edited('adapters/biases', { [CONFIG]: { layers_to_transform: null } });
    await expectRefusal('gpt2', shallower, /no factors for .transformer\.h\.1/);
    await expect(Bert.load(fixture('bert'), { adapter: adapterOf('patterns') })).rejects.toThrow(/none of its factors/);
  });

  test('factors of an embedding', async () => {
    const folder = edited('adapters/gpt2', {});
    const loaded = await load(join(folder, WEIGHTS));
    const [any] = Object.values(loaded.tensors);
    await save(join(folder, WEIGHTS), { ...loaded.tensors, 'base_model.model.transformer.wte.lora_embedding_A': any });
    loaded.delete();
    await expectRefusal('gpt2', folder, /lora_embedding_A. is not supported/);
  });

  test('a folder without the files', async () => {
    await expectRefusal('gpt2', fixture('gpt2'), /has no adapter_config.json/);
    await expectRefusal('gpt2', edited('adapters/gpt2', { [WEIGHTS]: null }), /adapter_model.bin is a pickle/);
  });
});
