// Prints an ONNX model's inputs, outputs and profile, for inputs that it makes up.
import { existsSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { info, ready, scope } from 'fourlane';
import { OnnxModel } from 'fourlane/onnx';
import { userPath } from '../command.mjs';
import { madeUpFeeds, openSizes } from './made-up.mjs';
import { byOperator, slowestFirst, timeOf } from './profile.mjs';

const USAGE = `npm run onnx -- model.onnx [options]
  --size name=8            an open size, by its name
  --shape input=1,3,64,64  an input's whole shape
  --fill input=0.5         an input's value, or all its values with commas between
  --weights q8_0           quantizes the matrices
  --threads 2              by default 1`;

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

function feedsFor(inputs, options) {
  const names = inputs.map(({ name }) => name);
  const sizes = settingsOf('size', options.size, [...openSizes(inputs).keys()]);
  return madeUpFeeds(inputs, {
    sizes: new Map([...sizes].map(([name, [size]]) => [name, size])),
    shapes: settingsOf('shape', options.shape, names),
    fills: settingsOf('fill', options.fill, names),
  });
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
  const total = timeOf(rows);
  const cells = (ms) => [`${ms.toFixed(2)} ms`.padStart(11), `${((100 * ms) / (total || 1)).toFixed(1)}%`.padStart(6)];
  printTable(
    `Profile: ${rows.length} nodes in ${total.toFixed(2)} ms, on ${info().threads} thread(s)`,
    byOperator(rows).map(({ op, count, ms }) => [...cells(ms), `${count} ×`.padStart(6), op]),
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
  const path = userPath(positionals[0]);
  await ready({ threads: Number(options.threads ?? 1) });
  const model = await OnnxModel.load(existsSync(path) ? path : positionals[0], { weights: options.weights });
  scope(() => report(model, options));
  model.delete();
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
