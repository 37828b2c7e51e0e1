// What keeps a run short where one call takes seconds.

/** In a case that `hasSlowCalls`: a check this long is warm-up enough, and an entry's samples end at this total. */
const SLOW = { warmMs: 500, samplingMs: 1500 };
/** A peer's odd call takes three times as long, and the median must be able to pass over it. */
const LEAST_SAMPLES = 3;
/** In a case that `cutsOff`, a peer's first call is ended once it is both this long and this far behind another's. */
const CUT_OFF = { leastMs: 2000, behind: 2 };

export class TimeLimitError extends Error {
  constructor(limitMs) {
    super(`gave no answer within ${(limitMs / 1000).toFixed(1)} s`);
    this.limitMs = limitMs;
  }
}

export const isWarmFromCheck = ({ checkMs }) => checkMs > SLOW.warmMs;

export const hasSampledEnough = ({ samples }) =>
  samples.length >= LEAST_SAMPLES && samples.reduce((total, ms) => total + ms, 0) > SLOW.samplingMs;

/** The limit for the next peer, given the entries of the peers before it. The first has none. */
export function cutOffAfter(rivals) {
  if (rivals.length === 0) return undefined;
  return Math.max(CUT_OFF.leastMs, CUT_OFF.behind * Math.min(...rivals.map(({ checkMs }) => checkMs)));
}
