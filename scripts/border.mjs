// node scripts/border.mjs [--update]
// Derives js/runtime/border.ts, the TypeScript side of every binding and shared enum, from the C++ that registers them.
// Without --update it fails if that file says anything else.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { ensureDependencies } from './lib/dependencies.mjs';
import { main, outputOf, run, which } from './lib/process.mjs';
import { inRoot } from './lib/project.mjs';
import { findToolchain } from './lib/toolchain.mjs';

const TARGET = inRoot('js/runtime/border.ts');

// Each C++ type, and what TypeScript passes for it. Enums and owned objects go by their own name.
const PARAMETERS = [
  [/^(int|double)$/, 'number'],
  [/^bool$/, 'boolean'],
  [/^long long$/, 'bigint'],
  [/^Tensor$/, "Passed<'Tensor'> | undefined"],
  [/^(Dims|optional<Dims>|span<const (double|char)>)$/, 'List<number>'],
  [/^span<const reference_wrapper<const Tensor>>$/, "List<Passed<'Tensor'>>"],
  [/^span<const IndexSpec>$/, "List<number | Passed<'Tensor'>>"],
  [/^optional<(int|double)>$/, 'number | undefined'],
  [/^optional<(\w+)>$/, "Passed<'$1'> | undefined"],
  [/^(?:Ref<)?([A-Z]\w+)>?$/, "Passed<'$1'>"],
];
const RESULTS = [
  [/^(void|int|double|bool|.* \*)$/, 'number'],
  [/^(Ranked|vector<Tensor>)$/, "Code<'Tensors'>"],
  [/^(?:Ref<)?([A-Z]\w+)>?$/, "Code<'$1'>"],
];

function translate(table, type) {
  const row = table.find(([pattern]) => pattern.test(type));
  if (!row) throw new Error(`scripts/border.mjs has no TypeScript type for ${type}.`);
  return type.replace(...row);
}

/** What scripts/border/bindings/bind.h prints: a row for each function and enum, its name first. */
async function describeBindings() {
  const env = await findToolchain();
  const folder = inRoot('build/border');
  const includes = readdirSync(inRoot('src/bindings'))
    .filter((file) => file.endsWith('.cpp'))
    .filter((file) => readFileSync(inRoot('src/bindings', file), 'utf8').includes('EMSCRIPTEN_BINDINGS'))
    .map((file) => `#include "bindings/${file}"\n`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${folder}/describe.cpp`, `${includes.join('')}int main() {}\n`);
  const flags = ['-std=c++20', '-Wno-version-check', '-fwasm-exceptions', '-sASSERTIONS=0'];
  // The ops are named and never called, so they need not be linked.
  const linking = ['-Wl,--allow-undefined', '-sERROR_ON_UNDEFINED_SYMBOLS=0', '-sWARN_ON_UNDEFINED_SYMBOLS=0'];
  const paths = ['-Iscripts/border', '-Isrc', `${folder}/describe.cpp`, '-o', `${folder}/describe.cjs`];
  await run(which('em++', env), [...flags, ...linking, ...paths], { env, quiet: true });
  const cell = (text) => text.replace(/.*\[\w+ = (.*)\]$/, '$1').replace(/\w+::/g, '');
  const lines = outputOf(process.execPath, [`${folder}/describe.cjs`]).trim();
  return [...new Set(lines.split('\n'))].sort().map((line) => line.split('\t').map(cell));
}

function typeScriptFor(rows) {
  const enums = rows
    .filter(([name]) => name === 'enum')
    .map(([, name, ...values]) => {
      const names = values
        .filter((value) => value.startsWith('k'))
        .map((value) => value[1].toLowerCase() + value.slice(2));
      return `export const ${name} = enumerators('${name}', ${JSON.stringify(names)});`;
    });
  const bindings = rows
    .filter(([name]) => name !== 'enum')
    .map(([name, result, ...parameters]) => {
      const takes = parameters.map((type) => translate(PARAMETERS, type)).join(', ');
      return `${name}: Binding<[${takes}], ${translate(RESULTS, result)}>;`;
    });
  return `
    // Written by \`npm run border\` from src/bindings. Change those, not this.
    import { type Binding, type Code, enumerators, type List, type Passed } from './wire.js';

    ${enums.join('\n\n')}

    export interface Bindings { ${bindings.join('\n')} }`;
}

await main(async (args) => {
  await ensureDependencies();
  const { format, resolveConfig } = await import('prettier');
  const source = typeScriptFor(await describeBindings());
  const text = await format(source, { ...(await resolveConfig(TARGET)), filepath: TARGET });
  if (args.includes('--update')) writeFileSync(TARGET, text);
  if (readFileSync(TARGET, 'utf8') !== text) {
    throw new Error('js/runtime/border.ts differs from what src/bindings registers. Run `npm run border`.');
  }
});
