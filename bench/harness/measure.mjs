// Measures one case. An entry is one form of one workload in one host: { library, threads, variant, form, ms }.
import { setTimeout as sleep } from 'node:timers/promises';
import { ENGINES } from './engines.mjs';
import { isFourlane, isPeer, LIBRARIES } from './libraries.mjs';
import { profile } from './profile.mjs';
import { ensureModel } from './set-up.mjs';
import { cutOffAfter, hasSampledEnough, isWarmFromCheck, TimeLimitError } from './slow-calls.mjs';

const SCHEDULES = {
  full: { warmUpMs: 80, rounds: 9, sampleMs: 20 },
  brief: { warmUpMs: 20, rounds: 5, sampleMs: 10 },
};
/** Thread pools spin for a moment after their last job; another page's turn waits that out. */
const SPIN_DOWN_MS = 8;
/** To save time, a peer's form drops out once it has had so many samples and is so many times behind the best peer. */
const DROP_OUT = [
  { samples: 1, behind: 20 },
  { samples: 3, behind: 2 },
];
const FLOAT32_TOLERANCE = 1e-4;

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const firstLine = (error) => error.message.replace(/^page\.evaluate: /, '').split('\n')[0];
export const describe = ({ library, threads, variant, form }) =>
  [LIBRARIES[library].title, `${threads} thread${threads > 1 ? 's' : ''}`, variant, form].filter(Boolean).join(', ');

/** A peer may be at its best on fewer threads than it is allowed, so it also runs on those. */
function hostsFor({ workload, libraries: allowed, mostThreads = Infinity }, { libraries, threadCounts }, hosts) {
  const counts = threadCounts.filter((threads) => threads <= mostThreads);
  if (counts.length === 0) return [];
  return libraries
    .filter(
      (library) => (allowed?.includes(library) ?? true) && (LIBRARIES[library].ops?.includes(workload.op) ?? true),
    )
    .flatMap((library) =>
      [...new Set(isPeer(library) ? [1, ...counts] : counts)]
        .filter((threads) => threads <= (LIBRARIES[library].mostThreads ?? Infinity))
        .map((threads) => hosts.get(library, threads)),
    );
}

async function prepareEntries({ workload, variants = {} }, host, check, { failed, cutOff }, limitMs) {
  const { library, threads } = host;
  const entries = [];
  const own = library === 'fourlane' ? Object.entries(variants) : [];
  for (const [variant, work] of [[undefined, workload], ...own]) {
    try {
      const forms = await host.call('prepare', { workload: work, check: check && !variant }, limitMs);
      entries.push(...forms.map((form) => ({ library, threads, variant, host, samples: [], ...form })));
    } catch (error) {
      if (limitMs && error instanceof TimeLimitError) cutOff[library] = limitMs;
      else failed({ library, threads, variant }, error);
    }
  }
  return entries;
}

/** One library at a time, so that each first call has the machine to itself and can be held against the others. */
async function prepareInTurn(benchCase, players, check, log) {
  const rank = ({ library }) => benchCase.libraries.indexOf(library);
  const entries = [];
  for (const host of players.toSorted((a, b) => rank(a) - rank(b))) {
    // This starts the page, which must not count against the limit.
    await release(host, log);
    const limitMs = cutOffAfter(entries.filter(({ library }) => isPeer(library)));
    entries.push(...(await prepareEntries(benchCase, host, check, log, limitMs)));
  }
  return entries;
}

function relativeDistance(result, reference) {
  if (result.length !== reference.length) return Infinity;
  const differences = result.buckets.map((value, at) => value - reference.buckets[at]);
  return Math.hypot(...differences) / Math.hypot(...reference.buckets);
}

function disagreements(entries, tolerance = FLOAT32_TOLERANCE) {
  const checked = entries.filter(({ result }) => result);
  const reference = checked.find(({ library }) => isPeer(library)) ?? checked[0];
  return checked.flatMap((entry) => {
    entry.error = relativeDistance(entry.result, reference.result);
    if (entry.error <= tolerance) return [];
    return `${describe(entry)}: differs from ${describe(reference)} by ${entry.error.toPrecision(2)}`;
  });
}

function isOutclassed(entry, entries) {
  if (!isPeer(entry.library)) return false;
  const best = ({ samples }) => Math.min(...samples);
  const rivals = entries.filter((other) => isPeer(other.library) && other.threads <= entry.threads);
  const lag = best(entry) / Math.min(...rivals.map(best));
  return DROP_OUT.some(({ samples, behind }) => entry.samples.length >= samples && lag > behind);
}

