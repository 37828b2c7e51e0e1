// Figures as text. One that is rounded says so: with ≈, or beside a unit, with its trailing zeros.

const BYTE_UNITS = ['kB', 'MB', 'GB', 'TB'];
const SIGNIFICANT = 4;

/** The shortest decimal that tells `value` from its neighbours in `dtype`. Whole numbers keep every digit. */
export function inFull(value: number | bigint, dtype = 'float64'): string {
  if (typeof value === 'bigint' || Number.isSafeInteger(value) || !Number.isFinite(value)) {
    return Object.is(value, -0) ? '-0' : String(value);
  }
  const digits = [1, 2, 3, 4, 5, 6, 7, 8, 9].map((count) => Number(value.toPrecision(count)));
  const shortest = (dtype !== 'float64' && digits.find((near) => Math.fround(near) === value)) || value;
  return Math.abs(value) > Number.MAX_SAFE_INTEGER ? shortest.toExponential() : String(shortest);
}

/** In full if that is about as short; otherwise after ≈, with four digits or more and never as a whole number. */
export function asNumber(value: number | bigint, dtype = 'float64'): string {
  const full = inFull(value, dtype);
  if (typeof value === 'bigint' || Number.isSafeInteger(value)) return full;
  const size = Math.abs(value);
  const fixed = () => (size >= 100 ? value.toFixed(1) : value.toPrecision(SIGNIFICANT));
  const rounded = size >= 1e-4 && size < 1e15 ? fixed() : value.toExponential(SIGNIFICANT - 1);
  return full.length <= rounded.length + 1 ? full : `≈${rounded}`;
}

/** The result of float64 arithmetic. A large one has no room for a fraction, so it may be whole by rounding alone. */
export function asComputed(value: number): string {
  const text = asNumber(value);
  return Math.abs(value) < 1e12 || text.startsWith('≈') ? text : `≈${text}`;
}

/** The two ends of a range, in full if rounding would make them the same. */
export function asRange(least: number | bigint, greatest: number | bigint, dtype?: string): string[] {
  const [from, to] = [least, greatest].map((end) => asNumber(end, dtype));
  const blur = Number(from.replace('≈', '')) === Number(to.replace('≈', '')) && least !== greatest;
  return blur ? [inFull(least, dtype), inFull(greatest, dtype)] : [from, to];
}

/** Something measured, to as many digits as a measurement deserves. */
export const asMeasure = (value: number) => (value >= 9.95 ? value.toFixed(0) : value.toPrecision(2));

/** Only none is 0%, and only all is 100%. */
export function asPercent(share: number, digits = 0): string {
  const [text, step] = [(100 * share).toFixed(digits), 10 ** -digits];
  if (Number(text) === 0 && share > 0) return `<${step.toFixed(digits)}%`;
  return Number(text) === 100 && share < 1 ? `>${(100 - step).toFixed(digits)}%` : `${text}%`;
}

export const asShape = (shape: readonly (number | string)[]) => `[${shape.join(', ')}]`;
export const asCount = (count: number, noun: string) =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

export function asTime(ms: number): string {
  if (ms < 0.1) return `${asMeasure(1000 * ms)} µs`;
  return ms < 999.5 ? `${asMeasure(ms)} ms` : `${asMeasure(ms / 1000)} s`;
}

export function asBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  const unit = BYTE_UNITS.findIndex((_, at) => bytes < 999.5 * 1000 ** (at + 1) || at === BYTE_UNITS.length - 1);
  const amount = bytes / 1000 ** (unit + 1);
  const rounded = amount.toPrecision(3);
  return `${Number(rounded) === amount ? amount : rounded} ${BYTE_UNITS[unit]}`;
}
