// Reads a fixture of calls, and runs each in several ways that must all give PyTorch's answer.
const { readFileSync, readdirSync } = require('node:fs');
const { join } = require('node:path');
const fourlane = require('fourlane');
const { compare } = require('./compare.js');
const { LAYOUTS, PACKED, data, special, tensor } = require('./inputs.js');

const { F, Ops, Tensor, memory, scope } = fourlane;

const FIXTURES = join(__dirname, '../../fixtures/ops');
const WRITES = ['set', 'fill', 'assign'];
const LAYOUT_NAMES = Object.keys(LAYOUTS);

/** `F`, but going through the method wherever the receiver is a tensor. */
const METHODS = Object.fromEntries(
  Object.keys(F).map((name) => [
    name,
    (...args) => {
      const [receiver, ...rest] = name === 'where' ? [args[1], args[0], args[2]] : args;
      return receiver instanceof Tensor ? receiver[name](...rest) : F[name](...args);
    },
  ]),
);

// `layout` names the layout of a call's first, second… input.
const PLAIN = { label: '', functions: F };
const WAYS = [
  PLAIN,
  { label: ' as a method', functions: METHODS },
  ...LAYOUT_NAMES.map((name) => ({ label: ` on ${name} inputs`, functions: F, layout: () => name })),
];
const MIXED_WAYS = [
  [undefined, 'transposed', 'reversed'],
  ['transposed', undefined, 'stepped'],
].map((names) => ({
  label: ` on inputs that are in turn ${names.map((name) => name ?? 'contiguous').join(', ')}`,
  functions: F,
  layout: (position) => names[position % names.length],
}));

/** The fixture's `{ name, cases }` groups, one for each function. */
function readCalls(path) {
  return readFileSync(path, 'utf8')
    .split(/^# /m)
    .slice(1)
    .map((section) => {
      const [heading, ...lines] = section.trimEnd().split(/\r?\n/);
      const [name, precision] = heading.split(' ');
      const cases = lines.map((line) => {
        const [, source, outcome] = /^(.*\)) => ((?:throws|number|boolean|\w+[[:]).*)$/.exec(line);
        return { name, precision, source, outcome, isRefused: outcome.startsWith('throws') };
      });
      return { name, cases };
    });
}

const readFamily = (family) => readCalls(join(FIXTURES, `${family}.txt`));

function readAllCalls() {
  const files = readdirSync(FIXTURES).filter((file) => file.endsWith('.txt'));
  return files.flatMap((file) => readCalls(join(FIXTURES, file))).flatMap((group) => group.cases);
}

/** A call's source as a function of the names that it uses. */
const compile = (source) => new Function('F', 'Ops', 'data', 'tensor', 'special', 'written', `return ${source}`);

function written(target, write) {
  write(target);
  return target;
}

function haveSameBytes(a, b) {
  const [left, right] = [a.toByteArray(), b.toByteArray()];
  for (let index = 0; index < left.length; index++) if (left[index] !== right[index]) return false;
  return left.length === right.length;
}

function judge({ name, precision, outcome, isRefused }, run) {
  let result;
  try {
    result = run();
  } catch (error) {
    if (!isRefused) return `throws ${error}`;
    const [, wanted] = /^throws (\w+):/.exec(outcome);
    if (!(error instanceof fourlane[wanted])) return `throws no ${wanted}, but ${error}`;
    return error.message.includes(name.replace('Ops.', '')) ? '' : `does not name ${name} in ${error}`;
  }
  return isRefused ? `gives a result; the fixture has "${outcome}"` : compare(result, outcome, precision);
}

/** Runs a call once. `originals` holds its inputs from one way to the next. */
function runOneWay(call, evaluate, { functions, layout }, originals) {
  const inputs = [];
  const arranged =
    (make) =>
    (...args) => {
      const original = (originals[inputs.length] ??= make(...args));
      const name = PACKED.includes(original.dtype) ? undefined : layout?.(inputs.length);
      inputs.push(name ? LAYOUTS[name](original.clone()) : original.clone());
      return inputs.at(-1);
    };
  let result;
  const fault = judge(
    call,
    () => (result = evaluate(functions, Ops, ...[data, tensor, special].map(arranged), written)),
  );
  if (fault || (WRITES.includes(call.name) && result)) return fault;
  if (inputs.includes(result)) return 'returns the handle that it was given';
  return inputs.every((x, position) => haveSameBytes(x, originals[position])) ? '' : 'changes an input';
}

/** A line that shows the call and what is wrong with it, or '' if nothing is. */
function checkCall(call) {
  const evaluate = compile(call.source);
  const before = memory().bytes;
  const fault = scope(() => {
    const originals = [];
    // An emulator is too slow for more than one way.
    for (const way of globalThis.isEmulated ? [PLAIN] : [...WAYS, ...MIXED_WAYS]) {
      if (way === MIXED_WAYS[0] && originals.length < 2) break;
      const found = runOneWay(call, evaluate, way, originals);
      if (found) return `${way.label}: ${found}`;
    }
    return '';
  });
  const leaked = memory().bytes - before;
  return fault || leaked ? call.source + (fault || `: leaks ${leaked} bytes`) : '';
}

module.exports = { checkCall, compile, readAllCalls, readCalls, readFamily };
