// Prints an ONNX model's inputs, outputs and profile, for inputs that it makes up.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { info, ready, scope, Tensor } from 'fourlane';
import { OnnxModel } from 'fourlane/onnx';

const USAGE = `npm run onnx -- model.onnx [options]
  --size name=8            an open size, by its name
  --shape input=1,3,64,64  an input's whole shape
  --fill input=0.5         an input's value, or all its values with commas between
  --weights q8_0           quantizes the matrices
  --threads 2              by default 1`;

const LENGTH = 16;
const WARM_UP_RUNS = 2;
const SLOWEST_NODES = 10;

/** The pairs of an option like `--shape input=1,2`, each with its numbers. */
function settingsOf(option, texts, known) {
  const pairs = texts.map((text) => {
    const [, name, list] = /^(.*)=(.*)$/.exec(text) ?? [];
    const numbers = list?.split(',').filter(Boolean).map(Number);
    if (!numbers || numbers.some(Number.isNaN)) throw new Error(`--${option} ${text} is not like name=1`);
    if (!known.includes(name)) throw new Error(`--${option}: there is no ${name}, only: ${known.join(', ')}`);
    return [name, numbers];
  });
  return new Map(pairs);
}

/** One short text or one image, and an empty cache. */
function likelySize(size, axis, { name, shape }) {
  if (/batch/i.test(size) || (axis === 0 && shape.length > 1)) return 1;
  if (/past/i.test(name)) return 0;
  if (shape.length === 4 && axis > 0) return axis === 1 ? 3 : 224;
  return LENGTH;
}

function madeUp({ name, dtype }, shape, values) {
  if (values?.length > 1) return Tensor.from(values, { dtype, shape });
  if (!values && dtype.includes('float')) return Tensor.uniform(shape).add(0.5).to(dtype);
  // A text's length is that of the text, and a mask hides nothing.
  const likely = /lengths?$/i.test(name) ? LENGTH : Number(dtype === 'bool' ? /mask/i.test(name) : name !== 'sid');
  return Tensor.full(shape, values?.[0] ?? likely).to(dtype);
}

function feedsFor(inputs, options) {
  const names = inputs.map(({ name }) => name);
  const open = inputs.flatMap(({ shape }) => shape).filter((size) => size && typeof size === 'string');
  const sizes = settingsOf('size', options.size, [...new Set(open)]);
  const shapes = settingsOf('shape', options.shape, names);
  const fills = settingsOf('fill', options.fill, names);
  const feeds = inputs.map((input) => {
    const sizeAt = (size, axis) =>
      typeof size === 'number' ? size : (sizes.get(size)?.[0] ?? likelySize(size, axis, input));
    const tensor = madeUp(input, shapes.get(input.name) ?? input.shape.map(sizeAt), fills.get(input.name));
    return [input.name, input.isSequence ? [tensor] : tensor];
  });
  return Object.fromEntries(feeds);
}

function printTable(title, rows) {
  const widthOf = (column) => Math.max(...rows.map((row) => row[column].length));
  const line = (row) => row.map((cell, column) => cell.padEnd(widthOf(column))).join('  ');
  console.log([title, ...rows.map((row) => `  ${line(row).trimEnd()}`), ''].join('\n'));
}

const showShape = (shape) => `[${shape.map((size) => (size === '' ? '?' : size)).join(', ')}]`;

function printValues(title, declared, values) {
  const rows = declared.map(({ name, dtype, shape, isSequence }) => {
    const shapes = [values?.[name] ?? []].flat().map((tensor) => showShape(tensor.shape));
    return [
      name,
      isSequence ? `sequence of ${dtype}` : dtype,
      showShape(shape),
      values ? `here ${shapes.join(' ')}` : '',
    ];
  });
  printTable(title, rows);
}

function printProfile(rows) {
  const timeOf = (some) => some.reduce((sum, { ms }) => sum + ms, 0);
  const total = timeOf(rows);
  const cells = (ms) => [`${ms.toFixed(2)} ms`.padStart(11), `${((100 * ms) / (total || 1)).toFixed(1)}%`.padStart(6)];
  const slowestFirst = (list) => list.toSorted((a, b) => b.ms - a.ms);
  const ops = [...new Set(rows.map(({ op }) => op))].map((op) => {
    const nodes = rows.filter((row) => row.op === op);
    return { op, count: nodes.length, ms: timeOf(nodes) };
  });
  printTable(
    `Profile: ${rows.length} nodes in ${total.toFixed(2)} ms, on ${info().threads} thread(s)`,
    slowestFirst(ops).map(({ op, count, ms }) => [...cells(ms), `${count} ×`.padStart(6), op]),
  );
  const slowest = slowestFirst(rows).slice(0, SLOWEST_NODES);
  printTable(
    'Slowest nodes',
    slowest.map(({ op, name, ms }) => [...cells(ms), op, name]),
  );
}

function report(model, options) {
  const feeds = feedsFor(model.inputs, options);
  printValues('Inputs', model.inputs, feeds);
  let results;
  try {
    results = model.run(feeds);
  } catch (cause) {
    printValues('Outputs', model.outputs);
    throw new Error(`${cause.message}\nThe inputs are made up; these options change them:\n${USAGE}`, { cause });
  }
  printValues('Outputs', model.outputs, results);
  for (let run = 1; run < WARM_UP_RUNS; run++) model.profile(feeds);
  printProfile(model.profile(feeds));
}

try {
  const list = { type: 'string', multiple: true, default: [] };
  const { values: options, positionals } = parseArgs({
    allowPositionals: true,
    options: { size: list, shape: list, fill: list, weights: { type: 'string' }, threads: { type: 'string' } },
  });
  if (positionals.length !== 1) throw new Error(USAGE);
  // npm runs a script in the project's folder, and not where it was called.
  const path = resolve(process.env.INIT_CWD ?? '.', positionals[0]);
  await ready({ threads: Number(options.threads ?? 1) });
  const model = await OnnxModel.load(existsSync(path) ? path : positionals[0], { weights: options.weights });
  scope(() => report(model, options));
  model.delete();
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
