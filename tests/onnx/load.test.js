const fs = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { Bert, CausalLM } = require('fourlane/models');
const { OnnxModel } = require('fourlane/onnx');
const { breakOff } = require('../io/network');
const { withServer } = require('../io/support');
const { bertFiles, modelServer } = require('../models/hub-support');
const { root, temporaryFolder } = require('../support/packed');
const { declare, graph, node, tensor } = require('./support/build');
const { external, failure, floats, scaling, weightsOf } = require('./support/files');

const folder = temporaryFolder();
const plain = scaling();
const split = (place) => scaling(external('w', [2], { location: 'w.bin', offset: 4, length: 8, ...place }));
const data = floats(1, 5, 7, 9);
const refusalOf = (...args) => OnnxModel.load(...args).catch((error) => error);
const script = (code) =>
  folder.run(process.execPath, ['--expose-gc', '-e', `(async () => { ${code} })()`], { cwd: root });

async function* inPieces(bytes, length) {
  for (let at = 0; at < bytes.length; at += length) yield bytes.subarray(at, at + length);
}

beforeAll(() => folder.write({ 'plain.onnx': plain, 'a/b/m.onnx': split(), 'a/b/w.bin': data, 'a/w.bin': data }));

describe('sources', () => {
  test.each([
    ['a path', () => folder.path('plain.onnx')],
    ['a file URL', () => pathToFileURL(folder.path('plain.onnx'))],
    ['a Response', () => new Response(plain)],
    ['a Blob', () => new Blob([plain])],
    ['a stream', () => new Blob([plain]).stream()],
    ['single bytes', () => inPieces(plain, 1)],
    ['an ArrayBuffer', () => Uint8Array.from(plain).buffer],
    ['a view at an odd offset', () => new DataView(Uint8Array.of(0, ...plain).buffer, 1)],
  ])('%s loads, and its progress ends at its size', async (_, source) => {
    let last;
    expect(await weightsOf(source(), { onProgress: (progress) => (last = progress) })).toEqual([2, 3]);
    expect(last).toMatchObject({ loaded: plain.length, total: plain.length });
  });

  test('a download that breaks off is tried again, and its data is fetched beside it with the token', async () => {
    const seen = [];
    const handler = ({ url, headers }, response) => {
      const body = url.includes('w.bin') ? data : split();
      return seen.push(`${url} ${headers.authorization}`) === 1 ? breakOff(body)(response) : response.end(body);
    };
    await withServer(handler, async (base) =>
      expect(await weightsOf(`${base}/a/m.onnx`, { token: 't' })).toEqual([5, 7]),
    );
    expect(seen).toEqual(['/a/m.onnx Bearer t', '/a/m.onnx Bearer t', '/a/w.bin Bearer t']);
  });

  test('a path that looks like an id is read from the disk if it is there', async () => {
    const before = process.cwd();
    const refuse = (_, response) => response.writeHead(404).end();
    process.chdir(folder.path());
    try {
      expect(await withServer(refuse, (endpoint) => weightsOf('a/b/m.onnx', { endpoint, cache: false }))).toEqual([
        5, 7,
      ]);
    } finally {
      process.chdir(before);
    }
  });

  test.each([
    [[7], /source must be a path/],
    [[plain, { weights: 'q4_0' }], /weights must be 'q8_0'/],
    [[plain, { externalData: [data] }], /externalData must be an object/],
    [[plain, { externalData: { a: 1 } }], /externalData must be an object/],
    [[plain, { wieghts: 'q8_0' }], /wieghts/],
    [[plain, { without: ['nothing'] }], /without must be/],
    [[plain, {}, {}], /too many arguments/],
  ])('wrong arguments are refused (%#)', async (args, pattern) => {
    expect(await refusalOf(...args)).toEqual(failure('ArgumentError', pattern));
  });

  test('an abort rejects with its reason, whenever it comes', async () => {
    for (const file of ['the data', 'w.bin']) {
      const controller = new AbortController();
      const onProgress = (progress) => progress.file === file && controller.abort('enough');
      const options = { signal: controller.signal, onProgress, externalData: { 'w.bin': data } };
      expect(await refusalOf(split(), options)).toBe('enough');
    }
  });
});

