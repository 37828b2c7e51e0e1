// A stopwatch that is finer than the engine's clock, which in WebKit may tick once a millisecond.

/** Waits for the clock's next tick, and counts the readings that it took. */
function nextTick() {
  const before = performance.now();
  for (let readings = 1; ; readings++) {
    const time = performance.now();
    if (time !== before) return { time, readings };
  }
}

/** The time, on a tick. */
export const startTime = () => nextTick().time;

/** The time of the call: the next tick, less the share of a whole tick's readings that it took to get there. */
export function stopTime() {
  const [first, second] = [nextTick(), nextTick()];
  return first.time - (second.time - first.time) * Math.min(1, first.readings / second.readings);
}
