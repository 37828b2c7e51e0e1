// node tests/onnx/conformance.mjs [pattern] [--refusals]
// Runs the tests that the `onnx` Python package brings against dist/. It fails if one is wrong, or too few are right.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { FormatError, memory, ready, scope, Tensor } from 'fourlane';
import { OnnxModel } from 'fourlane/onnx';
import { cached, condaEnvironment } from '../../scripts/lib/cache.mjs';
import { main, outputOf, run, which } from '../../scripts/lib/process.mjs';
import { inRoot } from '../../scripts/lib/project.mjs';

const VERSION = '1.21.0';
const DATA = 'onnx/backend/test/data';
const SUITES = ['node', 'simple', 'pytorch-converted', 'pytorch-operator'];
const COUNTED_TYPES = 'float16 float32 float64 int8 uint8 int16 int32 int64 bool'.split(' ');
const RANDOM = /bernoulli|training_dropout/;
/**
 * These expect an int8 to wrap around, where the specification and onnxruntime saturate. They never count as right, and
 * may differ only where the result is at an end of its range.
 */
const DISPUTED = /qlinearmatmul_\dD_int8/;
const LEAST_SHARE = 0.96;

/** A Python that has pip: the system's, or else one from conda. */
async function findPython() {
  const hasPip = (path) => path && outputOf(path, ['-m', 'pip', '--version']);
  const found = [which('python3'), which('python')].find(hasPip);
  return found ?? join(await condaEnvironment(['python=3.12', 'pip'], 'bin/pip'), 'bin/python');
}

/** Only the package's data is read, so one wheel serves every system and every Python. */
async function install(folder) {
  const wheel = ['--only-binary=:all:', '--python-version=3.12', '--platform=manylinux_2_28_x86_64'];
  const bare = ['--no-deps', '--no-compile', '--target', folder];
  await run(await findPython(), ['-m', 'pip', 'install', '-q', ...wheel, ...bare, `onnx==${VERSION}`]);
}

/** The package exports no reader of lone tensors, so that part of the source is compiled here. */
async function importFormat() {
  const contents = ['fields', 'tensors'].map((name) => `export * from './js/onnx/format/${name}.ts';`).join('');
  const stdin = { contents, resolveDir: inRoot() };
  const core = { path: import.meta.resolve('fourlane'), external: true };
  const setup = (bundler) => bundler.onResolve({ filter: /\.\.\/index\.js$/ }, () => core);
  const { outputFiles } = await build({
    stdin,
    plugins: [{ name: 'share-core', setup }],
    bundle: true,
    format: 'esm',
    write: false,
  });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}

const { decodeDeclared, decodeTensor, Message } = await importFormat();

function describeCase(bytes) {
  const graph = new Message(bytes).message(7);
  const declared = (field) => graph.messages(field).map(decodeDeclared);
  const weights = new Set(graph.messages(5).map((tensor) => tensor.text(8)));
  const [inputs, outputs] = [declared(11).filter(({ name }) => !weights.has(name)), declared(12)];
  const isPlain = ({ type, isSequence, isOptional }) => COUNTED_TYPES.includes(type) && !isSequence && !isOptional;
  const isDefaultDomain = graph.messages(1).every((node) => ['', 'ai.onnx'].includes(node.text(7)));
  return { inputs, outputs, counts: isDefaultDomain && [...inputs, ...outputs].every(isPlain) };
}

/** A TensorProto, SequenceProto or OptionalProto. */
function valueOf(message, { isOptional, isSequence }) {
  if (isOptional) {
    const held = message.message(isSequence ? 5 : 3);
    return held ? valueOf(held, { isSequence }) : null;
  }
  if (isSequence) return message.messages(3).map((tensor) => valueOf(tensor, {}));
  const { type, shape, bytes } = decodeTensor(message);
  return Tensor.fromByteArray(bytes, { dtype: type, shape });
}

