// A tensor's statistics, in float64 or, for 64-bit integers, exactly.

type Value = number | bigint;

/** Of the finite values. With none of them, only the counts mean anything. */
export interface Statistics {
  count: number;
  /** How many values are NaN or infinite. */
  nonFinite: number;
  least: Value;
  greatest: Value;
  mean: number | { sum: bigint; count: bigint };
  /** Of the whole population, as NumPy's `std`. */
  deviation: number;
  bins: number[];
}

const BINS = 63;

/** A sum that keeps what each addition rounds away (Neumaier's). */
class Sum {
  #sum = 0;
  #lost = 0;

  add(term: number): void {
    const sum = this.#sum + term;
    this.#lost += Math.abs(this.#sum) >= Math.abs(term) ? this.#sum - sum + term : term - sum + this.#sum;
    this.#sum = sum;
  }

  get value(): number {
    return this.#sum + this.#lost;
  }
}

/** `zeros` is how many more zeros there are than `values` holds. */
export function statisticsOf(values: ArrayLike<Value>, zeros = 0): Statistics {
  const isWide = values instanceof BigInt64Array;
  function forEachFinite(visit: (value: Value, times: number) => void): void {
    for (let at = 0; at < values.length; at++) if (isWide || Number.isFinite(values[at])) visit(values[at], 1);
    if (zeros > 0) visit(isWide ? 0n : 0, zeros);
  }

  let [least, greatest]: Value[] = [Infinity, -Infinity];
  let [finite, wideSum] = [0, 0n];
  forEachFinite((value, times) => {
    if (value < least) least = value;
    if (value > greatest) greatest = value;
    if (typeof value === 'bigint') wideSum += value;
    finite += times;
  });
  const counts = { count: finite, nonFinite: values.length + zeros - finite };
  if (finite === 0) return { ...counts, least, greatest, mean: NaN, deviation: NaN, bins: [] };

  // Wide integers are taken from the least, so that none is rounded to its neighbour. Floats are divided by a power of
  // two, which is exact, so that no sum or square overflows.
  const largest = Math.max(Math.abs(Number(least)), Math.abs(Number(greatest)));
  const unit = isWide || largest === 0 ? 1 : 2 ** Math.min(1023, Math.floor(Math.log2(largest)));
  const scaled = (value: Value) => (typeof value === 'bigint' ? Number(value - (least as bigint)) : value / unit);
  const [from, to] = [scaled(least), scaled(greatest)];

  const [sum, offsets, squares] = [new Sum(), new Sum(), new Sum()];
  forEachFinite((value, times) => sum.add(scaled(value) * times));
  const middle = Math.min(to, Math.max(from, sum.value / finite));
  const bins = new Array<number>(BINS).fill(0);
  forEachFinite((value, times) => {
    const position = to > from ? (scaled(value) - from) / (to - from) : 0.5;
    bins[Math.min(BINS - 1, Math.floor(position * BINS))] += times;
    offsets.add((scaled(value) - middle) * times);
    squares.add((scaled(value) - middle) ** 2 * times);
  });
  // The middle is rounded, which counts where the values differ only in their last digits.
  const variance = Math.max(0, squares.value / finite - (offsets.value / finite) ** 2);
  const mean = isWide ? { sum: wideSum, count: BigInt(finite) } : middle * unit;
  return { ...counts, least, greatest, mean, deviation: Math.sqrt(variance) * unit, bins };
}
