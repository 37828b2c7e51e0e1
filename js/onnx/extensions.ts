// The entries with a binary of their own, which only a graph that uses them downloads.
import type * as fft from '../fft/index.js';
import { isReady, ready } from '../index.js';
import type * as linalg from '../linalg/index.js';

const IMPORTS = {
  fft: () => import('../fft/index.js'),
  linalg: () => import('../linalg/index.js'),
};

export type ExtensionName = keyof typeof IMPORTS;

/** An operator finds here the entry that its row `needs`. */
export const loaded = {} as { fft: typeof fft; linalg: typeof linalg };

export async function loadExtensions(names: ReadonlySet<ExtensionName>): Promise<void> {
  if (names.size === 0) return;
  await Promise.all([...names].map(async (name) => Object.assign(loaded, { [name]: await IMPORTS[name]() })));
  // The first call is the application's, with its options.
  if (isReady()) await ready();
}
