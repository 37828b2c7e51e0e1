// node scripts/build.mjs [--js] [--types] [--all | build… extension…]
// Compiles the named builds (by default simd128) and extensions (by default none), and writes dist/ with just those.
// --js leaves the C++ as it is; --types adds the typings.
import { compile } from './lib/compile.mjs';
import { ensureDependencies } from './lib/dependencies.mjs';
import { main, run } from './lib/process.mjs';
import { BUILDS, EXTENSIONS, inRoot } from './lib/project.mjs';

await main(async (args) => {
  const known = ['--js', '--types', '--all', ...BUILDS, ...Object.keys(EXTENSIONS)];
  const unknown = args.find((arg) => !known.includes(arg));
  if (unknown) throw new Error(`Unknown argument ${unknown}. Choose from: ${known.join(' ')}`);
  const isNamed = (name) => args.includes('--all') || args.includes(name);
  const builds = BUILDS.some(isNamed) ? BUILDS.filter(isNamed) : [BUILDS[0]];
  const extensions = Object.keys(EXTENSIONS).filter(isNamed);

  await ensureDependencies();
  if (!args.includes('--js')) for (const name of [...builds, ...extensions]) await compile(name);
  const { bundle } = await import('./lib/bundle.mjs');
  await bundle(builds, extensions);
  if (args.includes('--types')) await run(process.execPath, [inRoot('scripts/typings.mjs')]);
});
