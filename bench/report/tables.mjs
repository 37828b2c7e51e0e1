// The report's tables, as Markdown that also reads well in a terminal. Rows and columns with no figure are left out.
import { RACED_GROUPS, SPARSITIES } from '../cases.mjs';
import { isPeer, LIBRARIES } from '../harness/libraries.mjs';
import * as figures from './figures.mjs';
import { SETTINGS, TARGETS } from './targets.mjs';

const { asNumber, asPercent, asRatio, asTime, inGroups, relativeThroughput, time } = figures;
const THREAD_COUNTS = [1, 2];
const THREAD_WORDS = ['one thread', 'two threads'];
const perThreadCount = (cell) => THREAD_COUNTS.map(cell);

/** The first `labels` columns hold words; the rest hold figures. */
function table(header, allRows, labels = 1) {
  const rows = allRows.filter((row) => row.slice(labels).some(Boolean));
  if (rows.length === 0) return '';
  const columns = [...header.keys()].filter((at) => rows.some((row) => row[at]));
  const width = (at) => Math.max(3, ...[header, ...rows].map((row) => row[at].length));
  const line = (cell) => `| ${columns.map(cell).join(' | ')} |`;
  const rowLine = (row) => line((at) => (at < labels ? row[at].padEnd(width(at)) : row[at].padStart(width(at))));
  const rule = line((at) => '-'.repeat(width(at) - 1) + (at < labels ? '-' : ':'));
  return [rowLine(header), rule, ...rows.map(rowLine)].join('\n');
}

function verdict(value, bound, { isCeiling, format = asRatio } = {}) {
  const isMet = isCeiling ? value <= bound : value >= bound;
  return `${format(value)} ${isMet ? 'meets' : '**misses**'} ${format(bound)}`;
}

/** A suite's targets, each with its `values` by thread count. */
export function verdictTable(targets) {
  const rows = targets.map(({ title, values, bound, isCeiling }) => [
    title,
    ...perThreadCount((threads) =>
      Number.isFinite(values[threads]) ? verdict(values[threads], bound, { isCeiling }) : '',
    ),
  ]);
  return table(['figure', 'Chromium, one thread', 'two threads'], rows);
}

/** The targets, given each engine's `targetFigures`. */
export function targetTable(figuresByEngine) {
  const rows = TARGETS.map(({ title, bounds, isCeiling, format }) => {
    const cell = ([setting, { engine }]) => {
      const [value, bound] = [figuresByEngine[engine]?.[title]?.[setting], bounds[setting]];
      if (value === undefined || bound === undefined) return '';
      return verdict(value, bound, { isCeiling, format });
    };
    return [title, ...Object.entries(SETTINGS).map(cell)];
  });
  return table(['figure', ...Object.values(SETTINGS).map(({ title }) => title)], rows);
}

/** The cases that peers run too. */
export const comparedCases = (results) => inGroups(results, ...RACED_GROUPS);

export const raceTable = (results, threadCounts) => casesTable(comparedCases(results), threadCounts);

/** Each library's time on the fewest threads, and the leads. Peers that could not run follow it. */
export function casesTable(cases, [threads, ...moreThreads]) {
  const libraries = Object.keys(LIBRARIES).filter((library) => library === 'fourlane' || isPeer(library));
  const cell = ({ unable = [], cutOff = {}, ...result }, library) =>
    asTime(time(result, library, threads)) ||
    (library in cutOff && `> ${asTime(cutOff[library])}`) ||
    (unable.some((line) => line.startsWith(LIBRARIES[library].title)) ? 'fails' : '');
  const rows = cases.map((result) => [
    result.title,
    ...libraries.map((library) => cell(result, library)),
    asRatio(figures.lead(result, threads)),
    ...moreThreads.flatMap((count) => [asTime(time(result, 'fourlane', count)), asRatio(figures.lead(result, count))]),
  ]);
  const header = ['case', ...libraries.map((library) => LIBRARIES[library].title), 'lead'];
  const more = moreThreads.flatMap((count) => [`on ${THREAD_WORDS[count - 1]}`, 'lead']);
  const reasons = [...new Set(cases.flatMap(({ unable = [] }) => unable))].map(
    (line) => `- \`${line.replaceAll('`', "'")}\``,
  );
  return [table([...header, ...more], rows), reasons.join('\n')].filter(Boolean).join('\n\n');
}

