const { memory, noGrad, scope, Tensor } = require('fourlane');
const { pipeline, Whisper } = require('fourlane/models');
const references = require('../fixtures/models/speech.json');
const { expectRejection, scratchFolder } = require('../io/support');
const {
  audioOf,
  clip,
  clipFile,
  expectFeaturesAndLogits,
  joined,
  noise,
  RATE,
  withNoise,
} = require('./speech-support');
const { expectLogits, fixture, modelEditor, withModel, withScopedModel } = require('./support');

const TASK = 'automatic-speech-recognition';
const edit = modelEditor();
const newFolder = scratchFolder();
const withRecognizer = (use, source = fixture('whisper')) => withModel(pipeline(TASK, source), use);
const withSettings = (name, settings, use) =>
  withModel(Whisper.load(edit(name, { 'generation_config.json': settings })), use);
const { cases } = references.whisper;
const [inFrench, inGerman, translated] = cases.slice(-3);
const range = (start, end) => Array.from({ length: end - start }, (_, at) => start + at);

describe('as in transformers', () => {
  test.each(['whisper', 'whisper-english'])('%s has the same features, logits and texts', (name) =>
    withRecognizer(async (recognize) => {
      expectFeaturesAndLogits(recognize.model, references[name]);
      for (const known of references[name].cases.filter(({ options }) => !options.timestamps))
        expect(await recognize(audioOf(known), known.options)).toStrictEqual({ ...known.result });
    }, fixture(name)),
  );

  test('the first window has the same timestamps', () =>
    withRecognizer(async (recognize) => {
      for (const known of cases.filter(({ options }) => options.timestamps)) {
        const { text, chunks } = await recognize(audioOf(known), known.options);
        expect(chunks.slice(0, known.result.chunks.length)).toMatchObject(known.result.chunks);
        expect(chunks.map(({ start, end }) => [start, end])).toEqual(chunks.map(({ timestamp }) => timestamp));
        expect(text).toBe(chunks.map((chunk) => chunk.text).join(''));
      }
    }));

  test.each([
    [
      'lists no tokens',
      { lang_to_id: null, task_to_id: null, no_timestamps_token_id: null, is_multilingual: null },
      inGerman,
      inGerman.options,
    ],
    [
      'forces a language and a task',
      {
        forced_decoder_ids: [
          [1, 31],
          [2, 32],
          [3, 35],
        ],
      },
      inGerman,
      {},
    ],
    [
      'forces what the options overrule',
      {
        forced_decoder_ids: [
          [1, 31],
          [2, 32],
        ],
      },
      inFrench,
      { language: 'fr-CA' },
    ],
    ['names a language and a task', { language: '<|de|>', task: 'translate' }, inGerman, {}],
  ])('a generation config that %s', (_, settings, known, options) =>
    withSettings('whisper', settings, async (whisper) => {
      const language = known === inGerman ? 'de' : 'fr';
      expect(await whisper.transcribe(audioOf(known), options)).toEqual({ ...known.result, language });
      expect(whisper.languages).toEqual(['de', 'en', 'fr']);
    }),
  );

  test.each(references.edited)('a generation config with $settings gives the same prompt', (known) =>
    withSettings('whisper', known.settings, async (whisper) => {
      expect(await whisper.transcribe(audioOf(known))).toMatchObject(known.result);
    }),
  );

  test('eight bits stay close', () =>
    withScopedModel(Whisper.load(fixture('whisper'), { weights: 'q8_0' }), (whisper) => {
      const { ids, logits } = references.whisper;
      expectLogits(
        whisper
          .forward(whisper.preprocess(joined('weather')), [ids])
          .flatten()
          .index('::7'),
        logits,
        0.03,
      );
    }));

  test('a trainable model has gradients, and what it saves opens again', () =>
    withModel(Whisper.load(fixture('whisper'), { trainable: true }), async (whisper) => {
      scope(
        () =>
          void whisper
            .forward(whisper.preprocess(joined('train')), [[28, 3]])
            .sum()
            .backward(),
      );
      const untouched = [...whisper.module.namedParameters()].filter(([, { grad }]) => !grad);
      expect(untouched.map(([name]) => name)).toEqual([]);
      const folder = newFolder();
      await whisper.save(folder);
      await withRecognizer(async (recognize) => {
        expect(await recognize(audioOf(translated), translated.options)).toEqual(translated.result);
      }, folder);
    }));
});

