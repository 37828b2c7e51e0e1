import { realpath } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';

/** As in links.web.ts. In Python's cache of the hub, a model and its data are both links into one other folder. */
export async function linksOutside(model: string, file: string): Promise<boolean> {
  // What is not there is reported when it is opened.
  const paths = await Promise.all([file, dirname(model), model].map((path) => realpath(path))).catch(() => undefined);
  return paths !== undefined && ![paths[1], dirname(paths[2])].some((folder) => paths[0].startsWith(join(folder, sep)));
}
