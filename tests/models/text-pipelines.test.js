const { memory, scope, Tensor } = require('fourlane');
const { Bert, CausalLM, pipeline } = require('fourlane/models');
const { families, inputs, scores } = require('../fixtures/models/encoders.json');
const { expectRejection } = require('../io/support');
const { encoderEditor, expectResults } = require('./encoder-support');
const { expectLogits, fixture, withModel } = require('./support');

const folderOf = encoderEditor();
const ONE_LABEL = {
  config: { id2label: { 0: 'low' } },
  change: ([name, tensor]) => [[name, name.startsWith('classifier.') ? tensor.index(':1') : tensor]],
};
const open = async (task, family = 'bert', edits = task === 'text-ranking' ? ONE_LABEL : {}) =>
  pipeline(task, await folderOf(family, task, edits));
const ALL = { topK: Infinity };
const [LONG] = inputs.texts.slice(-1);

describe.each(Object.entries(families))("%s gives transformers'", (family, expected) => {
  test('classes', () =>
    withModel(open('text-classification', family), async (classify) => {
      expectResults(await classify([...inputs.texts, ...inputs.pairs], ALL), expected.classes);
      expectResults(await classify(inputs.texts[0]), expected.classes[0].slice(0, 1));
      expectResults(await classify(inputs.pairs[0], { topK: 2 }), expected.classes[5].slice(0, 2));
    }));

  test('entities', () =>
    withModel(open('token-classification', family), async (find) => {
      expectResults(await find(inputs.texts), expected.entities);
      expectResults(await find(inputs.texts[1]), expected.entities[1]);
    }));

  test('answers', () =>
    withModel(open('question-answering', family), async (ask) => {
      const [questions, contexts] = [0, 1].map((at) => inputs.questions.map((pair) => pair[at]));
      expectResults(await ask(questions, contexts), expected.answers);
      expectResults(await ask(...inputs.questions[0]), expected.answers[0]);
    }));

  test('tokens for a mask', () =>
    withModel(open('fill-mask', family), async (fill) => {
      const texts = inputs.masked.map((text) => text.replace('_', /^(distil)?bert/.test(family) ? '[MASK]' : '<mask>'));
      expectResults(await fill(texts), expected.fillings);
      expectResults(await fill(texts[0], { topK: 1 }), expected.fillings[0].slice(0, 1));
    }));
});

test.each([
  ['regression', { config: { problem_type: 'regression' } }],
  ['multi_label_classification', { config: { problem_type: 'multi_label_classification' } }],
  ['one', ONE_LABEL],
])('scores of the kind %s', (kind, edits) =>
  withModel(open('text-classification', 'bert', edits), async (classify) => {
    expectResults(await classify(inputs.texts.slice(0, 2), ALL), scores[kind]);
  }),
);

test.each([
  [{ tokenizer_class: 'BertTokenizerFast' }, true],
  [{ tokenizer_class: 'ElectraTokenizer' }, true],
  [{ tokenizer_class: 'DistilBertTokenizer' }, false],
  [{ tokenizer_class: 'TokenizersBackend' }, false],
  [{ tokenizer_class: 'TokenizersBackend', model_input_names: ['input_ids', 'token_type_ids'] }, true],
])('with the tokenizer %j, that the model is told of segments is %s', (settings, isTold) =>
  withModel(
    open('text-ranking', 'bert', { ...ONE_LABEL, files: { 'tokenizer_config.json': settings } }),
    async (rank) => {
      const { ids, typeIds } = rank.tokenizer.batch(['the cat'], { pairs: ['a dog'] });
      const score = scope(() => rank.model.logits(ids, isTold ? { typeIds } : {}).item());
      expectResults(await rank('the cat', ['a dog']), [{ index: 0, score }]);
    },
  ),
);

test('passages are ranked by their logits', () =>
  withModel(open('text-ranking'), async (rank) => {
    expectResults(await rank('the cat', inputs.texts), scores.ranking);
    expectResults(await rank(['the cat'], inputs.texts, { topK: 2 }), [scores.ranking.slice(0, 2)]);
    expect(await rank('the cat', [])).toEqual([]);
  }));

