// Rounds fitted grids to the scales and offsets that a block can store, and its weights to codes on them.
import { ArgumentError } from '../../index.js';
import type { GridFitter } from './grid.js';

/** A block before it is packed. */
export interface Block {
  /** The bits of its float16 scale, and of its offset or of the unit of its groups' offsets. */
  halves: Uint16Array;
  /** Of each group, in the block's units. */
  scales: Int8Array;
  offsets: Int8Array;
  codes: Uint8Array;
}

/** Rounds to float16: stores its bits in `halves`, and returns its value. */
function storeHalf(value: number, halves: Uint16Array, index: number): number {
  const size = Math.abs(value);
  if (!(size <= 65504)) throw new ArgumentError('it has a weight too large for a float16 scale');
  // Subnormal numbers have the spacing of the least exponent.
  const exponent = 31 - Math.clz32((size * 16384) | 1);
  const spacing = (1 << exponent) / 16777216;
  const steps = Math.round(size / spacing);
  halves[index] = (value < 0 ? 0x8000 : 0) | ((exponent << 10) + steps);
  return Math.sign(value) * steps * spacing;
}

export function roundBlock(fitter: GridFitter, { halves, codes }: Block): void {
  fitter.round(storeHalf(fitter.scale, halves, 0), storeHalf(fitter.offset, halves, 1), codes, 0);
}

const nearestMultiple = (value: number, unit: number, lowest: number, highest: number) =>
  unit ? Math.max(lowest, Math.min(highest, Math.round(value / unit))) : 0;

/** The least unit whose `multiples` reach `largest`, or one up to an eighth larger that divides `exact`. */
function unitFor(largest: number, multiples: number, exact = 0): number {
  const times = Math.floor((exact / largest) * multiples);
  return times >= 8 ? exact / times : largest / multiples;
}

/** Makes each group's scale and offset whole multiples of the block's. */
export function roundSuperBlock(fitters: GridFitter[], multiples: number, block: Block): void {
  const { halves, scales, offsets, codes } = block;
  let largestScale = 0;
  let largestOffset = 0;
  let anchor: GridFitter | undefined;
  for (const fitter of fitters) {
    largestScale = Math.max(largestScale, Math.abs(fitter.scale));
    largestOffset = Math.max(largestOffset, -fitter.offset);
    // The group that matters most keeps its grid as it was fitted.
    if (fitter.dominated && fitter.total > (anchor?.total ?? 0)) anchor = fitter;
  }
  const scaleUnit = storeHalf(unitFor(largestScale, multiples, anchor && Math.abs(anchor.scale)), halves, 0);
  const offsetUnit = -storeHalf(unitFor(largestOffset, multiples, anchor && -anchor.offset), halves, 1);
  for (let group = 0; group < fitters.length; group++) {
    const fitter = fitters[group];
    const { size, zero } = fitter.kind;
    // Two scales as a rule. To hit a dominant weight, twelve, each also with the grid moved by a level.
    const reach = fitter.dominated ? 5.5 : 0.5;
    const sway = fitter.dominated && !zero ? 1 : 0;
    let least = Infinity;
    for (let step = -reach; step <= reach; step++) {
      const times = nearestMultiple(fitter.scale + step * scaleUnit, scaleUnit, zero ? -multiples : 0, multiples);
      const scale = times * scaleUnit;
      for (let levels = -sway; levels <= sway; levels++) {
        const offset = nearestMultiple(fitter.offsetFor(scale) + levels * scale, offsetUnit, 0, multiples);
        const error = fitter.round(scale, offset * offsetUnit, codes, group * size, least);
        if (error >= least) continue;
        least = error;
        scales[group] = times;
        offsets[group] = offset;
      }
    }
    fitter.round(scales[group] * scaleUnit, offsets[group] * offsetUnit, codes, group * size);
  }
}
