const { F, grad, memory, noGrad, scope, Tensor } = require('fourlane');
const fft = require('fourlane/fft');
const { expectClose, scoped } = require('../support');
const { DTYPES, largestDifference, noise } = require('./support');

const TOLERANCES = { float32: 2e-6, float64: 1e-13 };
const ORTHO = { norm: 'ortho' };

/** The definition of the transform, as a product of matrices in float64. */
function bySums(z) {
  const n = z.shape.at(-2);
  const places = Tensor.arange(n, { dtype: 'float64' });
  const angles = places
    .unsqueeze(1)
    .mul(places)
    .remainder(n)
    .mul((2 * Math.PI) / n);
  const [cos, sin] = [angles.cos(), angles.sin()];
  const [re, im] = [0, 1].map((part) => z.to('float64').narrow(-1, part, 1).squeeze(-1));
  return F.stack([re.matmul(cos).add(im.matmul(sin)), im.matmul(cos).sub(re.matmul(sin))], -1).div(Math.sqrt(n));
}

test.each([...Array.from({ length: 140 }, (_, index) => index + 1), 243, 256, 268, 343, 400, 509, 514, 540])(
  'length %i gives the sums of the definition, alone and in a batch',
  scoped((n) => {
    const z = noise([5, n, 2], n, 'float64');
    const x = fft.real(z);
    const [spectrum, bins] = [bySums(z), bySums(fft.complex(x)).narrow(1, 0, Math.floor(n / 2) + 1)];
    const pairs = { fft: [z, spectrum], ifft: [spectrum, z], rfft: [x, bins], irfft: [bins, x] };
    const wrong = [];
    for (const [op, pair] of Object.entries(pairs)) {
      for (const dtype of DTYPES) {
        for (const rows of [1, 2, 5]) {
          const [input, expected] = pair.map((each) => each.narrow(0, 0, rows));
          const error = largestDifference(fft[op](input.to(dtype), n, ORTHO), expected);
          if (!(error < TOLERANCES[dtype])) wrong.push({ op, dtype, rows, error });
        }
      }
    }
    expect(wrong).toEqual([]);
  }),
);

describe.each(DTYPES)('in %s', (dtype) => {
  test.each([4096, 4 * 59 * 61, 7 ** 5, 10007, 2 * 4099, 48000, 2 ** 17])(
    'a signal of %i points comes back from its spectrum, also with cached tables',
    scoped((n) => {
      const x = noise([n], 1, dtype);
      const spectrum = fft.rfft(x);
      expect(largestDifference(fft.irfft(spectrum, n), x)).toBeLessThan(TOLERANCES[dtype]);
      expect(largestDifference(fft.rfft(x), spectrum)).toBe(0);
    }),
  );

  test.each([8, 15, 67, 400, 2048].flatMap((n) => [NaN, Infinity].map((bad) => [bad, n])))(
    '%p in a row of %i spoils that row alone',
    scoped((bad, n) => {
      const clean = noise([6, n], 2, dtype);
      const spoiled = Tensor.from(clean.toTypedArray().fill(bad, n + 3, n + 4), { shape: [6, n] });
      const [expected, actual] = [clean, spoiled].map((x) => fft.rfft(x).toArray());
      expect(actual[1].filter((bin) => bin.every(Number.isFinite))).toEqual([]);
      expect(actual.toSpliced(1, 1)).toEqual(expected.toSpliced(1, 1));
    }),
  );

  test(
    'abs neither overflows nor vanishes, and an infinite part wins over NaN',
    scoped(() => {
      const huge = 2 ** (dtype === 'float32' ? 100 : 1000);
      const parts = [3 * huge, 4 * huge, 3 / huge, 4 / huge, NaN, -Infinity, NaN, 1, Infinity, NaN];
      const moduli = fft.abs(Tensor.from(Float64Array.from(parts), { shape: [5, 2], dtype }));
      expect(moduli.toArray()).toEqual([5 * huge, 5 / huge, Infinity, NaN, Infinity]);
    }),
  );
});

test.each(DTYPES.flatMap((dtype) => [0, 1, 2].map((dim) => [dim, dtype])))(
  'axis %i of a %s tensor is transformed as the last one is',
  scoped((dim, dtype) => {
    const z = noise([3, 19, 2, 11, 2], 4, dtype);
    const expected = fft.fft(z.transpose(dim, 3).contiguous()).transpose(dim, 3);
    expect(largestDifference(fft.fft(z, { dim }), expected)).toBe(0);
  }),
);

test.each(['abs', 'angle'])(
  'the gradient of %s at 0 is 0',
  scoped((op) => {
    const z = Tensor.zeros([2], { requiresGrad: true });
    expectClose(grad(fft[op](z), [z])[0], [0, 0], { atol: 0 });
  }),
);

test(
  'istft undoes stft for any batch axes',
  scoped(() => {
    const x = noise([2, 1, 3, 1000], 3, 'float32');
    const options = { hopLength: 160, window: fft.hannWindow(400) };
    expectClose(fft.istft(fft.stft(x, 400, options), 400, { ...options, length: 1000 }), x, { atol: 1e-5 });
  }),
);

test(
  'rates without a common factor need no table of their product',
  scoped(() => {
    const tone = (rate) => Tensor.init([rate / 10], ([index]) => Math.sin((2 * Math.PI * 200 * index) / rate));
    const middle = (x) => x.narrow(0, 20, 1500);
    expectClose(middle(fft.resample(tone(44100), 4410001, 1600000)), middle(tone(16000)), { atol: 2e-3 });
  }),
);

