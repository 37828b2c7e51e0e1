// Finds the evenly spaced levels that fit a group of weights best, by weighted least squares.
import { ArgumentError } from '../../index.js';

/** A weight is `scale * (code - zero) + offset`, with a code from 0 to `top`. */
export interface GridKind {
  /** The weights that share a scale: a power of 2. */
  size: number;
  top: number;
  /** If it is 0, the grid has an offset. Else it has none. */
  zero: number;
}

/** How many grids are tried on a group, and on one of which a single weight matters more than a third of all. */
const [TRIES, TRIES_IF_DOMINATED] = [4, 16];

/** Adding this and taking it away rounds a double to a whole number, faster than `Math.round`. */
const ROUNDER = 6755399441055744;

/** Multiples of these, less their whole parts, cover a line or a square evenly however many are taken. */
const [GOLDEN, PLASTIC_X, PLASTIC_Y] = [0.618034, 0.754878, 0.56984];
const spread = (index: number, step: number) => 0.5 + index * step - ((0.5 + index * step) | 0);

/** Works on one group at a time. It uses exactly rounded arithmetic alone, so every engine gives the same codes. */
export class GridFitter {
  /** The best grid of the last `fit`. */
  scale = 0;
  offset = 0;
  /** Whether one weight of the group outweighs the rest, so that a longer search pays. */
  dominated = false;
  /** The sum of the group's importances. */
  total = 0;

  private gain = 0;
  private heaviest = 0;
  private moment = 0;
  private readonly values: Float64Array;
  private readonly importance: Float64Array;

  constructor(readonly kind: GridKind) {
    this.values = new Float64Array(kind.size);
    this.importance = new Float64Array(kind.size);
  }

  /** Takes the group that starts at `at` in rows that have an `importance` for each column. */
  select(rows: Float32Array, at: number, importance: Float64Array): void {
    const column = at % importance.length;
    let total = 0;
    let moment = 0;
    let most = 0;
    for (let i = 0; i < this.values.length; i++) {
      const weight = (this.importance[i] = importance[column + i]);
      moment += weight * (this.values[i] = rows[at + i]);
      total += weight;
      if (weight <= most) continue;
      most = weight;
      this.heaviest = i;
    }
    if (!Number.isFinite(moment)) throw new ArgumentError('NaN or an infinity cannot be quantized');
    this.total = total;
    this.moment = moment;
    this.dominated = 3 * most > total;
  }

  /** Tries grids that end near the group's extremes. With `spanZero`, the offset is not above 0. */
  fit(spanZero = false): void {
    const { values } = this;
    const { top, zero } = this.kind;
    let least = spanZero ? 0 : values[0];
    let most = values[0];
    for (let i = 0; i < values.length; i++) {
      if (values[i] < least) least = values[i];
      if (values[i] > most) most = values[i];
    }
    // There is one level more below zero than above, and the sign of the scale gives it to the largest weight.
    const extreme = most > -least ? most : least;
    this.scale = zero ? -extreme / zero : (most - least) / top;
    this.offset = zero ? 0 : least;
    this.gain = -1;
    for (let index = this.dominated ? TRIES_IF_DOMINATED : TRIES; index-- > 0;) {
      if (zero) {
        this.refit(-extreme / (zero + 0.7 - (1 + zero / 32) * spread(index, GOLDEN)), 0, false);
      } else {
        // By how many steps each extreme lies beyond the grid.
        const below = 0.8 * spread(index, PLASTIC_X) - 0.2;
        const scale = (most - least) / (top + below + 0.8 * spread(index, PLASTIC_Y) - 0.2);
        this.refit(scale, least + below * scale, spanZero);
      }
    }
    if (this.dominated) this.refit(this.scale, this.offset, spanZero);
  }

  /** The offset that suits another scale: the grid stretches about the weighted mean. */
  offsetFor(scale: number): number {
    const mean = this.moment / this.total;
    return this.scale ? mean - ((mean - this.offset) * scale) / this.scale : this.offset;
  }

  /** The weighted squared error on a grid. It writes the codes from `at` on, but gives up past an error of `limit`. */
  round(scale: number, offset: number, codes: Uint8Array, at: number, limit = Infinity): number {
    const { values, importance, heaviest } = this;
    const { top, zero } = this.kind;
    const inverse = scale ? 1 / scale : 0;
    const shift = zero + 0.5 - offset * inverse;
    let error = 0;
    for (let done = 0; done < values.length && error <= limit; done++) {
      // The weight that matters most comes first, since it alone rules out most grids.
      const i = done ^ heaviest;
      const nearest = (values[i] * inverse + shift) | 0;
      const code = (codes[at + i] = nearest < 0 ? 0 : nearest > top ? top : nearest);
      const miss = scale * (code - zero) + offset - values[i];
      error += importance[i] * miss * miss;
    }
    return error;
  }

  /** Rounds to a grid, fits a line to those codes, and keeps it if it explains more of the weights than any before. */
  private refit(scale: number, offset: number, spanZero: boolean): void {
    const { values, importance, total, moment } = this;
    const { top, zero } = this.kind;
    const inverse = scale ? 1 / scale : 0;
    const shift = -offset * inverse;
    const lowest = 0 - zero;
    const highest = top - zero;
    let sum = 0;
    let squares = 0;
    let products = 0;
    for (let i = 0; i < values.length; i++) {
      let level = values[i] * inverse + shift + ROUNDER - ROUNDER;
      if (level < lowest) level = lowest;
      if (level > highest) level = highest;
      const weighted = importance[i] * level;
      sum += weighted;
      squares += weighted * level;
      products += weighted * values[i];
    }
    let intercept = zero ? 0 : (squares * moment - sum * products) / (squares * total - sum * sum);
    if (spanZero && intercept > 0) intercept = 0;
    const slope = (products - intercept * sum) / squares;
    // Where all codes are equal this is NaN, which is never kept.
    const gain = slope * products + intercept * moment;
    if (gain > this.gain && gain < Infinity) {
      this.gain = gain;
      this.scale = slope;
      this.offset = intercept;
    }
  }
}
