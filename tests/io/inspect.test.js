const { zipSync } = require('fflate');
const { inspect, load } = require('fourlane/io');
const { contentsOf, expectRejection, fixture, npy, safetensors } = require('./support');

test.each([
  ['types.safetensors', 'float8_e4m3fn', 'float16', 'F8_E4M3', false],
  ['narrow.safetensors', 'e8m0', 'float32', 'F8_E8M0', false],
  ['types.npz', '>u2', 'int32', '>u2', false],
  ['unsupported.npz', 'complex', 'complex', '<c16', false],
  ['unsupported.npz', 'record', 'record', 'record', false],
  ['types.gguf', 'bf16', 'bfloat16', 'BF16', false],
  ['types.gguf', 'q4_k', 'q4_k', 'Q4_K', false],
  ['scipy-csc.npz', 'array', 'float64', '<f8', true],
  ['layout-1.safetensors', 'coo', 'int32', 'I32', true],
  ['layout-1.safetensors', 'packed', 'int4', 'U8', false],
])('%s: %s loads as %s, and is stored as %s', async (file, name, dtype, storedType, sparse) => {
  const { entries } = await inspect(fixture(file));
  expect(entries.find((entry) => entry.name === name)).toMatchObject({ dtype, storedType, sparse });
});

describe('a zip archive', () => {
  const text = Buffer.from('<xml/>');

  test.each(['word/document.xml', 'model/archive_format', 'fake.npy'])('of %s is no npz file', async (name) => {
    const archive = zipSync({ [name]: text });
    for (const read of [inspect, load, (bytes) => load(bytes, { names: () => false })]) {
      await expectRejection(read(archive), 'FormatError', new RegExp(`${name}.*no npz file`));
    }
  });

  test('of arrays and other files lists the arrays, which load by name', async () => {
    const archive = zipSync({ 'notes.xml': text, 'x.npy': npy('|u1', '(1,)', [7]) });
    expect((await inspect(archive)).entries.map(({ name }) => name)).toEqual(['x']);
    expect((await contentsOf(archive, { names: ['x'] })).get('x').data).toEqual([7]);
    await expectRejection(load(archive), 'FormatError', /notes.xml/);
  });
});

test.each(['F6_E2M3', 'F6_E3M2', 'C64'])('%s is listed, and refused by name', async (dtype) => {
  const size = dtype === 'C64' ? 32 : 3;
  const file = safetensors({ x: { dtype, shape: [4], data_offsets: [0, size] } }, Buffer.alloc(size));
  expect((await inspect(file)).entries).toMatchObject([{ storedType: dtype }]);
  await expectRejection(load(file), 'FormatError', new RegExp(`unsupported dtype '${dtype}'`));
});

test('F4 rows that end in the middle of a byte are quantized in step', async () => {
  const shape = [10_000, 33];
  const size = (shape[0] * shape[1]) / 2;
  // Each byte holds 6 and -6, which q8_0 keeps to within its scale's rounding.
  const file = safetensors({ x: { dtype: 'F4', shape, data_offsets: [0, size] } }, Buffer.alloc(size, 0xf7));
  const { data } = (await contentsOf(file, { quantize: () => 'q8_0' })).get('x');
  expect([data.length, data.findIndex((value, at) => Math.round(value) !== (at % 2 ? -6 : 6))]).toEqual([2 * size, -1]);
});
