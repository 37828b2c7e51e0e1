const { readFileSync } = require('node:fs');
const { ArgumentError, DeletedError, memory, noGrad, scope } = require('fourlane');
const { Bert, CausalLM, pipeline, ResNet } = require('fourlane/models');
const { Linear, lora, Module } = require('fourlane/nn');
const { expectClose } = require('../support');
const { expectLogits, fixture, modelEditor, textOf, withModel, withScopedModel } = require('./support');
const tuning = require('./tuning-support');

const { addAdapter, CASES, casesOf, IDS, loadCase, loadTrainable, lossOf, pattern, sampleOf, tolerancesOf } = tuning;
const edited = modelEditor();
const TRAINABLE = { trainable: true };

describe.each(casesOf('full'))('all of %s', (_, setup, expected) => {
  test("has transformers' parameters and gradients, and follows its losses", () =>
    withModel(loadTrainable(setup, expected.fresh), (model) => {
      const parameters = Object.fromEntries(model.module.namedParameters());
      expect(Object.keys(parameters).sort()).toEqual(Object.keys(expected.gradients).sort());
      scope(() => {
        lossOf(model, setup).backward();
        for (const [name, [norm, product]] of Object.entries(expected.gradients)) {
          const gradient = parameters[name].grad() ?? parameters[name].detach().mul(0);
          const found = [gradient.square().sum().sqrt(), gradient.mul(pattern(gradient)).sum()].map((t) => t.item());
          const error = Math.max(Math.abs(found[0] - norm), Math.abs(found[1] - product));
          expect({ name, isClose: error < 2e-4 * norm + 1e-6 }).toEqual({ name, isClose: true });
        }
      });
      expectClose(tuning.trainAll(model, setup), expected.losses, tolerancesOf(setup).losses);
    }));
});

describe.each(casesOf('lora'))('LoRA on %s', (_, setup, expected) => {
  test("follows PEFT's losses, and merges", () =>
    withModel(loadTrainable(setup, expected.fresh), (model) => {
      const adapter = addAdapter(model, setup);
      expectClose(tuning.trainAdapter(model, setup, adapter), expected.losses, tolerancesOf(setup).losses);
      expectLogits(sampleOf(model, setup), expected.logits, tolerancesOf(setup).logits);
      adapter.merge();
      expectLogits(sampleOf(model, setup), expected.logits, tolerancesOf(setup).logits);
    }));
});

test('the module is made of Linears, in float32 and in evaluation mode, and belongs to the model', async () => {
  const before = memory().tensors;
  const lm = await CausalLM.load(fixture('llama'), TRAINABLE);
  const { module } = lm;
  expect(module).toBeInstanceOf(Module);
  const parts = new Map(module.namedModules());
  expect(parts.get('model.layers.1.self_attn.k_proj')).toBeInstanceOf(Linear);
  expect([...parts.values()].some((part) => part.training)).toBe(false);
  expect(new Set(module.parameters().map(({ dtype }) => dtype))).toEqual(new Set(['float32']));
  lora(module, 'q_proj');
  lm.delete();
  expect(module.isDeleted()).toBe(true);
  expect(memory().tensors).toBe(before);
});

test('only a trainable model has a module and records, and not inside noGrad', async () => {
  await withScopedModel(CausalLM.load(fixture('gpt2')), (lm) => {
    expect([lm.module, lm.forward(IDS).requiresGrad]).toEqual([undefined, false]);
  });
  await withScopedModel(CausalLM.load(fixture('gpt2'), TRAINABLE), (lm) => {
    expect([lm.forward(IDS).requiresGrad, noGrad(() => lm.forward(IDS)).requiresGrad]).toEqual([true, false]);
    lm.module.delete();
    expect(() => lm.forward(IDS)).toThrow(DeletedError);
  });
});

test('quantized matrices are no parameters', () =>
  withModel(CausalLM.load(fixture('llama'), { ...TRAINABLE, weights: 'q8_0' }), (lm) => {
    expect(lm.module.parameters().map(({ ndim }) => ndim)).toEqual([1, 1, 1, 1, 1]);
  }));

test('dropout applies in training mode, but never to generate, chat or a pipeline', () =>
  withModel(CausalLM.load(edited('llama', { 'config.json': { attention_dropout: 0.5 } }), TRAINABLE), async (lm) => {
    const adapter = lora(lm.module, ['up_proj'], { dropout: 0.5 });
    scope(() => noGrad(() => adapter.parameters().forEach((factor) => factor.assign(pattern(factor).mul(8)))));
    const generate = await pipeline('text-generation', lm);
    const options = { maxTokens: 6, temperature: 0 };
    const answers = async () => {
      const chat = lm.chat();
      const texts = [await textOf(lm.generate('the cat', options)), await textOf(chat.send('the cat', options))];
      chat.delete();
      return [...texts, await generate('the dog', options)];
    };
    const [plain, logits] = [await answers(), sampleOf(lm, CASES.full.llama)];
    lm.module.train();
    expect(sampleOf(lm, CASES.full.llama)).not.toEqual(logits);
    expect(await answers()).toEqual(plain);
    lm.module.eval();
    expect(sampleOf(lm, CASES.full.llama)).toEqual(logits);
  }));