describe('silence', () => {
  const clicks = noise(5, 0.001).map((sample, at) => (at % 9000 ? sample : 0.8));

  test.each([
    ['no samples', []],
    ['zeros', [7]],
    ['faint noise', [noise(20, 0.01)]],
    ['noise between zeros', [1, noise(4, 0.003), 1]],
    ['clicks', [clicks]],
    ['a constant', [new Float32Array(RATE).fill(0.3)]],
  ])('%s: no text', (_, parts) =>
    withRecognizer(async ({ model }) => {
      const result = await model.transcribe(joined(...parts), { timestamps: true });
      expect(result).toEqual({ text: '', chunks: [], language: undefined });
    }),
  );

  test('a faint word that starts with the recording is heard', () =>
    withRecognizer(async (recognize) => {
      expect((await recognize(joined(noise(0.3, 0.005), 1))).text).not.toBe('');
      expect((await recognize(joined(noise(0.8, 0.005)))).text).toBe('');
    }));

  test('only the speech between long silences is read, however quiet', () =>
    withRecognizer(async (recognize) => {
      const word = clip('train').slice(0, RATE);
      const audio = withNoise(
        joined(
          10,
          word,
          10,
          word.map((sample) => sample / 50),
          10,
        ),
        0.0001,
      );
      const { chunks } = await recognize(audio, { timestamps: true });
      const near = (second) => chunks.filter(({ start, end }) => start > second - 1 && end < second + 2.1).length;
      expect(Math.min(near(10), near(21))).toBeGreaterThan(0);
      expect(near(10) + near(21)).toBe(chunks.length);
    }));
});

test('a text that runs in circles keeps one turn', () =>
  withSettings('whisper-english', { max_length: 448, suppress_tokens: range(1, 137) }, async (whisper) => {
    expect(await whisper.transcribe(audioOf(cases[0]))).toEqual({ text: 'a', language: 'en' });
  }));

test('a model that only guesses keeps its greedy text, in circles too', () => {
  const source = edit('whisper-english', { 'generation_config.json': { max_length: 448 } });
  return withModel(Whisper.load(source, { trainable: true }), async (whisper) => {
    // All tokens are then equally likely, and the first fills what the prompt leaves of the context.
    noGrad(() => new Map(whisper.module.namedParameters()).get('proj_out.weight').fill(0));
    expect((await whisper.transcribe(audioOf(cases[0]))).text).toBe('a'.repeat(96 - 2));
  });
});

test.each([
  ['its timestamps', {}],
  ['no timestamp but the first', { suppress_tokens: [...range(28, 36), ...range(37, 187)] }],
])('a long recording is read in order, with %s, and reports its progress', (_, settings) =>
  withSettings('whisper', settings, async (whisper) => {
    const [audio, reports] = [joined('weather', 'train'), []];
    const { text, chunks } = await whisper.transcribe(audio, {
      timestamps: true,
      onProgress: (at) => reports.push(at),
    });
    const duration = audio.data.length / RATE;
    const times = chunks.flatMap(({ timestamp }) => timestamp);
    expect([0, ...times, duration]).toEqual([0, ...times, duration].sort((a, b) => a - b));
    expect(times.at(-1)).toBeGreaterThan(duration - 1);
    expect(reports.length).toBeGreaterThan(2);
    expect(
      reports.every((at, index) => at.seconds > (reports[index - 1]?.seconds ?? 0) && text.startsWith(at.text)),
    ).toBe(true);
    expect(reports.at(-1)).toEqual({ seconds: duration, duration, text });
  }),
);

