// Runs one library's side of the benchmark, in a page or in a Node process.
//
// A library module exports `start(settings)` and `ops`. An op takes `(inputs, workload, defer)` and returns one or
// more forms, which are the ways in which that library can do the job; `defer(fn)` schedules clean-up. A form has:
//   run()     does the work once and frees its result; may return a promise
//   read()    gives the result in row-major order
//   name      tells it from the op's other forms
//   repeats   how many times one run does the work (default 1)
//   time()    instead of run, where the form keeps its own clock: gives milliseconds
import { startTime, stopTime } from './clock.mjs';
import { fingerprint, makeInputs } from './inputs.mjs';

let library;
let forms = [];
let cleanUps = [];

export async function start({ library: name, ...settings }) {
  library = await import(`../libraries/${name}.mjs`);
  return library.start(settings);
}

/** Sets a workload up, and describes its forms: none where the library lacks the op. */
export async function prepare({ workload, check }) {
  const op = library.ops[workload.op];
  if (!op) return [];
  const made = [await op(makeInputs(workload.inputs), workload, (cleanUp) => cleanUps.push(cleanUp))].flat();
  const descriptions = [];
  for (const form of made) {
    const begin = performance.now();
    const result = check && form.read ? fingerprint(await form.read()) : undefined;
    const checkMs = performance.now() - begin;
    descriptions.push({ id: forms.push(form) - 1, form: form.name, ownClock: 'time' in form, result, checkMs });
  }
  return descriptions;
}

/** Milliseconds for one piece of work, averaged over at least `duration` milliseconds of them. */
export async function sample({ id, duration }) {
  const { run, time, repeats = 1 } = forms[id];
  if (time) return time();
  const begin = startTime();
  let calls = 0;
  let elapsed = 0;
  do {
    // Batches grow while they are short, so that reading the clock does not count against a tiny op.
    const batch = elapsed < duration / 8 ? calls + 1 : Math.ceil(calls / 8) || 1;
    for (let call = 0; call < batch; call++) {
      const pending = run();
      if (pending instanceof Promise) await pending;
    }
    calls += batch;
    elapsed = performance.now() - begin;
  } while (elapsed < duration);
  return (stopTime() - begin) / calls / repeats;
}

export async function release() {
  const pending = cleanUps.reverse();
  [forms, cleanUps] = [[], []];
  for (const cleanUp of pending) await cleanUp();
}

export function heap({ workload }) {
  return library.heap[workload.op](makeInputs(workload.inputs), workload);
}

export function firstResult({ workload }) {
  return library.firstResult(makeInputs(workload.inputs), workload);
}
