// Stop strings, finish reasons, minP, processLogits and chats, on tiny models.
const fc = require('fast-check');
const { memory, noGrad, scope, Tensor } = require('fourlane');
const { Bert, CausalLM, pipeline } = require('fourlane/models');
const expected = require('../fixtures/models/generation.json');
const references = require('../fixtures/models/tiny.json');
const { expectRejection } = require('../io/support');
const { dictate, fixture, modelEditor, piecesOf, textOf, withModel } = require('./support');

const edit = modelEditor();
const { llama } = references;
const withTiny = (name, use) => withModel(CausalLM.load(fixture(name)), use);

/** Options that make the model say these tokens, and then its end token. */
function saying(ids, end = 0) {
  const script = [...ids, end];
  return { processLogits: (logits) => logits.fill(0).set([script.shift()], 1) };
}

describe('stop strings', () => {
  test('end the text before the first of them, wherever the tokens end', () =>
    withTiny('gpt2', async (lm) => {
      const word = (maxLength) =>
        fc.string({ unit: fc.constantFrom('the', ' ', 'a', 't', '寿'), minLength: 1, maxLength });
      const property = fc.asyncProperty(word(8), fc.array(word(3), { maxLength: 2 }), async (text, stop) => {
        const pieces = lm.generate('', { stop, ...saying(lm.tokenizer.encode(text)) });
        const said = await textOf(pieces);
        // Where one stop string lies inside another, either may be the first to be complete.
        const ends = stop.map((string) => text.indexOf(string)).filter((place) => place >= 0);
        expect((ends.length > 0 ? ends : [text.length]).map((end) => text.slice(0, end))).toContain(said);
        expect(stop.filter((string) => said.includes(string))).toEqual([]);
        expect(pieces.finishReason).toBe('stop');
      });
      await fc.assert(property, { seed: 1, numRuns: 60 });
    }));

  test('hold back only what may become one, and give it up at the end', () =>
    withTiny('gpt2', async (lm) => {
      const letters = [...'xyzxy'].flatMap((letter) => lm.tokenizer.encode(letter));
      const pieces = lm.generate('', { stop: 'xy!', maxTokens: 5, ...saying(letters) });
      expect(await piecesOf(pieces)).toEqual(['xyz', 'xy']);
      expect(pieces.finishReason).toBe('length');
    }));

  test('are read at the call', () =>
    withTiny('gpt2', async (lm) => {
      const stop = ['y'];
      const pieces = lm.generate('', { stop, ...saying(lm.tokenizer.encode('xyz')) });
      stop[0] = 'z';
      expect(await textOf(pieces)).toBe('x');
    }));

  test('may be a special token, or come from generation_config.json', () =>
    withModel(CausalLM.load(edit('llama', { 'generation_config.json': { stop_strings: ['sat'] } })), async (lm) => {
      const [start, ...words] = lm.tokenizer.encode('cat sat');
      expect(await textOf(lm.generate('the', saying(words, 2)))).toBe(' cat ');
      expect(await textOf(lm.generate('the', { stop: '<s>', ...saying([...words, start, ...words], 2) }))).toBe(
        ' cat sat',
      );
    }));
});

test.each([
  ['x', { maxTokens: 5 }, 3, 'stop', 3],
  ['x', { maxTokens: 2 }, 3, 'length', 2],
  ['x', { maxTokens: 0 }, 3, 'length', 0],
  ['x'.repeat(30), {}, 3, 'context', 2],
  ['x'.repeat(30), { maxTokens: 2 }, 3, 'length', 2],
  ['x'.repeat(32), { maxTokens: 2 }, 3, 'context', 0],
])('%s with %j and %i tokens to say ends by %s', (prompt, options, length, finishReason, completionTokens) =>
  withTiny('gpt2', async (lm) => {
    const pieces = lm.generate(prompt, { ...options, ...saying(lm.tokenizer.encode('x'.repeat(length))) });
    expect([pieces.finishReason, pieces.usage]).toEqual([undefined, undefined]);
    expect(await textOf(pieces)).toBe('x'.repeat(completionTokens));
    expect(pieces.finishReason).toBe(finishReason);
    expect(pieces.usage).toEqual({ promptTokens: prompt.length, cachedTokens: 0, completionTokens });
  }),
);

test.each(expected.sampling)("sampling with $options leaves transformers' tokens", ({ options, kept }) =>
  withTiny('llama', async (lm) => {
    const seen = new Set();
    const processLogits = (logits, ids) => {
      if (ids.length > 1) seen.add(ids.at(-1) - 300);
      return logits.fill(-Infinity).set([`300:${300 + expected.logits.length}`], Tensor.from(expected.logits));
    };
    await textOf(lm.generate('', { ...options, seed: 3, maxTokens: 150, processLogits }));
    expect([...seen].sort()).toEqual(kept);
  }),
);

