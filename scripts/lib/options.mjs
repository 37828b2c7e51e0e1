// Finds the options in the typings, and lets each be given as `undefined`, which the library reads as absent.
import { writeFileSync } from 'node:fs';
import ts from 'typescript';

/** A generic type may expand for ever. */
const MOST_DEPTH = 12;

/** The symbols of the optional properties of all that a caller passes to what the files export. */
export function findOptions(program, entryPaths) {
  const checker = program.getTypeChecker();
  const options = new Set();
  const seen = { input: new Set(), output: new Set() };
  const isBuiltIn = (symbol) =>
    symbol?.declarations?.some((node) => program.isSourceFileDefaultLibrary(node.getSourceFile()));
  const queue = [];

  function visit(type, side, depth) {
    const follow = (next, nextSide = side) => next && queue.push([next, nextSide, depth + 1]);
    if (type.isUnionOrIntersection()) return type.types.forEach((part) => follow(part));
    if (type.isTypeParameter()) return follow(type.getConstraint());
    if (!(type.flags & ts.TypeFlags.Object)) return;
    if (type.objectFlags & ts.ObjectFlags.Reference) checker.getTypeArguments(type).forEach((part) => follow(part));
    if (checker.isTupleType(type) || (isBuiltIn(type.symbol) && !(type.objectFlags & ts.ObjectFlags.Mapped))) return;
    // Whoever passes an instance got it from the library.
    const own = type.symbol?.flags & ts.SymbolFlags.Class ? 'output' : side;
    for (const signature of [...type.getCallSignatures(), ...type.getConstructSignatures()]) {
      for (const parameter of signature.parameters)
        follow(checker.getTypeOfSymbol(parameter), own === 'input' ? 'output' : 'input');
      follow(signature.getReturnType(), own);
    }
    for (const { type: value } of checker.getIndexInfosOfType(type)) follow(value, own);
    for (const property of type.getProperties().filter((symbol) => !isBuiltIn(symbol))) {
      if (own === 'input' && property.flags & ts.SymbolFlags.Optional) options.add(property);
      follow(checker.getTypeOfSymbol(property), own);
    }
  }

  for (const path of entryPaths) queue.push([checker.getTypeOfSymbol(program.getSourceFile(path).symbol), 'output', 0]);
  for (const [type, side, depth] of queue) {
    if (depth > MOST_DEPTH || seen[side].has(type)) continue;
    seen[side].add(type);
    visit(type, side, depth);
  }
  return [...options];
}

/** Rewrites the files of `program`, so that `{ signal: undefined }` passes under `exactOptionalPropertyTypes`. */
export function allowUndefinedOptions(program, entryPaths) {
  const declarations = new Set(findOptions(program, entryPaths).flatMap((option) => option.declarations ?? []));
  const types = [...declarations].filter((node) => node.questionToken && node.type).map((node) => node.type);
  for (const file of program.getSourceFiles().filter((source) => !program.isSourceFileDefaultLibrary(source))) {
    const insertions = types
      .filter(
        (type) =>
          type.getSourceFile() === file && !/\| undefined$/.test(ts.isUnionTypeNode(type) ? type.getText() : ''),
      )
      .flatMap((type) =>
        ts.isFunctionOrConstructorTypeNode(type) || ts.isConditionalTypeNode(type)
          ? [
              [type.getStart(), '('],
              [type.end, ') | undefined'],
            ]
          : [[type.end, ' | undefined']],
      )
      .sort(([a], [b]) => b - a);
    const insert = (text, [at, words]) => text.slice(0, at) + words + text.slice(at);
    if (insertions.length > 0) writeFileSync(file.fileName, insertions.reduce(insert, file.text));
  }
}