describe('external data', () => {
  test('is found beside the model, unless it is given', async () => {
    const path = folder.path('a/b/m.onnx');
    expect(await weightsOf(path)).toEqual([5, 7]);
    expect(await weightsOf(path, { externalData: { './w.bin': inPieces(floats(0, 8, 9), 5) } })).toEqual([8, 9]);
  });

  test("needs no offset or length, may have any name, and may be an attribute's in a body", async () => {
    const value = { tensor: external('', [2], { location: '__proto__' }) };
    const body = { graph: graph({ nodes: [node('Constant', [], ['v'], { value })], outputs: [declare('v')] }) };
    const nodes = [node('If', ['c'], ['w'], { then_branch: body, else_branch: body }), node('Mul', ['x', 'w'], ['y'])];
    const file = scaling(tensor('c', 'bool', [], Uint8Array.of(1)), { nodes });
    expect(await weightsOf(file, { externalData: { ['__proto__']: data } })).toEqual([1, 5]);
  });

  test.each(['../w.bin', 'c/../../w.bin', '/w.bin', '..\\w.bin', 'C:w.bin', 'file:w.bin'])(
    'is not read from %s',
    async (location) => {
      folder.write({ 'a/b/out.onnx': split({ location }) });
      expect(await refusalOf(folder.path('a/b/out.onnx'))).toEqual(failure('FormatError', /outside its folder/));
    },
  );

  test("is read through a link only if that leads to the model's own folder", async () => {
    folder.write({ 'links/own.onnx': split() });
    fs.symlinkSync('../a/b/w.bin', folder.path('links/w.bin'));
    fs.symlinkSync('../a/b/m.onnx', folder.path('links/linked.onnx'));
    expect(await refusalOf(folder.path('links/own.onnx'))).toEqual(failure('FormatError', /outside its folder/));
    expect(await weightsOf(folder.path('links/linked.onnx'))).toEqual([5, 7]);
  });

  test.each([
    [{ offset: 12 }, data, /w.bin is cut short.* 16 bytes.* reads 20/],
    [{ offset: 1e14 }, new Blob([data]), /w.bin is cut short/],
    [{ offset: 1e14 }, inPieces(Buffer.alloc(200), 70), /w.bin is cut short.* 200 bytes/],
    [{ offset: -4 }, data, /'w' has the offset '-4'/],
    [{ length: 'all' }, data, /'w' has the length 'all'/],
    [{ length: 12 }, data, /'w' has 12 bytes.* needs 8/],
    [{ location: '' }, data, /names no file/],
    [{}, Buffer.from('version https://git-lfs.github.com/spec/v1\n'), /w.bin: this is a Git LFS pointer/],
    [{}, Buffer.from('<!DOCTYPE html><html></html>'), /w.bin: this is an HTML/],
  ])('is checked (%#)', async (place, file, pattern) => {
    expect(await refusalOf(split(place), { externalData: { 'w.bin': file } })).toEqual(failure('FormatError', pattern));
  });

  test('is named if it cannot be found', async () => {
    for (const source of [split(), `data:;base64,${split().toString('base64')}`]) {
      expect(await refusalOf(source)).toEqual(failure('ArgumentError', /'w.bin'.*externalData/));
    }
    folder.write({ 'alone/m.onnx': split() });
    expect(await refusalOf(folder.path('alone/m.onnx'))).toEqual(failure('IOError', /w\.bin/));
  });

  test('is not fetched for a model that is not supported', async () => {
    const response = new Response(data);
    const file = scaling(external('w', [2], { location: 'w.bin' }), { nodes: [node('Unheard', ['x', 'w'], ['y'])] });
    expect(await refusalOf(file, { externalData: { 'w.bin': response } })).toEqual(failure('FormatError', /Unheard/));
    expect(response.bodyUsed).toBe(false);
  });
});

