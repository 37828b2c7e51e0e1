// The speed and memory that fourlane is held to. `measure(find, threads, results)` gives the figure; `find` gives a
// measured case by name.
import { CASES, SUITES } from '../cases.mjs';
import { isPeer } from '../harness/libraries.mjs';
import {
  asPercent,
  firstHeapRatio,
  heapRatio,
  inGroups,
  lead,
  relativeThroughput,
  threadSpeedUp,
  time,
} from './figures.mjs';

/** The cases over which the overall lead is taken. */
export const headlineCases = (results) => inGroups(results, 'kernels', 'compressed', 'encoder');

/** Applies `fold` to the figures that were measured. */
function over(values, fold) {
  const measured = values.filter(Number.isFinite);
  return measured.length > 0 ? fold(measured) : NaN;
}
const least = (values) => over(values, (measured) => Math.min(...measured));
const geometricMean = (values) =>
  over(values, (measured) => Math.exp(measured.reduce((sum, value) => sum + Math.log(value), 0) / measured.length));

const leastLead = (select) => (_, threads, results) =>
  least(
    headlineCases(results)
      .filter(select)
      .map((result) => lead(result, threads)),
  );
const against = (name, library, query) => (find, threads) =>
  time(find(name), library, threads, query) / time(find(name), 'fourlane', threads);

const meanLead = (_, threads, results) => geometricMean(headlineCases(results).map((result) => lead(result, threads)));

const leastOnOtherShapes = (_, threads, results) =>
  least(
    inGroups(results, 'cliffs').flatMap((result) =>
      Object.keys(result.variants).map((variant) => relativeThroughput(result, variant, threads)),
    ),
  );

/** The columns of the table of targets. */
export const SETTINGS = {
  chromium: { title: 'Chromium', engine: 'chromium', threads: 1 },
  twoThreads: { title: 'two threads', engine: 'chromium', threads: 2 },
  firefox: { title: 'Firefox', engine: 'firefox', threads: 1 },
  webkit: { title: 'WebKit', engine: 'webkit', threads: 1 },
};

const everywhere = (bound) => Object.fromEntries(Object.keys(SETTINGS).map((setting) => [setting, bound]));
const inChromium = (bound) => ({ chromium: bound, twoThreads: bound });
const atLeast = (title, bounds, measure, more) => ({ title, bounds, measure, ...more });
const heapAtMost = (title, bound, name) => ({
  ...atLeast(title, inChromium(bound), (find, threads) => heapRatio(find(name), threads)),
  isCeiling: true,
});

/** `bounds` has the target of each setting that is held to one. */
export const TARGETS = [
  atLeast('Geometric mean of the leads', { chromium: 2.5, twoThreads: 3, firefox: 2.4, webkit: 2 }, meanLead),
  atLeast(
    'Least lead, where memory is the bound',
    everywhere(0.95),
    leastLead(({ memoryBound }) => memoryBound),
  ),
  atLeast(
    'Least lead, of the other cases',
    everywhere(1),
    leastLead(({ memoryBound }) => !memoryBound),
  ),
  atLeast(
    'q8_0, against `DynamicQuantizeMatMul`',
    { chromium: 1.6 },
    against('q8', 'onnxruntime', { form: 'DynamicQuantize' }),
  ),
  atLeast('Exact int8 product, against `MatMulInteger`', { chromium: 2 }, against('int8', 'onnxruntime')),
  atLeast(
    "MiniLM q8_0, 128 tokens, against onnxruntime-web's int8",
    { chromium: 1.6 },
    against('minilm-q8-128', 'onnxruntime'),
  ),
  atLeast('float64 product, against numpy-ts', { chromium: 1.2 }, against('float64', 'numpy')),
  atLeast('Decoding on two threads, against one', { twoThreads: 1.5 }, (find) => threadSpeedUp(find('decode'))),
  atLeast('Least throughput on another shape', inChromium(0.5), leastOnOtherShapes, { format: asPercent }),
  heapAtMost("MiniLM's heap, over its weights", 1.3, 'heap-minilm'),
  heapAtMost("SmolLM2's heap less its cache, over its weights", 1.3, 'heap-lm'),
];

const leadsOf = (results, threads) => results.map((result) => lead(result, threads));
const leastOfLeads = (results, threads) => least(leadsOf(results, threads));
const meanOfLeads = (results, threads) => geometricMean(leadsOf(results, threads));
const leastAgainst = (isRival) => (results, threads) =>
  leastOfLeads(
    results.map((result) => ({
      entries: result.entries.filter(({ library }) => !isPeer(library) || isRival(library)),
    })),
    threads,
  );
const namesIn = (...groups) => inGroups(CASES, ...groups).map(({ name }) => name);
const NUMERICS = namesIn(...SUITES.numerics);
const suiteTarget = (title, bound, cases, measure = leastOfLeads) => ({ title, bound, cases, measure });
const ceiling = (target) => ({ ...target, isCeiling: true });

/** Each suite's targets. `measure` is given the results of `cases`, and a thread count. */
export const SUITE_TARGETS = {
  numerics: [
    suiteTarget('Geometric mean of the leads', 2, NUMERICS, meanOfLeads),
    suiteTarget(
      'Least lead, PFFFT aside',
      1,
      NUMERICS,
      leastAgainst((library) => library !== 'pffft'),
    ),
    suiteTarget(
      'Least lead over PFFFT',
      0.8,
      namesIn('fft'),
      leastAgainst((library) => library === 'pffft'),
    ),
  ],
  training: [
    suiteTarget('MLP step with SGD', 3, ['train-sgd']),
    suiteTarget('MLP step with Adam', 3, ['train-adam']),
    suiteTarget('Convolutional net step', 2, ['train-conv']),
    suiteTarget('Transformer step', 2, ['train-transformer']),
    suiteTarget('LSTM step', 2, ['train-lstm']),
  ],
  tasks: CASES.filter(({ group }) => group === 'tasks').map(({ name, title }) => suiteTarget(title, 1.4, [name])),
  onnx: [
    suiteTarget('Geometric mean of the leads', 1.5, namesIn('onnx'), meanOfLeads),
    suiteTarget('Least lead', 1.1, namesIn('onnx')),
    suiteTarget('Least lead, from bytes to the first result', 1, namesIn('onnx-first')),
    ceiling(
      suiteTarget('Largest heap less the activations, over the file', 1.3, namesIn('onnx-first'), (results) =>
        Math.max(...results.map(firstHeapRatio)),
      ),
    ),
    ceiling(
      suiteTarget(
        "MiniLM's time, over `Bert`'s",
        1.1,
        ['onnx-minilm'],
        ([result], threads) =>
          time(result, 'fourlane', threads) / time(result, 'fourlane', threads, { variant: 'Bert' }),
      ),
    ),
  ],
};

/** What a run in one engine measured, by the target's title and the setting. */
export function targetFigures(engine, results) {
  const find = (name) => results.find((result) => result.name === name);
  const figuresOf = ({ bounds, measure }) =>
    Object.keys(bounds)
      .filter((setting) => SETTINGS[setting].engine === engine)
      .map((setting) => [setting, Number(measure(find, SETTINGS[setting].threads, results).toPrecision(6))])
      .filter(([, value]) => Number.isFinite(value));
  const rows = TARGETS.map((target) => [target.title, figuresOf(target)]).filter(([, cells]) => cells.length > 0);
  return Object.fromEntries(rows.map(([title, cells]) => [title, Object.fromEntries(cells)]));
}
