// What is read from a measured case. A figure that was not measured is NaN, which carries through arithmetic.
import { isPeer } from '../harness/libraries.mjs';

export const inGroups = (results, ...groups) => results.filter(({ group }) => groups.includes(group));

const fastest = (entries) => entries.toSorted((a, b) => a.ms - b.ms)[0];

/** A library's best entry. A peer may use up to `threads` threads; the others use exactly that many. */
export function bestEntry(result, library, threads, { variant, form = '' } = {}) {
  const fitsThreads = (entry) => entry.threads === threads || (isPeer(library) && entry.threads < threads);
  const isAsked = (entry) =>
    entry.library === library && entry.variant === variant && (entry.form ?? '').startsWith(form);
  return fastest(result?.entries.filter((entry) => isAsked(entry) && fitsThreads(entry)) ?? []);
}

export const time = (...query) => bestEntry(...query)?.ms ?? NaN;

export const fastestPeer = (result, threads) =>
  fastest(result?.entries.filter((entry) => isPeer(entry.library) && entry.threads <= threads) ?? []);

/** How many times faster than the fastest peer fourlane is. */
export const lead = (result, threads) => (fastestPeer(result, threads)?.ms ?? NaN) / time(result, 'fourlane', threads);

export const threadSpeedUp = (result, library = 'fourlane') => time(result, library, 1) / time(result, library, 2);

/** fourlane's throughput on a variant, relative to that on the case's own workload. */
export function relativeThroughput(result, variant, threads) {
  const speedUp = time(result, 'fourlane', threads) / time(result, 'fourlane', threads, { variant });
  return (speedUp * result.variants[variant].work) / result.workload.work;
}

/** The sparsity from which a sweep's product stays faster than the dense one, interpolated between its steps. */
export function breakEven(result) {
  const cost = (variant) => 1 / relativeThroughput(result, variant, 1);
  const steps = Object.keys(result.variants).map((variant) => ({ sparsity: Number(variant), cost: cost(variant) }));
  const last = steps.findLastIndex((step) => !(step.cost < 1));
  if (last === -1) return 0;
  const [slower, faster] = [steps[last], steps[last + 1]];
  if (!faster) return NaN;
  return slower.sparsity + ((faster.sparsity - slower.sparsity) * (slower.cost - 1)) / (slower.cost - faster.cost);
}

export function heapRatio(result, threads) {
  const bytes = result?.entries.find((entry) => entry.threads === threads)?.bytes;
  return bytes ? (bytes.heap - bytes.cache) / bytes.weights : NaN;
}

/** Of a first result: the heap less the live activations, over the file's size. */
export function firstHeapRatio(result) {
  const bytes = result.entries.find(({ library }) => library === 'fourlane')?.bytes;
  return bytes ? (bytes.heap - bytes.activations) / bytes.weights : NaN;
}

const unlessMissing = (format) => (value) => (Number.isFinite(value) ? format(value) : '');
const significant = (value) => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));

export const asRatio = unlessMissing((ratio) => `${ratio.toFixed(ratio < 10 ? 2 : 1)}×`);
export const asPercent = unlessMissing((share) => `${(100 * share).toFixed(0)}%`);
export const asNumber = unlessMissing(significant);
export const asTime = unlessMissing((ms) => {
  if (ms < 1e-3) return `${significant(ms * 1e6)} ns`;
  return ms < 1 ? `${significant(ms * 1e3)} µs` : `${significant(ms)} ms`;
});
