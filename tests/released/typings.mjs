// Turns the first release's typings into a program that compiles only if today's satisfy them.
import { posix } from 'node:path';
import ts from 'typescript';

const ENTRIES = {
  fourlane: 'index',
  'fourlane/io': 'io/index',
  'fourlane/nn': 'nn/index',
  'fourlane/models': 'models/index',
};
const { factory, SymbolFlags } = ts;

const PREAMBLE = `type Keys<T> = T extends object ? keyof T : never;
type Arguments<T> = T extends (...all: infer A) => unknown ? A : T extends abstract new (...all: infer A) => unknown ? A : [];
type Options<T> = Keys<Arguments<T>[number]>;
/** An option that has gone would pass for a surplus property. */
type Lost<Old, New> = Exclude<Options<Old>, Options<New>> | { [K in keyof Old & keyof New]: Exclude<Options<Old[K]>, Options<New[K]>> }[keyof Old & keyof New];
type Fits<From extends To, To> = [From, To];`;

/** Every `{ entry, name, symbol }` that is exported, also through a namespace. */
function publicNames(program, folder) {
  const checker = program.getTypeChecker();
  const within = (module, entry, prefix) =>
    checker.getExportsOfModule(module).flatMap((alias) => {
      const symbol = alias.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
      if (symbol.flags & SymbolFlags.ValueModule) return within(symbol, entry, `${prefix}${alias.name}.`);
      const isValue =
        symbol.flags & SymbolFlags.Value && !alias.declarations.some(ts.isTypeOnlyImportOrExportDeclaration);
      return { entry, name: prefix + alias.name, symbol, isValue };
    });
  return Object.entries(ENTRIES).flatMap(([entry, path]) =>
    within(program.getSourceFile(`${folder}/${path}.d.ts`).symbol, entry, ''),
  );
}

/** Only a method may return `this`, or be overridden with narrower parameters, as `Module.forward` is. */
const needsToStayMethod = ({ type, parameters }) =>
  type?.kind === ts.SyntaxKind.ThisType || parameters[0]?.name.text === '_inputs';

/** Methods as properties, whose parameters alone the compiler compares strictly, and nothing that makes a class nominal. */
function comparable(members, makeProperty) {
  const isHidden = (member) =>
    member.name &&
    (ts.isPrivateIdentifier(member.name) ||
      ts.getCombinedModifierFlags(member) & ts.ModifierFlags.NonPublicAccessibilityModifier);
  const isMethod = (member) =>
    (ts.isMethodDeclaration(member) || ts.isMethodSignature(member)) &&
    ts.isIdentifier(member.name) &&
    !needsToStayMethod(member);
  const shown = members.filter((member) => !isHidden(member));
  return shown.flatMap((member) => {
    if (!isMethod(member)) return member;
    const overloads = shown.filter((other) => isMethod(other) && other.name.text === member.name.text);
    const calls = overloads.map(({ typeParameters, parameters, type }) =>
      factory.createCallSignature(typeParameters, parameters, type),
    );
    return member === overloads[0]
      ? makeProperty(member.modifiers, member.name, member.questionToken, factory.createTypeLiteralNode(calls))
      : [];
  });
}

/** A file as an ambient module. Wherever it names a public class as a type, that means today's. */
function ambientModule(file, folder, checker, classes) {
  const transformer = (context) =>
    function visit(original) {
      const node = ts.visitEachChild(original, visit, context);
      if (ts.isClassDeclaration(node)) {
        const members = comparable(node.members, factory.createPropertyDeclaration);
        return factory.updateClassDeclaration(
          node,
          node.modifiers,
          node.name,
          node.typeParameters,
          node.heritageClauses,
          members,
        );
      }
      if (ts.isInterfaceDeclaration(node)) {
        const members = comparable(node.members, factory.createPropertySignature);
        return factory.updateInterfaceDeclaration(
          node,
          node.modifiers,
          node.name,
          node.typeParameters,
          node.heritageClauses,
          members,
        );
      }
      const name = original.typeName ?? (ts.isImportTypeNode(original) && original.qualifier);
      const symbol = name && checker.getSymbolAtLocation(name);
      const found = symbol && classes.get(symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
      return found
        ? factory.createTypeReferenceNode(`import('${found.entry}').${found.name}`, node.typeArguments)
        : node;
    };
  const name = posix.join('released', posix.relative(folder, file.fileName).replace('.d.ts', ''));
  const text = ts
    .createPrinter({ removeComments: true })
    .printFile(ts.transform(file, [transformer]).transformed[0])
    .replace(/^\/\/\/.*\n|^declare global \{[^]*?^\}\n|\bdeclare /gm, '')
    .replace(/(['"])(\.[^'"]*)\.js\1/g, (_, __, path) => `'${posix.join(name, '..', path)}'`)
    .replace(/\n +/g, ' ');
  return `declare module '${name}' {\n${text}}\n`;
}

const aliasOf = (age, entry) => entry.replace('fourlane', age).replace('/', '_');

function checksOf({ entry, name, symbol, isValue }, index) {
  const [declaration] = symbol.declarations;
  const typeArguments = declaration.typeParameters?.map(() => 'any');
  const [before, now] = ['old', 'now'].map((age) => `${aliasOf(age, entry)}.${name}`);
  const [oldType, newType] = [before, now].map((type) => type + (typeArguments ? `<${typeArguments}>` : ''));
  const pairs = [];
  if (isValue)
    pairs.push([`typeof ${now}`, `typeof ${before}`], [`Lost<typeof ${before}, typeof ${now}>`, 'undefined']);
  if (symbol.flags & SymbolFlags.Class) {
    pairs.push([newType, oldType], [`Lost<${oldType}, ${newType}>`, 'undefined']);
    if (isValue) pairs.push([`Arguments<typeof ${before}>`, `Arguments<typeof ${now}>`]);
  } else if (symbol.flags & SymbolFlags.TypeAlias || name.endsWith('Options')) pairs.push([oldType, newType]);
  if (symbol.flags & SymbolFlags.Interface) pairs.push([`keyof ${oldType}`, `keyof ${newType}`]);
  return pairs.map((pair, part) => `type ${name.replace('.', '_')}_${index}_${part} = Fits<${pair.join(', ')}>;`);
}

/** The files to keep, by name. Their extension hides them from the formatter and the linter. */
export function releasedTypings(folder) {
  const roots = Object.values(ENTRIES).map((path) => `${folder}/${path}.d.ts`);
  const program = ts.createProgram(roots, { strict: true, module: ts.ModuleKind.NodeNext, types: [] });
  const names = publicNames(program, folder);
  const classes = new Map(
    names.filter(({ symbol }) => symbol.flags & SymbolFlags.Class).map((found) => [found.symbol, found]),
  );
  const files = program.getSourceFiles().filter(({ fileName }) => fileName.startsWith(folder));
  const imports = Object.entries(ENTRIES).flatMap(([entry, path]) => [
    `import type * as ${aliasOf('old', entry)} from 'released/${path}';`,
    `import type * as ${aliasOf('now', entry)} from '${entry}';`,
  ]);
  return {
    'typings.txt': files.map((file) => ambientModule(file, folder, program.getTypeChecker(), classes)).join(''),
    'checks.txt': [...imports, PREAMBLE, ...names.flatMap(checksOf), ''].join('\n'),
  };
}
