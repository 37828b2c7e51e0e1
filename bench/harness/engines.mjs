import { BROWSERS } from '../../scripts/lib/engines.mjs';

/**
 * What a full run covers in each engine. Chromium's is the whole benchmark; the others race the peers on one thread.
 * `build` is the one that the engine would choose.
 */
export const ENGINES = {
  chromium: { title: 'Chromium', build: 'relaxed', threadCounts: [1, 2], isHome: true },
  ...Object.fromEntries(
    Object.entries(BROWSERS).map(([name, { title, builds }]) => [name, { title, build: builds[0], threadCounts: [1] }]),
  ),
};
