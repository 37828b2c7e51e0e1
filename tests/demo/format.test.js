const fc = require('fast-check');
const { demoModule } = require('./support');

const { asBytes, asNumber, asPercent, asRange } = demoModule('common/format.ts');

test.each([
  ['float32', fc.float({ noNaN: true }), Math.fround],
  ['float64', fc.double({ noNaN: true }), Number],
])('a %s is shown as itself, or is marked and near', (dtype, values, read) => {
  const isHonest = (value) => {
    const text = asNumber(value, dtype);
    if (!text.startsWith('≈')) return Object.is(read(text), value);
    return Math.abs(Number(text.slice(1)) / value - 1) <= 5e-4 || Math.abs(value) > 1.797e308;
  };
  fc.assert(fc.property(values, isHonest), { seed: 1, numRuns: 2000 });
});

test('rounding hides no difference that matters', () => {
  expect([0, 0.0002, 0.5, 0.9996, 1].map((share) => asPercent(share, 1)).join(' ')).toBe(
    '0.0% <0.1% 50.0% >99.9% 100.0%',
  );
  expect([999, 4000, 4001, 999_999].map(asBytes)).toEqual(['999 B', '4 kB', '4.00 kB', '1.00 MB']);
  expect(asRange(1, 1.0000001)).toEqual(['1', '1.0000001']);
});