test('features come as one tensor, in the order of many batches', () =>
  withModel(open('feature-extraction', 'mpnet'), async (extract) => {
    const texts = Array(30).fill(inputs.texts.slice(0, 3)).flat();
    const results = [await extract(texts), await extract(texts[0]), await extract([])];
    expect(results.map(({ shape }) => shape[0] + 'x' + shape[1])).toEqual(['90x12', '1x12', '0x12']);
    scope(() => expectLogits(results[0].flatten(), Array(30).fill(families.mpnet.means).flat()));
    for (const result of results) result.delete();
  }));

test('one question or one context serves for many, and a long question is cut', () =>
  withModel(open('question-answering'), async (ask) => {
    const [[question, context]] = inputs.questions;
    const twice = Array(2).fill(families.bert.answers[0]);
    expectResults(await ask([question, question], context), twice);
    expectResults(await ask(question, [context, context]), twice);
    expect(await ask(question, ' ')).toEqual({ answer: '', score: 0, start: 0, end: 0 });
    // Of 37 tokens, 20 are the overlap, and the question keeps three quarters of the rest.
    expect(await ask('cat '.repeat(100), LONG)).toEqual(await ask('cat '.repeat(12), LONG));
  }));

test('of a long text, the stretch around the mask is read', () =>
  withModel(open('fill-mask'), async (fill) => {
    const around = (before, after) => `${'cat '.repeat(before)}[MASK]${' dog'.repeat(after)}`;
    const [far, near] = await fill([around(90, 70), around(19, 18)]);
    expect(far.map(({ token, score }) => [token, score])).toEqual(near.map(({ token, score }) => [token, score]));
    expect(far[0].text.match(/cat|dog/g).length).toBeGreaterThanOrEqual(160);
    const all = await fill('[MASK]', ALL);
    expect(all.reduce((sum, { score }) => sum + score, 0)).toBeCloseTo(1, 4);
  }));

test.each(['bert', 'roberta', 'xlm-roberta'])('%s reads a long text in stretches as it would whole', (family) =>
  withModel(open('token-classification', family), async (find) => {
    const words = ['the cat', '  ', 'é😀', '\n', '东京', 'sat.', ' <mask>', ' dog '];
    const text = Array.from({ length: 2500 }, (_, at) => words[(at * at + (at >> 3)) % words.length]).join('');
    const long = `${text} ${'x'.repeat(200)}${' '.repeat(9000)}cat`;
    const arrange = jest.spyOn(find.tokenizer, 'arrange');
    // The windows' tokens are what matters here.
    find.model.logitsOfBatch = (op, rows) => Tensor.zeros([rows.length, rows[0].ids.length, 2]);
    await find(long);
    const windows = arrange.mock.calls.map(([{ ids, offsets }]) => ids.map((id, at) => `${id} at ${offsets[at]}`));
    const overlap = windows[0].length >> 2;
    const { ids, offsets } = find.tokenizer.batch([long]);
    expect(windows.flatMap((tokens, at) => tokens.slice(at && overlap))).toEqual(
      ids[0].map((id, at) => `${id} at ${offsets[0][at]}`).slice(1, -1),
    );
  }),
);

/** Each task's arguments, for some texts. */
const CALLS = {
  'feature-extraction': (texts) => [texts],
  'text-classification': (texts) => [texts],
  'text-ranking': (texts) => ['cat', texts],
  'token-classification': (texts) => [texts],
  'question-answering': (texts) => [texts, 'the dog'],
  'fill-mask': (texts) => [texts],
};

async function plain(calling) {
  const result = await calling;
  if (Array.isArray(result)) return result;
  const rows = result.toArray();
  result.delete();
  return rows;
}