describe('the hub', () => {
  const id = 'tiny/bert/onnx/m.onnx';
  function withHub(files, use) {
    const server = Object.assign(modelServer(), { versions: [files] });
    const cache = fs.mkdtempSync(folder.path('cache-'));
    return withServer(server.handler, (endpoint) => use(server, { endpoint, cache }));
  }

  test('gives files of one commit, and is not asked again', () =>
    withHub({ 'onnx/m.onnx': split(), 'onnx/w.bin': data }, async (server, options) => {
      server.fault = () => void (server.versions[1] = { 'onnx/m.onnx': plain, 'onnx/w.bin': floats(0, 0, 0) });
      for (let load = 0; load < 2; load++) {
        const last = {};
        const onProgress = ({ file, loaded, total }) => (last[file] = [loaded, total]);
        expect(await weightsOf(id, { ...options, onProgress })).toEqual([5, 7]);
        expect(last).toEqual({ 'm.onnx': [split().length, split().length], 'w.bin': [16, 16] });
        expect(server.requests).toHaveLength(2);
      }
      expect(await weightsOf(id, { ...options, cache: false })).toEqual([2, 3]);
    }));

  test('a damaged download is not kept, and a missing file is named', () =>
    withHub({ 'onnx/m.onnx': plain.subarray(0, 30) }, async (server, options) => {
      expect(await refusalOf(id, options)).toEqual(failure('FormatError', /cut short/));
      server.versions[0]['onnx/m.onnx'] = plain;
      expect(await weightsOf(id, options)).toEqual([2, 3]);
      expect(await refusalOf('tiny/bert/no.onnx', options)).toEqual(failure('IOError', /has no no.onnx/));
    }));

  test('a repository serves both fourlane/onnx and fourlane/models from one cache', () =>
    withHub({ ...bertFiles(), 'm.onnx': plain }, async (_, options) => {
      expect(await weightsOf('tiny/bert/m.onnx', options)).toEqual([2, 3]);
      (await Bert.load('tiny/bert', options)).delete();
    }));

  test('fourlane/models points here from an ONNX file or repository', () =>
    withHub({ ...bertFiles(), 'model.safetensors': undefined, 'onnx/m.onnx': plain }, async (_, options) => {
      const path = folder.path('plain.onnx');
      for (const source of ['tiny/bert', id, path])
        await expect(Bert.load(source, options)).rejects.toThrow('fourlane/onnx');
      for (const source of [id, path, new Blob([plain])]) {
        await expect(CausalLM.load(source, options)).rejects.toThrow('fourlane/onnx');
      }
    }));
});

describe('in a process of its own', () => {
  const START = `const { ready, memory } = require('fourlane'); const { OnnxModel } = require('fourlane/onnx');
    const read = (path) => Uint8Array.from(require('node:fs').readFileSync(path));`;

  test('it needs ready, holds nothing of the file, and leaks nothing when memory runs out', async () => {
    const value = { tensor: tensor('', 'float32', [1], floats(4)) };
    const nodes = [node('Shape', ['x'], ['s']), node('ConstantOfShape', ['s'], ['y'], { value })];
    const names = ['a', 'b', 'c', 'd', 'e', 'f'];
    const constants = names.map((name) => tensor(name, 'float32', [1 << 21], new Float32Array(1 << 21)));
    folder.write({
      'filled.onnx': scaling(undefined, { nodes, outputs: [declare('y'), declare('w')] }),
      'large.onnx': scaling(undefined, { nodes: [], constants, outputs: names.map((name) => declare(name)) }),
    });
    const output = await script(`${START}
      const nameOf = (source) => OnnxModel.load(source).catch(({ name }) => name);
      const early = await nameOf(new Uint8Array(1));
      await ready({ threads: 1, maxMemory: 32 << 20 });
      const full = [await nameOf(${JSON.stringify(folder.path('large.onnx'))}), memory().tensors, memory().bytes];
      let bytes = read(${JSON.stringify(folder.path('filled.onnx'))});
      const file = new WeakRef(bytes.buffer);
      const model = await OnnxModel.load(bytes);
      bytes = undefined;
      await new Promise((resolve) => setTimeout(resolve));
      gc();
      console.log(JSON.stringify([early, full, file.deref() === undefined, model.isDeleted()]));`);
    expect(JSON.parse(output)).toEqual(['InitError', ['OutOfMemoryError', 0, 0], true, false]);
  });

  test('the command prints inputs, outputs and a profile', async () => {
    const command = (...args) => folder.node(join(root, 'examples/onnx/main.mjs'), 'plain.onnx', ...args);
    expect(await command()).toMatch(/Inputs\n +x +float32 +\[n, 2\] +here \[1, 2\][^]*Outputs\n +y [^]*1 × +Mul/);
    expect(await command('--size', 'n=5', '--fill', 'x=2')).toMatch(/y +float32 +\[n, 2\] +here \[5, 2\]/);
    await expect(command('--size', 'm=5')).rejects.toThrow('there is no m, only: n');
  });
});
