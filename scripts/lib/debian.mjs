import { run, say, which } from './process.mjs';

/** Installs packages where this is root on Debian. The caller looks for itself whether they have come. */
export async function installFromDebian(packages) {
  if (process.getuid?.() !== 0 || !which('apt-get')) return;
  say(`Installing Debian's ${packages.join(', ')}`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  try {
    await run('apt-get', ['update', '-qq'], { env, quiet: true });
    await run('apt-get', ['install', '-qq', '-y', '--no-install-recommends', ...packages], { env, quiet: true });
  } catch (error) {
    say(error.message);
  }
}

/** What `find` gives, once `packages` are installed if it gave nothing. */
export async function findOrInstall(find, packages) {
  if (!find()) await installFromDebian(packages);
  const found = find();
  if (!found) throw new Error(`Install ${packages.join(', ')}, as Debian names them, or run this as root there.`);
  return found;
}
