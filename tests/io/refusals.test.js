const { writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { zipSync } = require('fflate');
const { memory } = require('fourlane');
const { load } = require('fourlane/io');
const { concat, expectRejection, fixture, fixtureBytes, integers, npy, safetensors } = require('./support');
const { scratchFolder, streamOf } = require('./support');

const newFolder = scratchFolder();

const tensor = (fields) => ({ dtype: 'U8', shape: [2], data_offsets: [0, 2], ...fields });
const withLayout = (layout, arrays = { x: tensor() }, data = [0, 0]) =>
  safetensors({ __metadata__: { fourlane: JSON.stringify(layout) }, ...arrays }, data);
const described = (description) => withLayout({ version: 1, tensors: { x: description } });

const ggufString = (text) => concat(integers(8, text.length), text);
const gguf = (tensors, keys, ...rest) =>
  concat('GGUF', integers(4, 3), integers(8, tensors, keys), ...rest, Buffer.alloc(64));
const ggufValue = (type, ...rest) => gguf(0, 1, ggufString('key'), integers(4, type), ...rest);
const ggufTensor = (name, lengths, type, offset = 0) =>
  concat(
    ggufString(name),
    integers(4, lengths.length),
    integers(8, ...lengths),
    integers(4, type),
    integers(8, offset),
  );

const zip = (members, level = 0) => Buffer.from(zipSync(members, { level }));
function patched(bytes, at, replacement) {
  bytes.set(replacement, at);
  return bytes;
}
const ints = (...values) => npy('<i4', `(${values.length},)`, integers(4, ...values));
const csr = (members) =>
  zip({
    'format.npy': npy('|S3', '()', 'csr'),
    'shape.npy': ints(1, 2),
    'data.npy': ints(5),
    'indices.npy': ints(1),
    'indptr.npy': ints(0, 1),
    ...members,
  });

const REFUSALS = [
  ['nothing', concat(), /the file is empty/],
  ['an HTML page', concat('\n<!DOCTYPE html><title>Sign in</title>'), /HTML/],
  ['a Git LFS pointer', concat('version https://git-lfs.github.com/spec/v1\n'), /Git LFS pointer.*git lfs pull/],
  ['a PyTorch checkpoint', fixtureBytes('checkpoint.pt'), /PyTorch.*pickle.*convert it to safetensors/],
  ['an old PyTorch checkpoint', fixtureBytes('legacy.pt'), /pickle.*convert it to safetensors/],
  ['gzip', concat('\x1f\x8b\x08'), /gzip/],
  ['HDF5', concat('\x89HDF\r\n'), /HDF5/],
  ['ONNX', concat('\x08\x07\x12\x07pytorch'), /ONNX.*fourlane\/onnx/],
  ['other JSON', concat('{"error": "no"}'), /JSON file.*no weight_map/],
  ['text', concat('Entry not found'), /no safetensors, npy, npz or GGUF file: it starts "Entry not found"/],

  ['a vast header', concat(integers(8, 2n ** 63n), '{}'), /claims 9223372036854775808 bytes.*limit of 100000000/],
  ['a header longer than the file', concat(integers(8, 99_999_999), '{}'), /cut short/],
  ['broken JSON', safetensors('{"a":'), /not valid JSON/],
  ['deep nesting', safetensors(`{"a":${'['.repeat(1e5)}`), /32 levels of nesting/],
  ['too many tensors', safetensors(`{"a":[${'{},'.repeat(1_000_002)}0]}`), /limit of 1000000 tensors/],
  ['metadata that is no object', safetensors({ __metadata__: 1 }), /__metadata__ is not an object/],
  ['a negative length', safetensors({ x: tensor({ shape: [-2] }) }), /'x' has an invalid shape: \[-2\]/],
  ['reversed offsets', safetensors({ x: tensor({ data_offsets: [2, 0] }) }), /invalid data_offsets/],
  ['a size that lies', safetensors({ x: tensor({ shape: [3] }) }, [0, 0]), /takes 3 bytes, not 2/],
  ['a size that overflows', safetensors({ x: tensor({ shape: [2 ** 32, 2 ** 32] }) }, [0, 0]), /wrong size/],
  ['a gigabyte that is not there', safetensors({ x: tensor({ shape: [1e9], data_offsets: [0, 1e9] }) }), /cut short/],
  ['an overlap', safetensors({ x: tensor(), y: tensor() }, [0, 0]), /'y' overlaps/],
  ['a gap', safetensors({ x: tensor({ data_offsets: [1, 3] }) }, [0, 0, 0]), /leaves a gap/],
  ['bytes after the data', safetensors({ x: tensor() }, [0, 0, 0]), /longer than/],
  ['an unknown dtype', safetensors({ x: tensor({ dtype: 'constructor' }) }, [0, 0]), /unsupported dtype 'constructor'/],
  ['rank 9', safetensors({ x: tensor({ shape: [2, 1, 1, 1, 1, 1, 1, 1, 1] }) }, [0, 0]), /'x' is not valid/],

  ['a later layout', withLayout({ version: 2 }), /version 2.*update fourlane/],
  ['an unknown kind', described({ kind: 'dia', shape: [2] }), /does not match its description/],
  ['too few blocks', described({ kind: 'quantized', format: 'q8_0', shape: [1e6, 32] }), /takes 34000000 bytes, not 2/],
  ['an unknown quantization', described({ kind: 'quantized', format: 'q1', shape: [1, 32] }), /'x' is not valid/],
  ['too few packed bytes', described({ kind: 'packed', dtype: 'int4', shape: [9] }), /'x' is not valid/],
  [
    'a sparse tensor without parts',
    withLayout({ version: 1, tensors: { y: { kind: 'csr', shape: [1] } } }),
    /'y' does not/,
  ],

  ['npy 4', concat('\x93NUMPY\x04\x00\x00\x00'), /npy version 4/],
  ['an npy shape that is code', npy('<f4', '(len(x),)'), /npy header is damaged/],
  ['an npy array that is not there', npy('<f8', '(1000000, 100)'), /cut short/],
  ['long doubles', npy('<f16', '()'), /unsupported f16 array/],

  ['a zip of other files', zip({ 'config.json': concat('{}') }), /'config.json' is no npy array/],
  ['a wrong checksum', patched(zip({ 'a.npy': ints(1) }), 14, [0, 0]), /CRC-32/],
  ['an encrypted member', patched(zip({ 'a.npy': ints(1) }), 6, [1]), /encrypted/],
  ['bzip2', patched(zip({ 'a.npy': ints(1) }), 8, [12]), /zip method 12/],
  ['a size that deflate cannot reach', patched(zip({ 'a.npy': ints(1) }, 9), 22, integers(4, 1e9)), /cannot hold/],
  [
    'a bomb',
    patched(zip({ 'a.npy': concat(ints(1), Buffer.alloc(4e6)) }, 1), 22, integers(4, ints(1).length)),
    /its size is not/,
  ],
  ['one name twice', zip({ 'a.npy': ints(1), a: ints(2) }), /two tensors named 'a'/],
  ["SciPy's dia", fixtureBytes('scipy-dia.npz'), /'dia' format is not supported.*tocsr/],
  ['a column out of range', csr({ 'indices.npy': ints(2) }), /entry 0 has index 2 on an axis of length 2/],
  ['falling row pointers', csr({ 'indptr.npy': ints(1, 0) }), /indptr must hold 2 numbers/],

  ['GGUF 1', patched(gguf(0, 0), 4, [1]), /GGUF version 1/],
  ['big-endian GGUF', patched(gguf(0, 0), 4, [0, 0, 0, 3]), /big-endian/],
  ['a vast tensor count', gguf(2n ** 60n, 0), /limit of 1000000 tensors/],
  ['a vast string', ggufValue(8, integers(8, 2 ** 40)), /limit of 100000000 bytes/],
  ['a vast array', ggufValue(9, integers(4, 0), integers(8, 9e7)), /limit of 10000000 values/],
  ['deep arrays', ggufValue(9, ...Array(99).fill(concat(integers(4, 9), integers(8, 1)))), /32 levels of nesting/],
  ['an unknown value type', ggufValue(13), /unknown type 13/],
  ['no alignment', gguf(0, 1, ggufString('general.alignment'), integers(4, 4, 0)), /general.alignment is invalid/],
  ['an unknown tensor type', gguf(1, 0, ggufTensor('x', [1], 99)), /'x' has the unknown type 99/],
  ['part of a block', gguf(1, 0, ggufTensor('x', [33], 8)), /do not divide into blocks of 32/],
  ['tensors that overlap', gguf(2, 0, ggufTensor('x', [1], 0), ggufTensor('y', [1], 0)), /overlaps/],
  ['a GGUF tensor that is not there', gguf(1, 0, ggufTensor('x', [2 ** 20, 256], 0)), /cut short/],
  ['Q2_K', fixtureBytes('unsupported.gguf'), /'q2_k' has the unsupported type Q2_K/],
];

test.each(REFUSALS)('%s is refused by name, before memory is spent', async (_, bytes, message) => {
  const { heapBytes } = memory();
  await expectRejection(load(bytes), 'FormatError', message);
  await expectRejection(load(streamOf(bytes, 4096)), 'FormatError', message);
  expect(memory().heapBytes).toBe(heapBytes);
});

test.each(['object', 'string', 'complex', 'record', 'datetime'])("NumPy's %s arrays are refused by name", (kind) =>
  expectRejection(load(fixture('unsupported.npz'), { names: [kind] }), 'FormatError', `unsupported ${kind} array`),
);

test('a tiny CSC file of very many rows takes little memory', async () => {
  const { heapBytes } = memory();
  const file = await load(csr({ 'format.npy': npy('|S3', '()', 'csc'), 'shape.npy': ints(2e9, 1) }));
  const found = [file.sparse.array.shape, [...file.sparse.array.getValues()], memory().heapBytes];
  file.delete();
  expect(found).toEqual([[2e9, 1], [5], heapBytes]);
});

test('a uint64 beyond int64 is refused', () =>
  expectRejection(load(fixture('unsupported.npz'), { names: ['huge'] }), 'FormatError', /does not fit int64/));

test('format refuses a file of another one', () =>
  expectRejection(load(fixture('stored.npz'), { format: 'gguf' }), 'FormatError', /its format is npz, not gguf/));

test.each(['shard-1.safetensors', 'version1.npy', 'piped-deflated.npz', 'scipy-csr.npz'])(
  '%s is refused wherever it is cut',
  async (name) => {
    const bytes = fixtureBytes(name);
    for (let length = 1; length < bytes.length; length += 11) {
      const cut = bytes.subarray(0, length);
      for (const source of [cut, streamOf(cut, 100)]) await expectRejection(load(source), 'FormatError', /cut short/);
    }
  },
);

test.each([
  ...['../shard', '/etc/shard', 'a\\b', 'https://example.com/shard', 7].map((file) => [
    file,
    /no file in the index's folder/,
  ]),
  ['index.json', /a shard must be a safetensors file/],
  ['shard', /it lacks \['x'\]/],
])('an index that maps a tensor to %p is refused', async (file, message) => {
  const folder = newFolder();
  writeFileSync(join(folder, 'shard'), fixtureBytes('shard-1.safetensors'));
  writeFileSync(join(folder, 'index.json'), JSON.stringify({ weight_map: { int8: 'shard', x: file } }));
  await expectRejection(load(join(folder, 'index.json')), 'FormatError', message);
});