describe('processLogits', () => {
  test('sees the ids so far, after the penalties, and what it makes is freed', () =>
    withTiny('llama', async (lm) => {
      const calls = [];
      const processLogits = (logits, ids) => (calls.push([logits.shape.length, ids]), logits.add(1).mul(2));
      expect(await textOf(lm.generate(llama.prompt, { maxTokens: 12, processLogits }))).toBe(llama.text);
      expect(calls).toEqual(llama.generated.map((_, at) => [1, [...llama.ids, ...llama.generated.slice(0, at)]]));
    }));

  describe.each([{}, { seed: 1 }, { seed: 1, minP: 0.1 }, { temperature: 1e-50, minP: 0.1 }])('with %j', (options) => {
    test.each([
      ['a logit of Infinity', (logits, id) => logits.set([id], Infinity)],
      ['integers', (logits, id) => logits.fill(0).set([id], 100).to('int32')],
    ])('can force a token by %s', (_, force) =>
      withTiny('gpt2', async (lm) => {
        const processLogits = (logits) => force(logits, lm.tokenizer.encode('x')[0]);
        expect(await textOf(lm.generate('the', { ...options, maxTokens: 3, processLogits }))).toBe('xxx');
      }),
    );

    test.each([
      [/every logit is -Infinity; check what processLogits returns/, (logits) => logits.fill(-Infinity)],
      [/a logit is NaN/, (logits) => logits.set([7], NaN)],
    ])('that leaves no choice fails with %s', (message, processLogits) =>
      withTiny('gpt2', (lm) =>
        expectRejection(textOf(lm.generate('the', { ...options, processLogits })), 'ArgumentError', message),
      ),
    );
  });

  test.each([
    [() => undefined, 'ArgumentError', /what processLogits returns must be a tensor/],
    [async () => undefined, 'ArgumentError', /what processLogits returns must be a tensor/],
    [(logits) => logits.index(':3'), 'ShapeError', /must return shape/],
    [() => JSON.parse('{'), 'SyntaxError', /JSON/],
  ])('a wrong one fails the call, case %#', (processLogits, name, message) =>
    withTiny('llama', (lm) =>
      expect(textOf(lm.generate('the', { processLogits }))).rejects.toMatchObject({
        name,
        message: expect.stringMatching(message),
      }),
    ),
  );
});