describe('a call', () => {
  test('takes arrays, runs beside others, and reads its arguments at once', () =>
    withRecognizer(async (recognize) => {
      const [audios, options] = [cases.slice(0, 2).map(audioOf), { ...inFrench.options }];
      const calls = [recognize(audios), recognize(audioOf(inFrench), options), recognize([])];
      audios.forEach(({ data }) => data.fill(0));
      options.language = 'de';
      expect(await Promise.all(calls)).toEqual([[cases[0].result, cases[1].result], inFrench.result, []]);
      const file = clipFile('french');
      expect(await recognize(new Blob([file]))).toEqual(await recognize(file));
    }));

  test('that is aborted at any turn frees all, as does one whose model is deleted', () =>
    withRecognizer(async (recognize) => {
      const audio = audioOf(cases[0]);
      async function after(turns, stop) {
        for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
        stop();
      }
      for (let turns = 0; turns < 9; turns++) {
        const controller = new AbortController();
        after(turns, () => controller.abort('enough'));
        await expect(recognize(audio, { signal: controller.signal })).rejects.toBe('enough');
      }
      expect(await recognize(audio)).toEqual(cases[0].result);
      after(3, () => recognize.delete());
      await expectRejection(recognize(audio), 'DeletedError', /the model has been deleted/);
    }));

  test('leaves memory flat over 200 times, and ten minutes need no more heap', () =>
    withRecognizer(async (recognize) => {
      const audio = { data: clip('train').slice(0, RATE / 4), sampleRate: RATE };
      await recognize(audioOf(cases[1]));
      await recognize({ data: new Float32Array(9 * 8000), sampleRate: 8000 });
      const { tensors, bytes, heapBytes } = memory();
      for (let call = 0; call < 200; call++) expect((await recognize(audio)).text).not.toBe('');
      await recognize({ data: new Float32Array(600 * 8000), sampleRate: 8000 });
      expect(memory()).toMatchObject({ tensors, bytes, heapBytes });
    }, fixture('whisper-english')));

  test.each([
    ['whisper', { language: 'klingon' }, /language must be .* de en fr, not 'klingon'/],
    ['whisper', { language: 'spanish' }, /language must be .* de en fr/],
    ['whisper', { task: 'summarize' }, /task must be/],
    ['whisper', { return_timestamps: true }, /return_timestamps/],
    ['whisper-english', { language: 'fr' }, /only English/],
    ['whisper-english', { task: 'translate' }, /only English/],
  ])('of %s with %j is refused', (name, options, message) =>
    withRecognizer(
      (recognize) => expectRejection(recognize(joined(1), options), 'ArgumentError', message),
      fixture(name),
    ),
  );
});

test('forward names a wrong argument', () =>
  withScopedModel(Whisper.load(fixture('whisper')), (whisper) => {
    expect(() => whisper.forward([1], [[1]])).toThrow(/features must be a Tensor/);
    expect(() => whisper.forward(Tensor.zeros([1, 20, 30]), [[1]])).toThrow(/\[1, 20, 300\], not \[1, 20, 30\]/);
    expect(() => whisper.forward(Tensor.zeros([1, 20, 300]), [range(0, 25)])).toThrow(/room for 24/);
  }));

test.each([
  [{ 'config.json': { model_type: 'wav2vec2' } }, /model_type 'wav2vec2'/],
  [{ 'preprocessor_config.json': { feature_size: 80 } }, /feature_size 80/],
  [{ 'preprocessor_config.json': { chunk_length: 30 } }, /chunk_length does not give the 300 frames/],
  [{ 'generation_config.json': { condition_on_prev_tokens: true } }, /condition_on_prev_tokens/],
  [{ 'generation_config.json': { forced_decoder_ids: [[2, 33]] } }, /forced_decoder_ids/],
])('%j is refused by name', (edits, message) =>
  expectRejection(Whisper.load(edit('whisper', edits)), 'FormatError', message),
);
