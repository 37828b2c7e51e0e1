// A server's bundler moves the JavaScript and leaves the binaries in node_modules. The Node entries' tables of
// addresses, which scripts/lib/packaged.mjs writes, find them with this.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** What Turbopack writes in `__dirname` for the root of the project, which may be deployed anywhere. */
const TURBOPACK_ROOT = /^[\\/]ROOT[\\/]/;

/** A folder, and each one above it. */
function upwardsFrom(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...upwardsFrom(parent)];
}

/** The path of a binary that should be at `beside`. If it is nowhere, that is the path for the error to name. */
export function locate(beside: string, resolveInWebpack: () => string): string {
  if (existsSync(beside)) return beside;
  if (TURBOPACK_ROOT.test(beside)) {
    const roots = [process.argv[1] ?? '.', process.cwd()].flatMap(upwardsFrom);
    const paths = roots.map((root) => join(root, beside.replace(TURBOPACK_ROOT, '')));
    return paths.find((path) => existsSync(path)) ?? beside;
  }
  try {
    return resolveInWebpack();
  } catch {
    // This is no bundle of webpack's, or the package was not deployed with it.
    return beside;
  }
}
