// node scripts/check.mjs <group or step>…
// Runs checks from lib/steps.mjs with all that they need, each step once, and goes on after a failure.
import { compile } from './lib/compile.mjs';
import { ensureDependencies } from './lib/dependencies.mjs';
import { limit } from './lib/limit.mjs';
import { main, say } from './lib/process.mjs';
import { BUILDS, EXTENSIONS } from './lib/project.mjs';
import { GROUPS, STEPS } from './lib/steps.mjs';

/** Adds the step that writes dist/ with every build that the chosen steps need, and with the extensions. */
function withBundle(chosen) {
  const builds = BUILDS.filter((build) => chosen.some((name) => STEPS[name].builds?.includes(build)));
  // Tests pack dist/, so its typings must not change under them.
  const typings = chosen.some((name) => STEPS[name].needs?.includes('typings')) ? ['typings'] : [];
  const extensions = Object.keys(EXTENSIONS);
  const compiles = extensions.map((name) => [`compile:${name}`, { run: (options) => compile(name, options) }]);
  const bundle = {
    needs: [...[...builds, ...extensions].map((name) => `compile:${name}`), ...typings],
    run: async () => (await import('./lib/bundle.mjs')).bundle(builds, extensions),
  };
  return { ...STEPS, ...Object.fromEntries(compiles), bundle };
}

async function runSteps(chosen) {
  const steps = withBundle(chosen);
  // One step shows its progress; several run two at a time, and each prints when it ends.
  const quiet = chosen.length > 1;
  const inTurn = limit(quiet ? 2 : 1);
  const outcomes = new Map();
  const failed = [];

  async function perform(name) {
    say(`${name} …`);
    const started = Date.now();
    try {
      process.stdout.write((await steps[name].run({ quiet })) ?? '');
    } catch (error) {
      console.error(error.message);
      failed.push(name);
    }
    say(`${name} ${failed.includes(name) ? 'FAILED' : 'done'} in ${Math.round((Date.now() - started) / 1000)} s`);
    return !failed.includes(name);
  }

  async function performAfterNeeds(name) {
    const { needs = [], builds } = steps[name];
    const met = await Promise.all([...(builds ? ['bundle'] : []), ...needs].map(outcomeOf));
    return met.every(Boolean) && inTurn(() => perform(name));
  }

  function outcomeOf(name) {
    if (!outcomes.has(name)) outcomes.set(name, performAfterNeeds(name));
    return outcomes.get(name);
  }

  await Promise.all(chosen.map(outcomeOf));
  if (failed.length > 0) throw new Error(`Failed: ${failed.join(', ')}. Steps that need these did not run.`);
}

await main(async (args) => {
  const known = [...Object.keys(GROUPS), ...Object.keys(STEPS)];
  if (args.length === 0 || args.some((arg) => !known.includes(arg))) {
    throw new Error(`Name some of: ${known.join(' ')}. To run single test files, use npx jest.`);
  }
  await ensureDependencies();
  await runSteps([...new Set(args.flatMap((arg) => GROUPS[arg] ?? arg))]);
});
