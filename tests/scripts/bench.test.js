// The benchmark's arithmetic, on made-up measurements: nothing is timed here.
const { importModule } = require('../support');

const entry = (library, threads, ms, more) => ({ library, threads, ms, ...more });

test('a fingerprint keeps the distance between two results, wherever they differ', async () => {
  const { fingerprint, makeInputs } = await importModule('./bench/page/inputs.mjs');
  const { data } = makeInputs({ x: { recipe: 'uniform', shape: [300, 300], scale: 1 } }).x;
  const spoiled = data.map((value, at) => (at >= data.length - 100 ? value + 1 : value));
  const [right, wrong] = [data, spoiled].map((values) => fingerprint(values).buckets);
  const distance = Math.hypot(...right.map((value, at) => value - wrong[at]));
  expect(distance / 10).toBeCloseTo(1, 0);
});

test('a pruned weight has exactly the stated share of zeros', async () => {
  const { makeInputs } = await importModule('./bench/page/inputs.mjs');
  const { sparseLinear } = await importModule('./bench/workloads.mjs');
  const { weight } = makeInputs(sparseLinear(1, 80, { blockShape: [4, 4], sparsity: 0.9 }).inputs);
  expect(weight.data.filter((value) => value === 0)).toHaveLength(0.9 * 80 * 80);
});

test("a lead is over the peers' best form on at most that many threads", async () => {
  const { lead } = await importModule('./bench/report/figures.mjs');
  const peers = [entry('jax', 1, 9), entry('jax', 1, 6), entry('jax', 2, 8), entry('ceiling', 1, 1)];
  const own = [entry('fourlane', 1, 3), entry('fourlane', 2, 1.5), entry('fourlane', 1, 1, { variant: 'dense' })];
  expect([1, 2].map((threads) => lead({ entries: [...peers, ...own] }, threads))).toEqual([2, 4]);
});

test('a sparse format pays from where it last crosses the dense time', async () => {
  const { breakEven } = await importModule('./bench/report/figures.mjs');
  const times = Object.entries({ 0: 3, 0.25: 0.9, 0.5: 1.5, 0.7: 0.5 });
  const result = {
    workload: { work: 1 },
    variants: Object.fromEntries(times.map(([variant]) => [variant, { work: 1 }])),
    entries: [entry('fourlane', 1, 1), ...times.map(([variant, ms]) => entry('fourlane', 1, ms, { variant }))],
  };
  expect(breakEven(result)).toBeCloseTo(0.6);
});

test("a run rewrites its own engine's table, names the peers that failed, and keeps the others' figures", async () => {
  const { sectionsOf, withSections } = await importModule('./bench/report/docs.mjs');
  const block = (name) => `<!-- bench:${name} -->\n\nold ${name}\n\n<!-- /bench -->`;
  function run({ page, figures: earlier }, engine, peerMs, unable) {
    const entries = [entry('fourlane', 1, 10), entry('numpy', 1, peerMs)];
    const results = [{ name: 'matmul', title: 'product', group: 'kernels', workload: {}, entries, unable }];
    const { sections, figures } = sectionsOf(results, { engine, version: '1.0', build: 'simd128' }, earlier);
    return { page: withSections(page, sections), figures: JSON.parse(JSON.stringify(figures)) };
  }
  const start = { page: ['targets', 'chromium', 'firefox', 'webkit', 'cliffs'].map(block).join('\n'), figures: {} };
  const { page } = run(run(start, 'firefox', 24, []), 'webkit', 19.9, ['jax-js, 1 thread: no such instruction']);
  expect(page).toMatch(/Geometric mean.* 2\.40× meets 2\.40× .* 1\.99× \*\*misses\*\* 2\.00× /);
  expect(page).toMatch(/Firefox 1\.0[^<]*product .* 10\.0 ms .* 24\.0 ms .* 2\.40×/);
  expect(page).toMatch(/WebKit 1\.0[^<]*product .* fails [^<]*jax-js, 1 thread: no such instruction/);
  expect(page.match(/old \w+/g)).toEqual(['old chromium', 'old cliffs']);
  expect(page).not.toContain('where memory is the bound');
});

test('only a run with no filter rewrites the docs, and each engine gets the build that it would choose', async () => {
  const { parseOptions } = await importModule('./bench/harness/options.mjs');
  const runsOf = (...args) =>
    parseOptions(args).runs.map(({ engine, build, isFull }) => `${engine} ${build} ${isFull}`);
  expect([...runsOf('--engine', 'firefox,webkit')]).toEqual(['firefox relaxed true', 'webkit simd128 true']);
  expect([...runsOf('--quick')]).toEqual(['chromium relaxed false']);
});

test('the ONNX suite is judged on each thread count on which all its cases ran', async () => {
  const { parseOptions } = await importModule('./bench/harness/options.mjs');
  const { suiteSections } = await importModule('./bench/report/suites.mjs');
  const [{ cases, threadCounts, isWholeSuite }] = parseOptions(['--suite', 'onnx']).runs;
  expect([[...threadCounts], isWholeSuite]).toEqual([[1, 2], true]);
  const bytes = { weights: 10e6, activations: 5e6, heap: 19e6 };
  const entriesOf = {
    onnx: [
      entry('fourlane', 1, 10),
      entry('fourlane', 1, 8, { variant: 'Bert' }),
      entry('onnxruntime', 1, 12),
      entry('fourlane', 2, 5),
      entry('onnxruntime', 2, 10),
    ],
    'onnx-first': [entry('fourlane', 1, 100, { bytes }), entry('onnxruntime', 1, 300)],
  };
  const results = cases.map((each) => ({ ...each, entries: entriesOf[each.group] }));
  const sections = suiteSections(results);
  expect(Object.keys(sections)).toEqual(['onnx']);
  expect(sections.onnx).toMatch(/Geometric mean.* 1\.20× \*\*misses\*\* 1\.50× .* 2\.00× meets 1\.50× /);
  expect(sections.onnx).toMatch(/first result .* 3\.00× meets 1\.00× \| +\|/);
  expect(sections.onnx).toMatch(/Largest heap.* 1\.40× \*\*misses\*\* 1\.30× /);
  expect(sections.onnx).toMatch(/`Bert`.* 1\.25× \*\*misses\*\* 1\.10× /);
  expect(suiteSections(results.slice(1)).onnx).not.toContain('Geometric mean');
});
