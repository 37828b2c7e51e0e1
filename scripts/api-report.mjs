// node scripts/api-report.mjs [--update]
// Lists every public name in dist/types with its type, and compares the list with the committed one.
import { readFileSync, writeFileSync } from 'node:fs';
import ts from 'typescript';
import { main } from './lib/process.mjs';
import { inRoot, OWN_ENTRIES } from './lib/project.mjs';
import { loadTypings, typingsOf } from './lib/typings.mjs';

const REPORT = 'docs/public-api.txt';
const program = loadTypings();
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });
const FORMAT = ts.TypeFormatFlags.NoTruncation | ts.TypeFormatFlags.UseAliasDefinedOutsideCurrentScope;

const is = (symbol, flags) => (symbol.flags & flags) !== 0;
const printed = (node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()).replace(/\s+/g, ' ');
const modifiers = (declaration) => (declaration ? ts.getCombinedModifierFlags(declaration) : 0);
const isPrivate = (declaration) => (modifiers(declaration) & ts.ModifierFlags.Private) !== 0;
const signature = (name, overload) => name + checker.signatureToString(overload, undefined, FORMAT);

const resolved = (symbol) => (is(symbol, ts.SymbolFlags.Alias) ? checker.getAliasedSymbol(symbol) : symbol);
const moduleOf = (path) => checker.getSymbolAtLocation(program.getSourceFile(typingsOf(path)));
const exportsOf = (module) => checker.getExportsOfModule(module).sort((a, b) => (a.name < b.name ? -1 : 1));
const exported = new Set(Object.values(OWN_ENTRIES).map(moduleOf).flatMap(exportsOf).map(resolved));

function describeMember(owner, member) {
  const name = `${owner}.${checker.symbolToString(member)}${is(member, ts.SymbolFlags.Optional) ? '?' : ''}`;
  const type = checker.getTypeOfSymbol(member);
  const overloads = type.getCallSignatures();
  if (overloads.length > 0) return overloads.map((overload) => signature(name, overload));
  if (type.symbol && is(type.symbol, ts.SymbolFlags.Class) && type.getConstructSignatures().length > 0) {
    return describeClass(name, type.symbol);
  }
  const isGetter = is(member, ts.SymbolFlags.GetAccessor) && !is(member, ts.SymbolFlags.SetAccessor);
  const isReadonly = isGetter || modifiers(member.valueDeclaration) & ts.ModifierFlags.Readonly;
  return [`${isReadonly ? 'readonly ' : ''}${name}: ${checker.typeToString(type, undefined, FORMAT)}`];
}

/** The members of a type of `symbol`, but for those that it inherits from another public class or a built-in one. */
function describeMembers(owner, type, symbol) {
  function isListedElsewhere({ valueDeclaration: declaration }) {
    if (!declaration) return false;
    const home = declaration.parent;
    if (ts.isClassDeclaration(home)) return home.symbol !== symbol && exported.has(home.symbol);
    return program.isSourceFileDefaultLibrary(declaration.getSourceFile());
  }
  return type
    .getProperties()
    .filter((member) => !isListedElsewhere(member) && !isPrivate(member.valueDeclaration))
    .filter(({ name }) => name !== 'prototype' && !name.includes('#'))
    .map((member) => describeMember(owner, member))
    .sort()
    .flat();
}

function describeClass(name, symbol) {
  const statics = checker.getTypeOfSymbol(symbol);
  const instance = checker.getDeclaredTypeOfSymbol(symbol);
  const extendsClause = symbol.valueDeclaration.heritageClauses?.find((c) => c.token === ts.SyntaxKind.ExtendsKeyword);
  const parent = extendsClause?.types[0];
  const constructors = statics.getConstructSignatures().filter(({ declaration }) => !isPrivate(declaration));
  return [
    `${name}: class${parent ? ` extends ${printed(parent)}` : ''}`,
    ...constructors.map((overload) => signature(`${name}.constructor`, overload)),
    ...describeMembers(name, statics, symbol),
    ...describeMembers(`${name}.prototype`, instance, symbol),
  ];
}

function describe(name, symbol) {
  if (is(symbol, ts.SymbolFlags.Class)) return describeClass(name, symbol);
  if (is(symbol, ts.SymbolFlags.Module)) return describeModule(`${name}.`, symbol);
  if (is(symbol, ts.SymbolFlags.Interface)) {
    return [`${name}: interface`, ...describeMembers(name, checker.getDeclaredTypeOfSymbol(symbol))];
  }
  if (is(symbol, ts.SymbolFlags.TypeAlias)) return [`${name}: type ${printed(symbol.declarations[0].type)}`];
  const type = checker.getTypeOfSymbol(symbol);
  return [...type.getCallSignatures().map((overload) => signature(name, overload)), ...describeMembers(name, type)];
}

function describeModule(prefix, module) {
  return exportsOf(module).flatMap((symbol) => describe(prefix + symbol.name, resolved(symbol)));
}

function report() {
  const sections = Object.entries(OWN_ENTRIES).map(([entry, path]) => {
    const lines = describeModule('', moduleOf(path));
    const title = entry === 'index' ? 'fourlane' : `fourlane/${entry}`;
    return [`# ${title}`, ...lines.map((line) => line.replace(/import\("[^"]*"[^)]*\)\./g, '')), ''];
  });
  return ['Written by `npm run api` from the typings. CI fails where the two differ.', '', ...sections.flat()];
}

await main((args) => {
  const lines = report();
  if (args.includes('--update')) return writeFileSync(inRoot(REPORT), lines.join('\n'));
  const committed = readFileSync(inRoot(REPORT), 'utf8').split(/\r?\n/);
  const only = (sign, these, those) => these.filter((line) => !those.includes(line)).map((line) => `${sign} ${line}`);
  const changes = [...only('-', committed, lines), ...only('+', lines, committed)];
  if (changes.length > 0) {
    throw new Error(`The API differs from ${REPORT}. If that is meant, run \`npm run api\`.\n${changes.join('\n')}`);
  }
});