describe.each(Object.entries(CALLS))('%s', (task, argumentsOf) => {
  const usage = () => (({ tensors, bytes, heapBytes }) => ({ tensors, bytes, heapBytes }))(memory());

  test('keeps its memory flat, reads its arguments at the call, and runs beside itself', () =>
    withModel(open(task), async (run) => {
      const call = (texts) => plain(run(...argumentsOf(texts)));
      const alone = [await call(['a [MASK]']), await call(['[MASK] sat', 'the [MASK]'])];
      const texts = ['[MASK] sat', 'the [MASK]'];
      const together = [call(['a [MASK]']), call(texts)];
      texts.fill(null);
      expect(await Promise.all(together)).toEqual(alone);
      expect(await call([])).toEqual([]);
      const before = usage();
      for (let count = 0; count < 200; count++) await call(['[MASK]']);
      expect(usage()).toEqual(before);
    }));

  test('stops between batches when aborted, or deleted', () =>
    withModel(open(task), async (run) => {
      const many = argumentsOf(Array(30).fill(`[MASK]${' cat'.repeat(40)}`));
      const afterOneBatch = (act) => {
        const method = task === 'feature-extraction' ? 'embedBatch' : 'logitsOfBatch';
        run.model[method] = jest.fn((...args) => {
          setImmediate(act);
          return Bert.prototype[method].apply(run.model, args);
        });
        return run.model[method];
      };
      const { tensors } = memory();
      const controller = new AbortController();
      const batches = afterOneBatch(() => controller.abort('enough'));
      await expect(run(...many, { signal: controller.signal })).rejects.toBe('enough');
      await expect(run(...argumentsOf([]), { signal: controller.signal })).rejects.toBe('enough');
      expect([batches.mock.calls.length, memory().tensors]).toEqual([1, tensors]);
      afterOneBatch(() => run.delete());
      await expectRejection(run(...many), 'DeletedError', /has been deleted/);
    }));

  test('lets the event loop run while it tokenizes long texts', () =>
    withModel(open(task), async (run) => {
      const text = `[MASK] ${'the cat sat. '.repeat(20_000)}`;
      const controller = new AbortController();
      const pieces = jest.spyOn(run.tokenizer, 'pieces');
      const texts = task === 'question-answering' ? ['who', text] : argumentsOf([text, text, text]);
      const calling = run(...texts, {
        signal: controller.signal,
      });
      setImmediate(() => setImmediate(() => controller.abort('enough')));
      await expect(calling).rejects.toBe('enough');
      expect(pieces.mock.calls.map(([part]) => part).join('').length).toBeLessThan(text.length / 10);
    }));

  test('refuses wrong arguments', () =>
    withModel(open(task), async (run) => {
      await expectRejection(run(), 'ArgumentError', /must be a string/);
      await expectRejection(run(...argumentsOf(['[MASK]', 7])), 'ArgumentError', /must be (a|an array of) string/);
      await expectRejection(run(...argumentsOf([]), { top_k: 1 }), 'ArgumentError', /unknown option 'top_k'/);
      await expectRejection(run(...argumentsOf([]), {}, 1), 'ArgumentError', /too many arguments/);
    }));
});

test.each([
  ['text-classification', [{ text: 'a', text_pair: 'b' }], /must be a string, or { text, textPair }/],
  ['text-classification', ['a', { topK: 0 }], /topK must be a whole number from 1/],
  ['text-ranking', ['a', 'b'], /passages must be an array of strings/],
  ['question-answering', [['a'], ['b', 'c']], /1 questions, but 2 contexts/],
  ['fill-mask', [''], /text must hold \[MASK\] once, not 0 times/],
  ['fill-mask', [['[MASK]', '[MASK] [MASK]']], /text\[1\] must hold \[MASK\] once, not 2 times/],
])('%s refuses %j', (task, args, message) =>
  withModel(open(task), (run) => expectRejection(run(...args), 'ArgumentError', message)),
);

test("a model without the task's head is refused by name", async () => {
  await expectRejection(pipeline('text-classification', fixture('bert')), 'FormatError', /'classifier.weight'/);
  await expectRejection(open('text-ranking', 'bert', {}), 'ArgumentError', /one score for a pair, but it has 3 labels/);
  const otherHead = pipeline('fill-mask', fixture('bert'), { head: 'question-answering' });
  await expectRejection(otherHead, 'ArgumentError', /takes the head 'fill-mask'/);
  await withModel(Bert.load(fixture('bert')), (bert) =>
    expectRejection(pipeline('fill-mask', bert), 'ArgumentError', /no head; pass { head: 'fill-mask' }/),
  );
  await withModel(CausalLM.load(fixture('gpt2')), (lm) =>
    expectRejection(pipeline('feature-extraction', lm), 'ArgumentError', /must be a Bert/),
  );
});

test('a loaded model is only borrowed', () =>
  withModel(Bert.load(fixture('encoders/roberta'), { head: 'text-classification' }), async (bert) => {
    (await pipeline('text-classification', bert)).delete();
    const classify = await pipeline('text-classification', bert);
    expectResults(await classify(inputs.texts[0], ALL), families.roberta.classes[0]);
  }));
