const { readFileSync } = require('node:fs');
const { DeletedError, F, FourlaneError, Shapes, Tensor, memory } = require('fourlane');
const { scoped } = require('../support/index.js');
const { inChild } = require('./support/child.js');
const { errorOf, stillWorks } = require('./support/outcome.js');

const MIB = 2 ** 20;

describe('under maxMemory', () => {
  test('running out throws, live tensors keep their values, and work goes on after a delete', () => {
    const report = inChild('memory', 'runsOut', { maxMemory: 32 * MIB }, MIB);
    expect(report).toMatchObject({ error: 'OutOfMemoryError', intact: true, early: [1, 2, 3], goesOn: true, left: 0 });
    expect(report.heapBytes).toBeLessThanOrEqual(32 * MIB);
    expect(report.used).toBeGreaterThanOrEqual(28 * MIB);
  });

  test('with no tensor alive, nearly all of it is to be had, whatever came before', () => {
    expect(inChild('memory', 'pinningHistories', { maxMemory: 32 * MIB }, 15 * MIB, 29 * MIB)).toEqual([]);
  });

  test('a call that writes to several tensors writes all of them or none', () => {
    const { reports, left } = inChild('writes', 'writesWithLittleRoom', { maxMemory: 4 * MIB });
    for (const [name, { errors, ...report }] of reports) {
      expect({ name, ...report }).toEqual({ name, torn: 0, agrees: true, wrote: true });
      expect(errors.filter((error) => error !== 'OutOfMemoryError')).toEqual([]);
    }
    expect(left).toBe(0);
  });

  test('an op that runs out part of the way leaks nothing, and is right once it fits', () => {
    for (const report of inChild('memory', 'opsWithLittleRoom', { maxMemory: 8 * MIB })) {
      expect(report).toEqual({ name: report.name, errors: ['OutOfMemoryError'], leaked: 0, agrees: true });
    }
  });
});

const wide = (...shape) => Tensor.ones([]).expand(shape);

test.each([
  () => Tensor.zeros([65536, 65536]),
  () => Tensor.zeros([2 ** 31]),
  () => Tensor.zeros([2 ** 32 + 1]),
  () => Tensor.zeros(Array(8).fill(65536)),
  () => Tensor.zeros(Array(9).fill(1)),
  () => Tensor.ones([2 ** 30 + 1]),
  () => Tensor.full([2 ** 29 + 1], 1, 'float64'),
  () => Tensor.randn([65536, 65537]),
  () => Tensor.init([65536, 65536], () => 0),
  () => Tensor.eye(65536),
  () => Tensor.arange(0, 1e10),
  () => Tensor.arange(0, 1, 1e-300),
  () => Tensor.linspace(0, 1, 2 ** 32 + 2),
  () => Tensor.randperm(2 ** 32 + 2),
  () => Tensor.from([], { shape: [65536, 65536] }),
  () => Shapes.newFloatArray([65536, 65536, 65536]),
  () => wide(65536, 65536),
  () => wide(2 ** 30 + 1).contiguous(),
  () => wide(2 ** 30).to('float64'),
  () => wide(0).reshape([65536, 65536]),
  () => wide(65536, 1).add(wide(65536)),
  () => wide(65536, 1).matmul(wide(1, 65536)),
  () => wide(65536, 0).matmul(wide(0, 65536)),
  () => wide(65536, 0, 65536).sum(1),
  () => wide(65536).outer(wide(65536)),
  () => wide(65536).tile([65536]),
  () => wide(2).pad([2 ** 31 - 1, 2 ** 31 - 1]),
  () => F.cat(Array(4).fill(wide(2 ** 30))),
  () => F.stack(Array(4).fill(wide(2 ** 30))),
  () => F.oneHot([0, 1, 2, 3], 2 ** 30),
  () => F.embedding([0, 0, 0, 0], wide(1, 2 ** 30)),
  () => F.interpolate(wide(1, 1, 1, 1), { size: 65536 }),
  () => F.interpolate(wide(1, 1, 2, 2), { scaleFactor: 2 ** 31 }),
  () => F.adaptiveAvgPool2d(wide(1, 1, 1, 1), 65536),
  () => F.conv2d(wide(1, 1, 1, 1), wide(1, 1, 1, 1), null, { padding: 2 ** 31 - 1 }),
  () => F.conv2d(wide(1, 1, 3, 3), wide(1, 1, 3, 3), null, { dilation: 2 ** 31 - 1 }),
  () => F.convTranspose2d(wide(1, 1, 5, 5), wide(1, 1, 1, 1), null, { stride: 2 ** 30 }),
])('%s is refused before memory grows', (make) => {
  const { heapBytes } = memory();
  expect(errorOf(make)).toBeInstanceOf(FourlaneError);
  expect(memory().heapBytes).toBeLessThanOrEqual(heapBytes + 4 * MIB);
  expect(stillWorks()).toBe(true);
});

test(
  'data that was read stays valid when memory grows',
  scoped(() => {
    const x = Tensor.from([1, 2, 3], 'uint8');
    const copies = [x.toTypedArray(), x.toByteArray()];
    const { heapBytes } = memory();
    Tensor.zeros([heapBytes], 'uint8');
    expect(memory().heapBytes).toBeGreaterThan(heapBytes);
    x.fill(7);
    expect(copies.map(String)).toEqual(['1,2,3', '1,2,3']);
    expect([x.toArray(), x.withData((view) => [...view])]).toEqual(Array(2).fill([7, 7, 7]));
  }),
);

test(
  'a deleted handle never reaches the tensor that takes its slot',
  scoped(() => {
    const stale = Tensor.from([1]);
    stale.delete();
    // More reuses than a 16-bit generation count could tell apart.
    for (let reuse = 0; reuse < 70_000; reuse++) {
      const fresh = Tensor.scalar(reuse);
      stale.delete();
      if (!stale.isDeleted() || fresh.item() !== reuse)
        throw new Error(`The stale handle came back at reuse ${reuse}.`);
      fresh.delete();
    }
    const fresh = Tensor.from([2]);
    const uses = [() => stale.item(), () => stale.fill(0), () => fresh.add(stale), () => F.cat([fresh, stale])];
    for (const use of [...uses, () => fresh.assign(stale), () => fresh.index(stale), () => stale.shape]) {
      expect(use).toThrow(DeletedError);
    }
    expect(fresh.toArray()).toEqual([2]);
  }),
);

test('trackLeaks points at the lines that leaked', () => {
  const lines = readFileSync(require.resolve('./scenarios/leaks.js'), 'utf8').split('\n');
  const leaks = inChild('leaks', 'leaksTwo', { trackLeaks: true });
  const blamed = leaks.map(({ shape, stack }) => [shape, lines[/leaks\.js:(\d+)/.exec(stack)[1] - 1].split('// ')[1]]);
  expect(blamed.sort()).toEqual([
    [[2, 3], 'leaks [2,3]'],
    [[3], 'leaks [3]'],
  ]);
});

test('garbage collection frees dropped tensors, and no storage that a view still needs', () => {
  expect(inChild('leaks', 'dropsUndeleted')).toEqual({
    reclaimed: 100,
    tensors: 2,
    values: [
      [1, 2, 3],
      [5, 6],
    ],
  });
});