describe('a chat', () => {
  const withChat = (use, options) => withTiny('llama', (lm) => withModel(lm.chat(options), (chat) => use(chat, lm)));
  const brief = { maxTokens: 6 };

  test("gives transformers' answers, and reads at most the last answer and the new text", () =>
    withChat(
      async (chat, lm) => {
        let read = 0;
        const forward = lm.forward.bind(lm);
        lm.forward = (ids, options) => ((read += ids[0].length), forward(ids, options));
        let before = 0;
        for (const { question, answer, promptTokens } of expected.turns) {
          read = 0;
          const pieces = chat.send(question, brief);
          expect(await textOf(pieces)).toBe(answer);
          const { cachedTokens, completionTokens } = pieces.usage;
          expect(pieces.usage.promptTokens).toBe(promptTokens);
          expect(cachedTokens).toBeGreaterThanOrEqual(before - 1);
          expect(read).toBeLessThanOrEqual(promptTokens - cachedTokens + completionTokens);
          before = promptTokens;
        }
        expect(chat.messages.map(({ role }) => role[0]).join('')).toBe(`s${'ua'.repeat(expected.turns.length)}`);
      },
      { system: expected.system },
    ));

  test('does not copy its cache for each short turn', () =>
    withChat(async (chat) => {
      await textOf(chat.send('the cat', brief));
      const { bytes } = memory();
      for (const text of ['the dog', 'the sun']) await textOf(chat.send(text, brief));
      expect(memory().bytes).toBe(bytes);
    }));

  test('of a trainable model answers with the weights as they are now', () =>
    withModel(CausalLM.load(fixture('llama'), { trainable: true }), (lm) =>
      withModel(lm.chat(), async (chat) => {
        const seen = [];
        const options = { maxTokens: 1, processLogits: (logits) => (seen.push(logits.toArray()), logits) };
        await textOf(chat.send('the cat', brief));
        noGrad(() => scope(() => lm.module.parameters().forEach((weight) => weight.assign(weight.neg()))));
        await textOf(chat.send('the dog', options));
        await textOf(lm.generate(chat.messages.slice(0, -1), options));
        expect(seen[0]).toEqual(seen[1]);
      }),
    ));

  test('is as it was after an abort or an error, and keeps an answer that was broken off', () =>
    withChat(async (chat, lm) => {
      const controller = new AbortController();
      const abandoned = chat.send('the dog', { signal: controller.signal });
      await abandoned.next();
      await expectRejection(textOf(chat.send('the sun')), 'ArgumentError', /still running/);
      controller.abort('enough');
      await expect(textOf(chat.send('the sun', { processLogits: () => JSON.parse('{') }))).rejects.toThrow(/JSON/);
      expect(chat.messages).toEqual([]);

      const pieces = chat.send(llama.chat[0].content, { maxTokens: 12 });
      const first = await pieces.next();
      await expect(abandoned.next()).rejects.toBe('enough');
      expect(first.value + (await textOf(pieces))).toBe(llama.answer);

      let heard;
      for await (heard of chat.send('the sea')) break;
      expect(chat.messages.slice(2)).toEqual([
        { role: 'user', content: 'the sea' },
        { role: 'assistant', content: heard },
      ]);
      chat.messages.length = 0;
      expect(await textOf(chat.send(llama.chat[0].content, { maxTokens: 12 }))).toBe(llama.answer);
      lm.delete();
      await expectRejection(textOf(chat.send('more')), 'DeletedError', /model has been deleted/);
    }));

  test('says that its context is full, and goes on once messages are dropped', () =>
    withChat(async (chat, lm) => {
      dictate(lm, Array(999).fill(lm.tokenizer.encode('cat').at(-1)));
      const pieces = chat.send('the '.repeat(600));
      await textOf(pieces);
      expect(pieces.finishReason).toBe('context');
      await expectRejection(textOf(chat.send('more')), 'ArgumentError', /the context is full/);
      chat.messages = [];
      expect(await textOf(chat.send('more', { maxTokens: 1 }))).not.toBe('');
    }));

  test('is owned like a tensor, and names a wrong argument', () =>
    withChat(async (chat, lm) => {
      expect(scope(() => [lm.chat()].map((inner) => () => inner.isDeleted()))[0]()).toBe(true);
      expect(() => lm.chat({ system: 1 })).toThrow(/system must be/);
      await expectRejection(textOf(chat.send(llama.chat)), 'ArgumentError', /text must be/);
      await expectRejection(textOf(chat.send('a', { stop: '' })), 'ArgumentError', /stop must be/);
      const pieces = chat.send('the cat');
      await pieces.next();
      chat.delete();
      await expectRejection(pieces.next(), 'DeletedError', /the chat has been deleted/);
    }));
});

describe('the pipeline', () => {
  test('takes a text, a conversation, or several, in memory that stays flat', () =>
    withModel(pipeline('text-generation', fixture('llama')), async (write) => {
      const [text, answer] = [llama.text, llama.answer].map((said) => ({ text: said, finishReason: 'length' }));
      const options = { maxTokens: 12 };
      expect(await write(llama.prompt, options)).toEqual(text);
      expect(await write(llama.chat, options)).toEqual(answer);
      expect(await write([llama.chat, llama.prompt], options)).toEqual([answer, text]);
      expect(await write([], options)).toEqual([]);
      await expectRejection(write(Array(2), options), 'ArgumentError', /prompt must be/);
      const { tensors, bytes, heapBytes } = memory();
      for (let call = 0; call < 200; call++) await write('the', { maxTokens: 1 });
      expect(memory()).toMatchObject({ tensors, bytes, heapBytes });
    }));

  test('borrows a loaded model, and refuses what does not fit', () =>
    withTiny('llama', async (lm) => {
      const write = await pipeline('text-generation', lm);
      expect([write.model, write.tokenizer]).toEqual([lm, lm.tokenizer]);
      write[Symbol.dispose]();
      expect([write.isDeleted(), lm.isDeleted()]).toEqual([true, false]);
      await expectRejection(write('the'), 'DeletedError', /the pipeline has been deleted/);
      await expectRejection(
        pipeline('text-generation', lm, { weights: 'q8_0' }),
        'ArgumentError',
        /weights is an option of loading/,
      );
      await expectRejection(pipeline('constructor', lm), 'ArgumentError', /task must be/);
      await withModel(Bert.load(fixture('bert')), (bert) =>
        expectRejection(pipeline('text-generation', bert), 'ArgumentError', /must be a CausalLM/),
      );
    }));
});
