const { cpSync, readFileSync, readdirSync } = require('node:fs');
const { join } = require('node:path');
const ts = require('typescript');
const { importModule } = require('../support');
const { pack, packedApp, root, temporaryFolder } = require('../support/packed');

const app = packedApp();
const tool = (name) => join(root, 'node_modules/.bin', name);

const PROGRAM = `
  import { F, ShapeError, Tensor, info, ready, scope } from 'fourlane';
  import type { DType, ReadyOptions } from 'fourlane';
  import { load } from 'fourlane/io';
  import { Bert, pipeline, type Progress } from 'fourlane/models';
  import { Linear, optim } from 'fourlane/nn';
  import { OnnxModel } from 'fourlane/onnx';

  export async function main(options: ReadyOptions): Promise<unknown> {
    await ready(options);
    using x = Tensor.from([[1, 2]]);
    const dtype: DType = x.dtype;
    const values: Float32Array = x.toTypedArray('float32');
    const whole: Tensor = x.max();
    const { indices }: { indices: Tensor } = x.max(1);
    const y: Tensor = scope(() => F.linear(x, x, null, { activation: 'relu' }).softmax(-1));
    const layer = new Linear(2, 2);
    new optim.Adam(layer.parameters(), { lr: 0.1 }).step();
    const loaded: Tensor = (await load('./weights.safetensors')).tensors['weight'];
    const onProgress = ({ file, loaded }: Progress): string => file + loaded.toFixed();
    const embedded: Tensor = (await Bert.load('./model', { onProgress })).embed(['text']);
    using tuned = await Bert.load('./model', { trainable: true, labels: ['no', 'yes'] });
    new optim.Adam(tuned.module.parameters()).step();
    using classify = await pipeline('text-classification', tuned);
    (await classify('text'))[0].score.toFixed();
    (await classify(['text']))[0][0].label.trim();
    using model = await OnnxModel.load('./model.onnx', { onProgress, externalData: { data: new Uint8Array() } });
    const { logits } = model.run({ x });
    const { parts } = model.run<{ parts: Tensor[] }>({ list: [x, logits.relu()], none: null }, { outputs: ['parts'] });
    parts[0].relu();
    // @ts-expect-error
    F.linear(x, x, null, { activation: 'unknown' });
    // @ts-expect-error
    x.shape[0] = 3;
    return [dtype, values, whole, indices, y, loaded, embedded, info().threads, new ShapeError('').name];
  }`;

test.each([
  ['bundler, in a browser', { module: 'esnext', moduleResolution: 'bundler', lib: ['es2022', 'dom'] }, ['app.ts']],
  ['bundler, in a worker', { module: 'esnext', moduleResolution: 'bundler', lib: ['es2022', 'webworker'] }, ['app.ts']],
  ['nodenext, without the DOM', { module: 'nodenext', lib: ['es2022'], types: ['node'] }, ['app.mts', 'app.cts']],
])('a strict application compiles under %s', async (_, options, files) => {
  const typeRoots = [join(root, 'node_modules/@types')];
  const strict = { strict: true, noEmit: true, target: 'es2022', types: [], typeRoots, skipDefaultLibCheck: true };
  app.write(Object.fromEntries(files.map((file) => [file, PROGRAM])));
  app.write({ 'tsconfig.json': JSON.stringify({ compilerOptions: { ...strict, ...options }, files }) });
  expect(await app.node(tool('tsc'))).toBe('');
});

test('fourlane/ort has the types of onnxruntime-common, by name and as its default', async () => {
  const program = `
    import ort, { InferenceSession, Tensor } from 'fourlane/ort';

    export async function main(): Promise<Tensor> {
      const session: InferenceSession = await ort.InferenceSession.create('./model.onnx');
      // @ts-expect-error
      new Tensor('unknown', []);
      return (await session.run({ x: new Tensor('float32', [1], [1]) })).y;
    }`;
  const peer = 'node_modules/onnxruntime-common';
  cpSync(join(root, peer), app.path(peer), { recursive: true });
  const files = ['ort.mts', 'ort.cts'];
  const compilerOptions = { strict: true, noEmit: true, module: 'nodenext', types: [] };
  app.write(Object.fromEntries(files.map((file) => [file, program])));
  app.write({ 'tsconfig.json': JSON.stringify({ compilerOptions, files }) });
  expect(await app.node(tool('tsc'))).toBe('');
});