function tokens(results) {
  const rows = results
    .filter(({ workload }) => workload.prompt)
    .flatMap((result) =>
      ['fourlane', 'wllama'].map((library) => [
        result.name,
        library,
        ...perThreadCount((threads) => asNumber(1000 / time(result, library, threads))),
      ]),
    );
  return table(['tokens a second', 'library', ...THREAD_WORDS], rows, 2);
}

export function onnxTokens(results) {
  const rows = inGroups(results, 'onnx')
    .filter(({ workload }) => workload.promptTokens)
    .flatMap((result) =>
      result.libraries.map((library) => [
        LIBRARIES[library].title,
        ...perThreadCount((threads) => asNumber(1000 / time(result, library, threads))),
      ]),
    );
  return table(["the decoder's tokens a second", ...THREAD_WORDS], rows);
}

export function firstResults(results) {
  const rows = inGroups(results, 'onnx-first').map((result) => {
    const { weights, activations, heap } = figures.bestEntry(result, 'fourlane', 1)?.bytes ?? {};
    return [
      result.workload.promptTokens ? `decoder, a prompt of ${result.workload.promptTokens} tokens` : result.title,
      ...result.libraries.map((library) => asTime(time(result, library, 1))),
      asRatio(figures.lead(result, 1)),
      ...[weights, activations, heap].map((count) => asNumber(count / 1e6)),
      asRatio(figures.firstHeapRatio(result)),
    ];
  });
  const memory = ['file, MB', 'activations', '`heapBytes`', 'the rest, over the file'];
  return table(['from bytes to the first result', 'fourlane', 'onnxruntime-web', 'lead', ...memory], rows);
}

function ceiling(results) {
  const rows = results
    .filter(({ entries }) => entries.some(({ library }) => library === 'ceiling'))
    .flatMap((result) =>
      ['fourlane', 'ceiling'].map((library) => [
        result.title,
        LIBRARIES[library].title,
        ...perThreadCount((threads) => asNumber(result.workload.work / 1e6 / time(result, library, threads))),
        asRatio(figures.threadSpeedUp(result, library)),
      ]),
    );
  return table(['GFLOP/s', 'of', ...THREAD_WORDS, 'speed-up'], rows, 2);
}

function cliffs(results) {
  const rows = inGroups(results, 'cliffs').flatMap((result) =>
    Object.keys(result.variants).map((variant, at) => [
      at === 0 ? result.title : '',
      variant,
      ...perThreadCount((threads) => asPercent(relativeThroughput(result, variant, threads))),
    ]),
  );
  return table(['regular shape', 'other shape', ...THREAD_WORDS], rows, 2);
}

const speedUps = (result) =>
  Object.keys(result.variants).map((variant) => asRatio(relativeThroughput(result, variant, 1)));

function sweep(results) {
  const rows = inGroups(results, 'sweep').map((result) => [
    result.title,
    ...speedUps(result),
    asPercent(figures.breakEven(result)),
  ]);
  return table(['share of zeros', ...SPARSITIES.map(asPercent), 'pays from'], rows);
}

function formats(results) {
  const cases = inGroups(results, 'formats');
  const rows = cases.map((result) => [result.title, ...speedUps(result)]);
  return table(['against float32', ...Object.keys(cases[0]?.variants ?? {})], rows);
}

function heap(results) {
  const rows = inGroups(results, 'heap').flatMap(({ title, entries }) =>
    entries.map(({ threads, bytes }) => [
      title,
      String(threads),
      ...[bytes.weights, bytes.cache || NaN, bytes.heap].map((count) => asNumber(count / 1e6)),
    ]),
  );
  return table(['MB', 'threads', 'weights', 'cache', '`heapBytes`'], rows, 2);
}

function node(results) {
  const rows = [...comparedCases(results), ...inGroups(results, 'large')].map((result) => [
    result.title,
    ...perThreadCount((threads) => asTime(time(result, 'node', threads))),
  ]);
  return table(['in Node', ...THREAD_WORDS], rows);
}

/** The further tables, each by the name of its marker in docs/performance.md. */
export const SURVEYS = { tokens, ceiling, cliffs, sweep, formats, heap, node };
