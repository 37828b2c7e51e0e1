// Resizes as Pillow does, on whose output the models were trained: across and then down, in fixed point, rounding to
// bytes after each. `F.interpolate` would need the whole image as floats, and make the parts that are cut off too.
import type { ImageLike } from '../../index.js';

export const CHANNELS = 3;
const FRACTION_BITS = 22;
const HALF = 1 << (FRACTION_BITS - 1);

/** Each is given the distance from the centre, up to its `reach`. */
const FILTERS = {
  bilinear: { reach: 1, weight: (x: number) => 1 - x },
  bicubic: {
    reach: 2,
    weight: (x: number) => (x < 1 ? (1.5 * x - 2.5) * x * x + 1 : (((x - 5) * x + 8) * x - 4) / -2),
  },
};
export type Filter = keyof typeof FILTERS;

/** An axis is scaled to `resized` pixels, of which `length` are kept, from `start` on. */
export interface Cut {
  resized: number;
  start: number;
  length: number;
}

/** How much each source pixel, from `first` on, adds to one pixel of the result. */
interface Taps {
  first: number;
  weights: Int32Array;
}

function tapsOf(side: number, { resized, start, length }: Cut, filter: Filter): Taps[] {
  const { reach, weight } = FILTERS[filter];
  const step = side / resized;
  const widening = Math.max(step, 1);
  return Array.from({ length }, (_, at) => {
    const centre = (start + at + 0.5) * step;
    const first = Math.max(0, Math.trunc(centre - reach * widening + 0.5));
    const end = Math.min(side, Math.trunc(centre + reach * widening + 0.5));
    const shares = Float64Array.from({ length: end - first }, (_, tap) =>
      weight(Math.min(reach, Math.abs(first + tap - centre + 0.5) / widening)),
    );
    const total = shares.reduce((sum, share) => sum + share);
    return {
      first,
      weights: Int32Array.from(shares, (share) => (share / total) * 2 ** FRACTION_BITS + Math.sign(share) / 2),
    };
  });
}

function resizeRow({ data, width, height }: ImageLike, y: number, columns: Taps[], row: Uint8ClampedArray): void {
  const pixelBytes = data.length / (width * height);
  // A grey pixel's one byte stands for all three colours.
  const next = Number(pixelBytes > 1);
  for (let column = 0; column < columns.length; column++) {
    const { first, weights } = columns[column];
    let red = HALF;
    let green = HALF;
    let blue = HALF;
    for (let tap = 0, at = (y * width + first) * pixelBytes; tap < weights.length; tap++, at += pixelBytes) {
      red += data[at] * weights[tap];
      green += data[at + next] * weights[tap];
      blue += data[at + 2 * next] * weights[tap];
    }
    row[column * CHANNELS] = red >> FRACTION_BITS;
    row[column * CHANNELS + 1] = green >> FRACTION_BITS;
    row[column * CHANNELS + 2] = blue >> FRACTION_BITS;
  }
}

/** The levels of [rows, columns, 3]. Only the pixels under the cut are read, and one row of them is held at a time. */
export function resizeAndCrop(image: ImageLike, rows: Cut, columns: Cut, filter: Filter): Uint8Array {
  const [down, across] = [tapsOf(image.height, rows, filter), tapsOf(image.width, columns, filter)];
  const row = new Uint8ClampedArray(columns.length * CHANNELS);
  const sums = new Int32Array(rows.length * row.length).fill(HALF);
  const last = down.at(-1)!;
  for (let y = down[0].first; y < last.first + last.weights.length; y++) {
    resizeRow(image, y, across, row);
    for (let target = 0; target < down.length; target++) {
      const { first, weights } = down[target];
      if (y < first || y >= first + weights.length) continue;
      const weight = weights[y - first];
      for (let at = 0; at < row.length; at++) sums[target * row.length + at] += row[at] * weight;
    }
  }
  return new Uint8Array(new Uint8ClampedArray(sums.map((sum) => sum >> FRACTION_BITS)).buffer);
}
