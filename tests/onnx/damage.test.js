const fc = require('fast-check');
const { FourlaneError, Tensor } = require('fourlane');
const { OnnxModel } = require('fourlane/onnx');
const { declare, graph, node, tensor } = require('./support/build');
const { external, failure, floats, scaling, weightsOf, withModel } = require('./support/files');

const plain = scaling();
const refusalOf = (source) => OnnxModel.load(source).catch((error) => error);
const withWeight = (shape, ...rest) => scaling(tensor('w', 'float32', shape, ...rest));

function nested(depth) {
  const body = { graph: graph({ nodes: depth > 1 ? [nested(depth - 1)] : [] }) };
  return node('If', ['x'], ['y'], { then_branch: body });
}

test.each([
  ['nothing', Buffer.alloc(0), /is empty/],
  ['a Git LFS pointer', Buffer.from('version https://git-lfs.github.com/spec/v1\noid sha256:0\n'), /Git LFS pointer/],
  ['a page', Buffer.from('\n<!doctype html><title>Log in</title>'), /HTML/],
  ['an .ort file', Buffer.from('\x14\0\0\0ORTM\0\0\0\0'), /\.ort format/],
  ['safetensors', Buffer.from('\x02\0\0\0\0\0\0\0{}'), /fourlane\/io/],
  ['a checkpoint', Buffer.from('PK\x03\x04\0\0\0\0\0'), /zip archive/],
  ['too few bytes', withWeight([2], floats(1)), /'w' has 4 bytes, but float32 of shape \[2\] needs 8/],
  ['too many bytes', withWeight([2], floats(1, 2, 3)), /'w' has 12 bytes/],
  ['too few listed values', scaling(tensor('w', 'int64', [2], undefined, { 7: [1] })), /'w' has 8 bytes/],
  ['a huge shape', withWeight([2 ** 40, 2 ** 40]), /'w' has the impossible shape/],
  ['a huge empty shape', withWeight([0, 2 ** 60]), /impossible shape/],
  ['a negative size', withWeight([-1, -2], floats(1, 2)), /impossible shape/],
  ['too many axes', withWeight(Array(40).fill(1), floats(1)), /^OnnxModel.load: .*not supported/],
  ['deep graphs', scaling(undefined, { nodes: [nested(40)] }), /nest more than 32 deep/],
  ['endless fields', Buffer.alloc(12_000_000, '\x3a\x00'), /more than 5000000 fields/],
  ['a value from nowhere', scaling(undefined, { nodes: [node('Mul', ['x', 'z'], ['y'])] }), /'z'/],
])('%s is refused by name', async (_, bytes, pattern) => {
  expect(await refusalOf(bytes)).toEqual(failure('FormatError', pattern));
});

test('a page is refused before the rest of it is read', async () => {
  let chunks = 0;
  async function* page() {
    while (++chunks < 100) yield Buffer.from('<html>'.padEnd(100));
  }
  expect(await refusalOf(page())).toEqual(failure('FormatError', /HTML/));
  expect(chunks).toBe(1);
});

test('a file is refused wherever it is cut', async () => {
  for (let length = 0; length < plain.length; length++) {
    expect(await refusalOf(plain.subarray(0, length))).toEqual(failure('FormatError', /empty|cut short/));
  }
});

test.each([
  ['int64', { 7: [-1, 2 ** 40] }, [-1, 2 ** 40]],
  ['int32', { 5: [-1, 2 ** 30] }, [-1, 2 ** 30]],
  ['uint8', { 5: Uint8Array.of(0xff, 0x01, 0x07) }, [255, 7]],
  ['float16', { 5: [0xbc00, 0x4000] }, [-1, 2]],
  ['float32', { 4: [{ float: 0.5 }, { float: 3 }] }, [0.5, 3]],
])('listed values of %s are read', (type, fields, expected) => {
  const file = scaling(tensor('w', type, [2], undefined, fields), {
    nodes: [],
    inputs: [],
    outputs: [declare('w', type)],
  });
  return withModel(file, {}, (model) => expect([...model.run({}).w.toTypedArray('float64')]).toEqual(expected));
});

test('a damaged file loads and runs, or fails with a typed error', async () => {
  const branch = (op) => ({ graph: graph({ nodes: [node(op, ['p', 'w'], [op])], outputs: [declare(op)] }) });
  const richer = scaling(undefined, {
    nodes: [
      node('MatMul', ['x', 'm'], ['a']),
      node('Softmax', ['a'], ['b'], { axis: 1 }),
      node('Reshape', ['b', 's'], ['r']),
      node('Transpose', ['r'], ['p'], { perm: [1, 0] }),
      node('If', ['c'], ['y'], { then_branch: branch('Add'), else_branch: branch('Sub') }),
    ],
    constants: [
      external('w', [2], { location: 'd', offset: 4 }),
      tensor('m', 'float32', [2, 2], floats(1, 2, 3, 4)),
      tensor('s', 'int64', [2], undefined, { 7: [2, 1] }),
      tensor('c', 'bool', [], Uint8Array.of(1)),
    ],
  });
  const options = { externalData: { d: floats(1, 2, 3) } };
  expect(await weightsOf(richer, options)).toHaveLength(2);

  const edit = fc.tuple(fc.nat(), fc.oneof(fc.nat(255), fc.nat(12)), fc.constantFrom(1, 1, 1, 1, 0, 2));
  const outcomes = new Set();
  const property = fc.asyncProperty(
    fc.constantFrom(plain, richer),
    fc.array(edit, { minLength: 1, maxLength: 2 }),
    async (file, edits) => {
      const bytes = [...file];
      for (const [place, value, replaced] of edits) bytes.splice(place % bytes.length, replaced, value);
      const run = (model) => void model.run({ x: Tensor.ones([1, 2]) });
      const error = await withModel(Uint8Array.from(bytes), options, run).catch((cause) => cause);
      if (error && !(error instanceof FourlaneError)) throw error;
      outcomes.add(error?.message.split(':')[0]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 2000 });
  expect(outcomes).toEqual(new Set([undefined, 'OnnxModel.load', 'run']));
});