function difference(actual, expected, excused) {
  if (expected === null) return actual !== null && 'should be empty';
  if (Array.isArray(expected)) {
    if (actual.length !== expected.length) return `has ${actual.length} tensors, not ${expected.length}`;
    return expected.map((tensor, place) => difference(actual[place], tensor, excused)).find(Boolean);
  }
  const [got, wanted] = [actual, expected].map(({ dtype, shape }) => `${dtype}[${shape}]`);
  if (got !== wanted) return `is ${got}, not ${wanted}`;
  const [values, truths] = [actual, expected].map((tensor) => tensor.toTypedArray('float64'));
  const slack = (truth) => (expected.dtype.includes('float') ? 2e-4 + 1e-3 * Math.abs(truth) : 0);
  const isRight = (truth, at) =>
    Object.is(values[at], truth) || (Number.isFinite(truth) && Math.abs(values[at] - truth) <= slack(truth));
  const at = truths.findIndex((truth, place) => !isRight(truth, place) && !excused.includes(values[place]));
  return at >= 0 && `has ${values[at]} at ${at}, not ${truths[at]}`;
}

function checkSet(model, set, { inputs, outputs }) {
  const read = (file, declared) => valueOf(new Message(readFileSync(join(set, file))), declared);
  const results = model.run(Object.fromEntries(inputs.map((each, at) => [each.name, read(`input_${at}.pb`, each)])));
  for (const [at, output] of outputs.entries()) {
    const problem = difference(
      results[output.name],
      read(`output_${at}.pb`, output),
      DISPUTED.test(set) ? [-128, 127] : [],
    );
    if (problem) return `${output.name} ${problem}`;
  }
}

async function outcomeOf(folder, bytes, described) {
  let model;
  try {
    model = await OnnxModel.load(bytes);
    const sets = readdirSync(folder).filter((name) => name.startsWith('test_data_set'));
    const problem = sets.map((set) => scope(() => checkSet(model, join(folder, set), described))).find(Boolean);
    return problem ? ['wrong', problem] : [DISPUTED.test(folder) ? 'disputed' : 'right'];
  } catch (error) {
    return [!model && error instanceof FormatError ? 'refused' : 'wrong', error.message];
  } finally {
    model?.delete();
  }
}

await main(async (args) => {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { refusals: { type: 'boolean' } },
  });
  const data = join(await cached(`onnx-${VERSION}`, DATA, install), DATA);
  await ready({ threads: 1 });
  const counts = { right: 0, refused: 0, disputed: 0, wrong: 0 };
  let faults = 0;
  for (const name of SUITES.flatMap((suite) => readdirSync(join(data, suite)).map((each) => `${suite}/${each}`))) {
    const file = join(data, name, 'model.onnx');
    if (!new RegExp(positionals[0] ?? '').test(name) || RANDOM.test(name) || !existsSync(file)) continue;
    const bytes = readFileSync(file);
    const described = describeCase(bytes);
    const held = memory().tensors;
    let [outcome, detail] = await outcomeOf(join(data, name), bytes, described);
    if (outcome !== 'wrong' && memory().tensors !== held) [outcome, detail] = ['wrong', 'it leaks'];
    if (described.counts) counts[outcome]++;
    if (outcome === 'wrong') faults++;
    const isShown = outcome === 'wrong' || (outcome === 'refused' && values.refusals && described.counts);
    if (isShown) console.log(`${outcome}: ${name}: ${detail}`);
  }
  const total = counts.right + counts.refused + counts.disputed + counts.wrong;
  console.log(
    `Of ${total} tests that count, ${counts.right} are right, ${counts.refused} refused, ${counts.disputed} disputed, ${counts.wrong} wrong.`,
  );
  if (faults > 0) throw new Error(`${faults} tests are wrong, counted or not.`);
  if (counts.right < LEAST_SHARE * total) throw new Error(`Fewer than ${100 * LEAST_SHARE}% are right.`);
});
