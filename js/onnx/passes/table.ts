// The passes, in the order in which they run. Unused nodes are dropped after each.
import type { Pass } from './draft.js';
import { foldConstants } from './fold-constants.js';

export const PASSES: Record<string, Pass> = {
  foldConstants,
};
