import { parseArgs } from 'node:util';
import { CASES, RACED_GROUPS, SUITES, threadCountsOf } from '../cases.mjs';
import { ENGINES } from './engines.mjs';
import { LIBRARIES } from './libraries.mjs';

const USAGE = `npm run bench -- [options]

A full run rewrites its engine's figures in docs/performance.md, and a run of a suite rewrites that suite's.
With any option but --engine, --suite and --no-build, it only prints.

  --engine a,b    chromium (the default), firefox or webkit. The last two run only the cases that have peers, on one thread
  --suite a,b     ${Object.keys(SUITES).join(', ')}: its cases alone, in Chromium on one thread (onnx: and on two)
  --cases a,b     cases or groups; * matches anything, as in 'sum-*' (see --list)
  --threads 1,2   thread counts
  --only a,b      libraries, of: ${Object.keys(LIBRARIES).join(', ')} ("node" is fourlane in Node)
  --build name    relaxed or simd128; by default, the one that the engine would choose
  --quick         fewer and shorter samples
  --profile       prints the functions in which fourlane's calling thread spends most time
  --forms         prints every form in which a peer was tried
  --no-build      times dist/ as it is
  --list          lists the groups and their cases`;

const FLAGS = ['quick', 'profile', 'forms', 'no-build', 'list', 'help'];
const SETTINGS = ['engine', 'suite', 'cases', 'threads', 'only', 'build'];

function choose(option, text, known) {
  const chosen = text.split(',');
  const unknown = chosen.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`--${option} takes ${known.join(', ')}, not "${unknown}".`);
  return chosen;
}

function casesMatching(pattern) {
  const expression = new RegExp(`^${pattern.replace(/[^\w*-]/g, '\\$&').replaceAll('*', '.*')}$`);
  const matches = CASES.filter(({ name, group }) => expression.test(name) || expression.test(group));
  if (matches.length === 0) throw new Error(`No case or group is called "${pattern}". See --list.`);
  return matches;
}

function listCases() {
  const namesIn = (group) => CASES.filter((entry) => entry.group === group).map(({ name }) => name);
  return [...new Set(CASES.map(({ group }) => group))]
    .map((group) => `${group}: ${namesIn(group).join(' ')}`)
    .join('\n');
}

function optionsFor(engine, values) {
  const { isHome, build, threadCounts } = ENGINES[engine];
  if (values.profile && !isHome) throw new Error('--profile needs Chromium.');
  const isFull = Object.keys(values).every((name) => name === 'no-build' || name === 'engine');
  if (values.suite && (!isHome || values.cases))
    throw new Error('--suite needs Chromium, and takes the place of --cases.');
  const suites = values.suite && choose('suite', values.suite, Object.keys(SUITES));
  const isWholeSuite =
    Boolean(suites) && Object.keys(values).every((name) => ['no-build', 'engine', 'suite'].includes(name));
  const everyLibrary = Object.keys(LIBRARIES);
  const libraries = values.only
    ? choose('only', values.only, everyLibrary)
    : everyLibrary.filter((name) => name !== 'ceiling' && (name !== 'node' || (isFull && isHome)));
  if (isHome && libraries.includes('fourlane')) libraries.push('ceiling');
  const groups = suites ? suites.flatMap((suite) => SUITES[suite]) : RACED_GROUPS;
  const usualCases = isHome && !suites ? CASES : CASES.filter(({ group }) => groups.includes(group));
  const usualThreads = suites ? [...new Set(suites.flatMap(threadCountsOf))] : threadCounts;
  return {
    engine,
    isFull,
    isWholeSuite,
    libraries: everyLibrary.filter((name) => libraries.includes(name)),
    cases: values.cases ? [...new Set(values.cases.split(',').flatMap(casesMatching))] : usualCases,
    threadCounts: values.threads ? choose('threads', values.threads, ['1', '2']).map(Number) : usualThreads,
    build: choose('build', values.build ?? build, ['relaxed', 'simd128'])[0],
    compile: !values['no-build'],
    quick: values.quick,
    profile: values.profile,
    showForms: values.forms,
  };
}

/** `{ runs }`, the options for each engine, or `{ message }` if there is only something to print. */
export function parseOptions(args) {
  const types = [
    ...FLAGS.map((name) => [name, { type: 'boolean' }]),
    ...SETTINGS.map((name) => [name, { type: 'string' }]),
  ];
  const { values } = parseArgs({ args, options: Object.fromEntries(types) });
  if (values.help) return { message: USAGE };
  if (values.list) return { message: listCases() };
  const engines = choose('engine', values.engine ?? 'chromium', Object.keys(ENGINES));
  return { runs: engines.map((engine) => optionsFor(engine, values)) };
}
