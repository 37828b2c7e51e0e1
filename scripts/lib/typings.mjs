import { copyFileSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import ts from 'typescript';
import { allowUndefinedOptions } from './options.mjs';
import { ENTRIES, inRoot, OWN_ENTRIES } from './project.mjs';

const folder = inRoot('dist/types');

/** The typings of an entry, given its source path. */
export const typingsOf = (path) => resolve(folder, `${path}.d.ts`);

// An application may have the types of Node or of the DOM, and need not have asked for those of `using`.
const PREAMBLE = `/// <reference lib="esnext.disposable" />
declare global { namespace WebAssembly { interface Module {} } }
`;

function throwOn(diagnostics) {
  if (diagnostics.length === 0) return;
  const host = { getCanonicalFileName: (name) => name, getCurrentDirectory: inRoot, getNewLine: () => '\n' };
  throw new Error(ts.formatDiagnostics(diagnostics, host));
}

/** The typings in dist/, as an application's compiler sees them. */
export function loadTypings() {
  const options = { strict: true, target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.NodeNext, types: [] };
  return ts.createProgram(Object.values(ENTRIES).map(typingsOf), options);
}

function emitDeclarations() {
  const { config } = ts.readConfigFile(inRoot('tsconfig.json'), ts.sys.readFile);
  const overrides = { noEmit: false, emitDeclarationOnly: true, outDir: folder };
  const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, inRoot(), overrides);
  const program = ts.createProgram(fileNames, options);
  throwOn(ts.getPreEmitDiagnostics(program));
  throwOn(program.emit().diagnostics);
}

/** Type-checks js/ and writes dist/types, with only the files that the entries reach. */
export function writeTypings() {
  rmSync(folder, { recursive: true, force: true });
  emitDeclarations();
  const index = typingsOf(ENTRIES.index);
  writeFileSync(index, PREAMBLE + readFileSync(index, 'utf8'));

  allowUndefinedOptions(loadTypings(), Object.values(OWN_ENTRIES).map(typingsOf));

  const program = loadTypings();
  const written = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.d.ts'));
  const paths = written.map((name) => resolve(folder, name));
  for (const path of paths) if (!program.getSourceFile(path)) rmSync(path);
  // This finds a public declaration that depends on something marked @internal.
  throwOn(
    paths.flatMap((path) => program.getSourceFile(path) ?? []).flatMap((file) => program.getSemanticDiagnostics(file)),
  );
  // Importers get the same declarations as requirers, as they get the same classes.
  for (const path of Object.values(ENTRIES)) {
    writeFileSync(resolve(folder, `${path}.d.mts`), "export * from './index.js';\n");
  }
  // But for ort's, which are onnxruntime-common's and have a default export.
  copyFileSync(typingsOf(ENTRIES.ort), resolve(folder, `${ENTRIES.ort}.d.mts`));
}