/** Every entry gets a turn in each round, so that a change in the machine's speed falls on all alike. */
async function takeTurns(entries, schedule, hosts, { failed }) {
  let active;
  async function handOver(next) {
    if (active?.threads > 1 && active !== next) {
      await (LIBRARIES[active.library].spinsLong ? hosts.untilQuiet() : sleep(SPIN_DOWN_MS));
    }
    active = next;
  }
  async function round(players, duration) {
    const times = new Map();
    for (const entry of players.filter(({ hasFailed }) => !hasFailed)) {
      await handOver(entry.host);
      try {
        times.set(entry, await entry.host.call('sample', { id: entry.id, duration }));
      } catch (error) {
        entry.hasFailed = true;
        failed(entry, error);
      }
    }
    return times;
  }
  // A form with its own clock is slow, and has warmed up in giving its result.
  const cold = entries.filter(({ ownClock, result }) => !(ownClock && result));
  await round(
    cold.filter((entry) => !(schedule.hasSlowCalls && isWarmFromCheck(entry))),
    schedule.warmUpMs,
  );
  await hosts.untilQuiet();
  for (let turn = 0; turn < schedule.rounds; turn++) {
    const isDone = (entry) => isOutclassed(entry, entries) || (schedule.hasSlowCalls && hasSampledEnough(entry));
    const players = entries.filter((entry) => !isDone(entry));
    for (const [entry, ms] of await round(players, schedule.sampleMs)) entry.samples.push(ms);
  }
}

async function release(host, { failed }) {
  try {
    if (!host.hasFailed) await host.call('release');
  } catch (error) {
    failed(host, error);
  }
  if (host.hasFailed) await host.close();
}

async function timeCase(benchCase, options, hosts, log) {
  const players = hostsFor(benchCase, options, hosts);
  const schedule = {
    ...SCHEDULES[options.quick || benchCase.brief ? 'brief' : 'full'],
    hasSlowCalls: benchCase.hasSlowCalls,
  };
  schedule.rounds = benchCase.rounds ?? schedule.rounds;
  const check = players.filter(({ library }) => library !== 'ceiling').length > 1;
  const entries = benchCase.cutsOff
    ? await prepareInTurn(benchCase, players, check, log)
    : (await Promise.all(players.map((host) => prepareEntries(benchCase, host, check, log)))).flat();
  log.problems.push(...disagreements(entries, benchCase.tolerance));
  if (entries.length > 0) await takeTurns(entries, schedule, hosts, log);
  const timed = entries.filter(({ hasFailed }) => !hasFailed);
  for (const entry of timed) {
    if (options.profile && entry.library === 'fourlane') entry.profile = await profile(entry);
  }
  await Promise.all(players.map((host) => release(host, log)));
  return timed.map(({ samples, ...entry }) => ({ ...entry, ms: median(samples) }));
}

async function weighCase({ workload }, { libraries, threadCounts }, hosts) {
  const entries = [];
  for (const threads of libraries.some(isFourlane) ? threadCounts : []) {
    const host = hosts.get(libraries.find(isFourlane), threads);
    try {
      await host.close();
      entries.push({ library: host.library, threads, bytes: await host.call('heap', { workload }) });
    } finally {
      await host.close();
    }
  }
  return entries;
}

/** Each library gets a new page, so that nothing has been compiled or allocated for an earlier case. */
async function startCase(benchCase, options, hosts) {
  const entries = [];
  for (const host of hostsFor(benchCase, options, hosts)) {
    const { library, threads } = host;
    try {
      await host.close();
      await host.call('release');
      await hosts.untilQuiet();
      entries.push({ library, threads, ...(await host.call('firstResult', { workload: benchCase.workload })) });
    } finally {
      await host.close();
    }
  }
  return entries;
}

/** The groups that are not timed in turns. */
const METHODS = { heap: weighCase, 'onnx-first': startCase };

/**
 * The case with its `entries`, its `problems`, and the peers that are `unable` to run it in an engine other than
 * Chromium. `cutOff` has the milliseconds after which a peer was given up.
 * It never rejects, so one broken case does not end a run.
 */
export async function measure(benchCase, options, hosts) {
  const [problems, unable, cutOff] = [[], [], {}];
  function failed(who, error) {
    const isExcused = isPeer(who.library) && !ENGINES[options.engine].isHome;
    (isExcused ? unable : problems).push(`${describe(who)}: ${firstLine(error)}`);
  }
  try {
    for (const model of benchCase.files ?? []) await ensureModel(model);
    const entries = await (METHODS[benchCase.group] ?? timeCase)(benchCase, options, hosts, {
      problems,
      failed,
      cutOff,
    });
    return { ...benchCase, entries, problems, unable, cutOff };
  } catch (error) {
    return { ...benchCase, entries: [], problems: [...problems, firstLine(error)], unable };
  }
}
