// PFFFT's SIMD build. Its plan and buffers are made beforehand, and inputs and results stay in its heap. It takes real
// lengths that are multiples of 32 and complex ones that are multiples of 16, with no prime factor above 5.
import load from '../node_modules/@echogarden/pffft-wasm/dist/simd/pffft.js';

const [REAL, COMPLEX] = [0, 1];
const FORWARD = 0;
const BYTES = Float32Array.BYTES_PER_ELEMENT;

let pffft;

export async function start() {
  pffft = await load();
  if (pffft._pffft_simd_size() !== 4) throw new Error('this build has no SIMD');
}

/** Ordered transforms of the rows of `data`. `output()` is a view of their results. */
function plan(kind, length, data, defer) {
  const rowSize = kind === REAL ? length : 2 * length;
  const setup = pffft._pffft_new_setup(length, kind);
  const buffers = [data.length, data.length, rowSize].map((size) => pffft._pffft_aligned_malloc(size * BYTES));
  const [source, target, scratch] = buffers;
  defer(() => {
    for (const buffer of buffers) pffft._pffft_aligned_free(buffer);
    pffft._pffft_destroy_setup(setup);
  });
  pffft.HEAPF32.set(data, source / BYTES);
  return {
    transform() {
      for (let offset = 0; offset < data.length * BYTES; offset += rowSize * BYTES) {
        pffft._pffft_transform_ordered(setup, source + offset, target + offset, scratch, FORWARD);
      }
    },
    output: () => pffft.HEAPF32.subarray(target / BYTES, target / BYTES + data.length),
  };
}

/** `spectrumOf(row)` gives a frame's bins from its row of the output, untimed. */
function framesForm(name, { transform, output }, rowSize, spectrumOf) {
  const read = () => {
    transform();
    const rows = output();
    const rowAt = (_, row) => spectrumOf(Array.from(rows.subarray(row * rowSize, (row + 1) * rowSize)));
    return Array.from({ length: rows.length / rowSize }, rowAt).flat();
  };
  return { name, run: transform, read };
}

/** The first and last bins are real, and share the first pair. */
const realForm = (data, length, defer) =>
  framesForm('real', plan(REAL, length, data, defer), length, (row) => [row[0], 0].concat(row.slice(2), [row[1], 0]));

function complexForm(data, length, defer) {
  const widened = new Float32Array(2 * data.length).map((_, at) => (at % 2 ? 0 : data[at / 2]));
  return framesForm('complex', plan(COMPLEX, length, widened, defer), 2 * length, (row) => row.slice(0, length + 2));
}

/** Two frames are one transform's real and imaginary parts, and symmetry tells their spectra apart. */
function pairedForm(data, length, defer) {
  const rowSize = 2 * length;
  const paired = data.map((_, at) => data[at - (at % rowSize) + (at % 2) * length + ((at % rowSize) >> 1)]);
  const { transform, output } = plan(COMPLEX, length, paired, defer);
  const spectrumSize = length + 2;
  const spectra = new Float32Array((data.length / length) * spectrumSize);
  function run() {
    transform();
    const both = output();
    for (let row = 0, first = 0; row < both.length; row += rowSize, first += 2 * spectrumSize) {
      for (let bin = 0; bin < spectrumSize; bin += 2) {
        const mirror = row + (bin === 0 ? 0 : rowSize - bin);
        const real = both[row + bin];
        const imaginary = both[row + bin + 1];
        spectra[first + bin] = 0.5 * (real + both[mirror]);
        spectra[first + bin + 1] = 0.5 * (imaginary - both[mirror + 1]);
        spectra[first + spectrumSize + bin] = 0.5 * (imaginary + both[mirror + 1]);
        spectra[first + spectrumSize + bin + 1] = 0.5 * (both[mirror] - real);
      }
    }
    return spectra;
  }
  return { name: 'complex, two frames at once', run, read: run };
}

export const ops = {
  rfft({ x: { data, shape } }, _, defer) {
    const length = shape.at(-1);
    if (length % 16 !== 0) return [];
    const forms = length % 32 === 0 ? [realForm] : [complexForm, pairedForm];
    return forms.map((form) => form(data, length, defer));
  },
};