test.each([
  ['rfft', [0, 8], [], [0, 5, 2]],
  ['irfft', [2, 0, 5, 2], [], [2, 0, 8]],
  ['fft2', [0, 3, 4, 2], [], [0, 3, 4, 2]],
  ['stft', [0, 16], [8], [0, 5, 9, 2]],
  ['istft', [0, 5, 9, 2], [8], [0, 16]],
  ['resample', [0, 9], [3, 2], [0, 6]],
  ['resample', [2, 0], [3, 2], [2, 0]],
  ['abs', [0, 2], [], [0]],
  ['fftshift', [0, 3], [], [0, 3]],
])(
  '%s of the empty %j is empty, and has a gradient',
  scoped((op, shape, args, expected) => {
    const x = Tensor.zeros(shape, { requiresGrad: true });
    const y = fft[op](x, ...args);
    expect([y.shape, grad(y.sum(), [x])[0].shape]).toEqual([expected, shape]);
  }),
);

test(
  'n pads an empty signal, and no samples have no frequencies',
  scoped(() => {
    expectClose(fft.rfft(Tensor.zeros([0]), 4), Tensor.zeros([3, 2]));
    expect(fft.fftfreq(0).shape).toEqual([0]);
  }),
);

test(
  'nothing is recorded inside noGrad',
  scoped(() => {
    const x = Tensor.ones([8], { requiresGrad: true });
    expect(noGrad(() => fft.abs(fft.rfft(x))).requiresGrad).toBe(false);
  }),
);

test('cached tables take nothing from the heap', () => {
  const { bytes } = memory();
  scope(() => void fft.rfft(Tensor.ones([30011])));
  expect(memory().bytes).toBe(bytes);
});

const ones = (...shape) => Tensor.ones(shape);

test.each([
  ['fft', () => [ones(8)], 'ShapeError', 'last axis of 2, not [8]; for real values use rfft, or complex(x)'],
  ['fft', () => [ones(2)], 'ShapeError', 'dim -1 is out of range for 0 axes'],
  ['fft', () => [ones(4, 2), { dim: 1 }], 'ShapeError', 'dim 1 is out of range for 1 axes'],
  ['rfft', () => [[1, 2]], 'ArgumentError', 'input must be a Tensor'],
  ['rfft', () => [ones()], 'ShapeError', 'is a scalar'],
  ['rfft', () => [ones(4).to('int32')], 'DTypeError', 'float32 or float64, not int32'],
  ['rfft', () => [ones(3, 0)], 'ShapeError', 'axis 1 has size 0'],
  ['rfft', () => [ones(4), 0], 'ArgumentError', 'n must be at least 1, not 0'],
  ['rfft', () => [ones(4), 2 ** 30], 'ArgumentError', 'may have 134217728 points'],
  ['rfft', () => [ones(4), { norm: 'unit' }], 'ArgumentError', "one of 'backward', 'forward', 'ortho'"],
  ['rfft', () => [ones(4), { axis: 0 }], 'ArgumentError', "unknown option 'axis'"],
  ['irfft', () => [ones(1, 2)], 'ShapeError', 'leaves no point'],
  ['fft2', () => [ones(3, 3, 2), { dims: [0, -2] }], 'ArgumentError', 'axis 0 twice'],
  ['fft2', () => [ones(3, 3, 2), [4]], 'ArgumentError', 'for each of 2 axes'],
  ['rfft2', () => [ones(3, 3), { dims: [] }], 'ShapeError', 'must name an axis'],
  ['mul', () => [ones(3, 2), ones(4, 2)], 'ShapeError', 'do not broadcast'],
  ['mul', () => [ones(3, 2), ones(3, 2).to('float64')], 'DTypeError', 'b must be float32'],
  ['stft', () => [ones(4), 8], 'ShapeError', 'needs 5 samples, not 4'],
  ['stft', () => [ones(7), 8, { center: false }], 'ShapeError', 'needs 8 samples, not 7'],
  ['stft', () => [ones(20), 8, { window: ones(6) }], 'ShapeError', 'window must be [8]'],
  ['stft', () => [ones(20), 8, { winLength: 9 }], 'ArgumentError', 'must not exceed nFft'],
  ['stft', () => [ones(20), 2], 'ArgumentError', 'hopLength is needed'],
  ['istft', () => [ones(4, 3, 2), 8], 'ShapeError', '[..., 5, frames, 2]'],
  ['istft', () => [ones(5, 3, 2), 8, { window: fft.hannWindow(8), center: false }], 'ArgumentError', 'windows are 0'],
  ['convolve', () => [ones(3), ones(0)], 'ShapeError', 'need a sample'],
  ['resample', () => [ones(3), 44100.5, 16000], 'ArgumentError', 'fromRate must be an integer'],
  ['melFilters', () => [4, 16, 8000, { fMin: 4000 }], 'ArgumentError', 'must be below fMax'],
  ['hannWindow', () => [4, { dtype: 'int32' }], 'DTypeError', 'float32 or float64'],
])(
  '%s refuses bad input (%#)',
  scoped((op, argumentsOf, name, text) => {
    const args = argumentsOf();
    const { tensors } = memory();
    expect(() => fft[op](...args)).toThrow(expect.objectContaining({ name, message: expect.stringContaining(text) }));
    expect(() => fft[op](...args)).toThrow(new RegExp(`^${op}: `));
    expect(memory().tensors).toBe(tensors);
  }),
);