test('under exactOptionalPropertyTypes an option may be undefined, and a result still may not', async () => {
  const program = `
    import { F, Tensor, memory, ready } from 'fourlane';
    import type { Leak } from 'fourlane';
    import { load } from 'fourlane/io';
    import { CausalLM } from 'fourlane/models';
    import { optim } from 'fourlane/nn';

    export async function main(x: Tensor, signal?: AbortSignal): Promise<{ leaks?: readonly Leak[] }> {
      await ready({ threads: undefined, wasm: undefined });
      await load('./weights.safetensors', { signal, onProgress: undefined });
      (await CausalLM.load('./model', { signal })).generate('', { signal, topK: undefined });
      F.sum(x, { dims: undefined }).gelu({ approximate: undefined });
      new optim.SGD([x], { lr: undefined });
      return memory();
    }`;
  const compilerOptions = {
    strict: true,
    exactOptionalPropertyTypes: true,
    noEmit: true,
    module: 'nodenext',
    types: [],
  };
  app.write({ 'exact.mts': program, 'tsconfig.json': JSON.stringify({ compilerOptions, files: ['exact.mts'] }) });
  expect(await app.node(tool('tsc'))).toBe('');
});

// `Partial<…>` and other mapped types that add the `?` must add `| undefined` themselves.
test('that holds for every option of every entry', async () => {
  const { findOptions } = await importModule('./scripts/lib/options.mjs');
  const { OWN_ENTRIES } = await importModule('./scripts/lib/project.mjs');
  const files = Object.values(OWN_ENTRIES).map((path) => app.path(`node_modules/fourlane/dist/types/${path}.d.ts`));
  const settings = { strict: true, exactOptionalPropertyTypes: true, module: ts.ModuleKind.NodeNext, types: [] };
  const program = ts.createProgram(files, settings);
  const checker = program.getTypeChecker();
  // The type that stands for an absent property prints as `undefined` too, but is another.
  const takesUndefined = (type) =>
    type.flags & (ts.TypeFlags.Any | ts.TypeFlags.Unknown) ||
    (type.types ?? [type]).includes(checker.getUndefinedType());
  const options = findOptions(program, files);
  expect(options.map(({ name }) => name)).toEqual(expect.arrayContaining(['signal', 'keepdim', 'betas', 'left']));
  expect(options.filter((option) => !takesUndefined(checker.getTypeOfSymbol(option))).map(({ name }) => name)).toEqual(
    [],
  );
});

test('an editor finds a comment on every export, and on every function of F and its method', () => {
  const files = ['index', 'io/index', 'nn/index', 'models/index', 'onnx/index'].map((path) =>
    app.path(`node_modules/fourlane/dist/types/${path}.d.ts`),
  );
  const program = ts.createProgram(files, { module: ts.ModuleKind.NodeNext, types: [] });
  const checker = program.getTypeChecker();
  const resolved = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  const hasComment = (symbol) => symbol.getDocumentationComment(checker).length > 0;
  // The comment of `export * as name` belongs to the statement.
  const isDocumented = (symbol) =>
    [symbol, resolved(symbol)].some(hasComment) ||
    symbol.declarations?.some((node) => ts.isNamespaceExport(node) && node.parent.jsDoc);
  const exported = files.flatMap((file) => checker.getExportsOfModule(program.getSourceFile(file).symbol));
  const named = (wanted) => resolved(exported.find(({ name }) => name === wanted));
  const functions = checker.getTypeOfSymbol(named('F')).getProperties();
  const methods = checker.getDeclaredTypeOfSymbol(named('Tensor')).getProperties();
  const isPublic = ({ name, valueDeclaration: declaration }) =>
    !/[#@]/.test(name) && !(declaration && ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Private);

  expect(methods.map(({ name }) => name)).toEqual(expect.arrayContaining(['matmul', 'softmax']));
  const undocumented = [...exported, ...functions, ...methods.filter(isPublic)].filter((s) => !isDocumented(s));
  expect(undocumented.map(({ name }) => name)).toEqual([]);
});

test("the typings name nothing internal, and no other package's types but fourlane/ort's peer", () => {
  const folder = app.path('node_modules/fourlane/dist/types');
  const files = readdirSync(folder, { recursive: true }).filter((name) => /\.d\.m?ts$/.test(name));
  expect(files).toContain('index.d.mts');
  const strangersIn = (name) =>
    readFileSync(join(folder, name), 'utf8')
      .replace(/^\s*\*.*import .*$/gm, '')
      .match(/@internal|from ['"][^.].*/g) ?? [];
  const isPeerOfOrt = (name, found) => name.startsWith('ort') && found === "from 'onnxruntime-common';";
  expect(files.filter((name) => strangersIn(name).some((found) => !isPeerOfOrt(name, found)))).toEqual([]);
});

describe('the archive', () => {
  const folder = temporaryFolder();
  let archive;
  beforeAll(async () => (archive = await pack(folder)));

  test('passes publint', async () => {
    expect(await folder.node(tool('publint'), 'run', archive, '--strict')).toContain('All good');
  });

  // attw ends with an error if it finds a problem.
  test('passes attw', async () => {
    expect(await folder.node(tool('attw'), archive, '--profile', 'node16')).toContain('fourlane/models');
  });
});
