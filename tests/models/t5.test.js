const { readFileSync } = require('node:fs');
const { memory, scope, Tensor } = require('fourlane');
const io = require('fourlane/io');
const { CausalLM, pipeline, Seq2SeqLM } = require('fourlane/models');
const references = require('../fixtures/models/t5.json');
const { expectRejection } = require('../io/support');
const { expectLogits, fixture, modelEditor, textOf, withModel, withScopedModel } = require('./support');
const { batchLogits, expectT5 } = require('./t5-support');

const edit = modelEditor();
const tiny = (name, options) => Seq2SeqLM.load(fixture(name), options);
const { texts, answers, maxTokens } = references['t5-gated'];

describe.each(['t5', 't5-gated'])('%s', (name) => {
  const expected = references[name];

  test.each([undefined, 'float32'])("weights: %s give PyTorch's logits and greedy text", (weights) =>
    withModel(tiny(name, { weights }), (t5) => expectT5(t5, expected)),
  );

  test("transformers 4's config means the same", () => {
    const derived = { scale_decoder_outputs: null, dense_act_fn: null, is_gated_act: null };
    const config =
      name === 't5' ? { tie_word_embeddings: null, num_decoder_layers: null } : { tie_word_embeddings: false };
    return withModel(Seq2SeqLM.load(edit(name, { 'config.json': { ...derived, ...config } })), (t5) =>
      expectLogits(batchLogits(t5, expected), expected.logits),
    );
  });
});

test('q8_0 differs from PyTorch with rounded weights only by its 8-bit activations', () =>
  withModel(tiny('t5-gated', { weights: 'q8_0' }), (t5) =>
    expectLogits(batchLogits(t5, references['t5-gated']), references.q8_0, 0.05),
  ));

test.each([
  [['shared', 'encoder.embed_tokens', 'decoder.embed_tokens', 'lm_head']],
  [['decoder.embed_tokens']],
  [['lm_head']],
])('the table of words may be stored as %j, beside a table that nothing reads', async (names) => {
  const file = await io.load(readFileSync(fixture('t5/model.safetensors')));
  const { 'shared.weight': words, ...others } = file.tensors;
  const copies = Object.fromEntries(names.map((name) => [`${name}.weight`, words]));
  const stray = { 'decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight': words };
  const folder = edit('t5', { 'model.safetensors': await io.encode({ ...others, ...copies, ...stray }) });
  file.delete();
  const bytes = await withModel(tiny('t5'), () => memory().bytes);
  await withModel(Seq2SeqLM.load(folder), (t5) => {
    expect(memory().bytes).toBe(bytes);
    expectLogits(batchLogits(t5, references.t5), references.t5.logits);
  });
});

test('without maxTokens a text that never ends is cut', () =>
  withModel(tiny('t5-gated'), async (t5) => {
    const pieces = t5.generate('', { processLogits: (logits) => logits.set([1], -Infinity) });
    await textOf(pieces);
    expect(pieces).toMatchObject({ finishReason: 'length', usage: { promptTokens: 1, completionTokens: 512 } });
  }));

test('generate frees all on break, abort and error', () =>
  withModel(tiny('t5-gated'), async (t5) => {
    const { tensors } = memory();
    for await (const _piece of t5.generate(texts[0])) break;
    const controller = new AbortController();
    const aborted = t5.generate(texts[0], { signal: controller.signal });
    await aborted.next();
    controller.abort('enough');
    await expect(aborted.next()).rejects.toBe('enough');
    await expectRejection(textOf(t5.generate('a', { processLogits: () => 1 })), 'ArgumentError', /processLogits/);
    expect(memory().tensors).toBe(tensors);

    const orphan = t5.generate(texts[0]);
    await orphan.next();
    t5.delete();
    await expectRejection(orphan.next(), 'DeletedError', /the model has been deleted/);
  }));

test('the pipeline answers one text or several, at once too, in flat memory', () =>
  withModel(pipeline('text2text-generation', fixture('t5-gated')), async (answer) => {
    const expected = answers.map(({ text, finishReason }) => ({ text, finishReason }));
    const both = await Promise.all([answer(texts, { maxTokens }), answer(texts[1], { maxTokens })]);
    expect(both).toEqual([expected, expected[1]]);
    const { tensors, bytes, heapBytes } = memory();
    for (let call = 0; call < 200; call++) await answer('the cat', { maxTokens: 1 });
    expect(memory()).toMatchObject({ tensors, bytes, heapBytes });
  }));

test('the pipeline refuses another kind of model', () =>
  withModel(CausalLM.load(fixture('gpt2')), (lm) =>
    expectRejection(pipeline('text2text-generation', lm), 'ArgumentError', /must be a Seq2SeqLM/),
  ));

test.each([
  [[[{ role: 'user', content: 'a' }]], /text must be a string/],
  [['the '.repeat(4096).trim()], /4097 tokens, and the model takes 1 to 4096/],
  [['a', { numBeams: 2 }], /numBeams must be/],
])('generate refuses wrong arguments, case %#', (args, message) =>
  withModel(tiny('t5'), (t5) => expectRejection(textOf(t5.generate(...args)), 'ArgumentError', message)),
);

test('forward takes tensors, and refuses shapes that do not fit', () =>
  withScopedModel(tiny('t5'), (t5) => {
    const { ids, decoderIds, stride, logits } = references.t5;
    const first = scope(() => t5.forward(Tensor.from([ids[0]], 'int32'), Tensor.from([decoderIds[0]], 'int32')));
    expectLogits(first.index('...', `::${stride}`).flatten(), logits.slice(0, logits.length / 2));
    expect(() => t5.forward([[1]], [[0], [0]])).toThrow(/decoderIds has a batch of 2, but ids has 1/);
    expect(() => t5.forward([[1]], [[0]], { mask: [[1, 1]] })).toThrow(/mask has shape \[1, 2\]/);
    expect(() => t5.forward([[1]])).toThrow(/the decoder: ids must be/);
  }));

test.each([
  [{ model_type: 'longt5' }, /model_type 'longt5' is not supported/],
  [{ feed_forward_proj: 'fancy-gelu' }, /feed_forward_proj 'fancy-gelu' is not supported/],
  [{ dense_act_fn: 'mish' }, /dense_act_fn 'mish' is not supported/],
  [{ num_decoder_layers: 3 }, /the weights lack 'decoder.block.2/],
])('%j is refused by name', (config, message) =>
  expectRejection(Seq2SeqLM.load(edit('t5', { 'config.json': config })), 'FormatError', message),
);