test('embed neither drops out nor records', () =>
  withScopedModel(Bert.load(fixture('bert'), TRAINABLE), (bert) => {
    const [plain, hidden] = [bert.embed('the cat'), bert.forward(IDS)];
    bert.module.train();
    expect(bert.forward(IDS).toArray()).not.toEqual(hidden.toArray());
    expect(bert.embed('the cat').toArray()).toEqual(plain.toArray());
    expect(plain.requiresGrad).toBe(false);
  }));

test('a regularizer that is not implemented is refused where it would apply', () => {
  const setup = { ...CASES.full.whisper, folder: edited('whisper', { 'config.json': { decoder_layerdrop: 0.1 } }) };
  return withScopedModel(loadCase(setup, TRAINABLE), (whisper) => {
    expect(lossOf(whisper, setup).requiresGrad).toBe(true);
    whisper.module.train();
    expect(() => lossOf(whisper, setup)).toThrow(/decoder_layerdrop is not supported/);
  });
});

test('a cache is refused while gradients are recorded, and stays usable', () =>
  withScopedModel(CausalLM.load(fixture('gpt2'), TRAINABLE), (lm) => {
    const cache = lm.newCache(8);
    expect(() => lm.forward(IDS, { cache })).toThrow(/cache carries no gradients; call it inside noGrad/);
    expectLogits(noGrad(() => lm.forward(IDS, { cache })).flatten(), lm.forward(IDS).flatten().toArray());
  }));

test('memory stays flat from step to step', () =>
  withModel(loadCase(CASES.lora.bert, TRAINABLE), (model) => {
    const adapter = addAdapter(model, CASES.lora.bert);
    model.module.train();
    const [first, second] = [0, 1].map(() => {
      tuning.trainAdapter(model, CASES.lora.bert, adapter);
      return [memory().tensors, memory().bytes];
    });
    expect(second).toEqual(first);
  }));

test('a ResNet is refused by name', async () => {
  for (const options of [TRAINABLE, { adapter: fixture('adapters/gpt2') }]) {
    const message = new RegExp(`${Object.keys(options)} is not supported for a ResNet`);
    await expect(ResNet.load(fixture('resnet-basic'), options)).rejects.toThrow(message);
  }
  await withModel(ResNet.load(fixture('timm-basic')), (net) =>
    expect(net.encode()).rejects.toThrow(/saving is not supported for a ResNet/),
  );
});

test('a GGUF file is refused by name', () =>
  expect(CausalLM.load(fixture('llama-q4_0.gguf'), TRAINABLE)).rejects.toThrow(
    /trainable is not supported for a GGUF/,
  ));

test('lora leaves the modules of alsoTrain to train, and refuses one that is not there', () =>
  withModel(Bert.load(fixture('encoders/distilbert'), { ...TRAINABLE, labels: ['a', 'b'] }), ({ module }) => {
    const trained = () => module.namedParameters().flatMap(([name, { requiresGrad }]) => (requiresGrad ? [name] : []));
    expect(() => lora(module, 'q_lin', { alsoTrain: 'head' })).toThrow(/no module's name ends in 'head'/);
    expect(trained()).toHaveLength(module.parameters().length);
    const adapter = lora(module, 'q_lin', { alsoTrain: 'classifier' });
    expect(Object.keys(adapter.stateDict()).sort()).toEqual(trained().sort());
    const head = ['pre_classifier', 'classifier'].flatMap((name) => [`${name}.weight`, `${name}.bias`]);
    expect(
      trained()
        .filter((name) => !name.includes('lora_'))
        .sort(),
    ).toEqual(head.sort());
  }));

test('bad options are refused', async () => {
  await expect(Bert.load(fixture('bert'), { trainable: 'yes' })).rejects.toThrow(ArgumentError);
  await expect(Bert.load(fixture('bert'), { adapter: {} })).rejects.toThrow(/adapter must be a path/);
});

test('fourlane/models names fourlane/nn only in an import()', () => {
  const script = readFileSync(`${__dirname}/../../dist/web/models.js`, 'utf8');
  expect(script.match(/.{8}\.\/nn\.js/g)).toEqual(['import("./nn.js']);
});
