// The passes, in the order in which they run. Unused nodes are dropped after each.
import { fuseActivations } from './activations.js';
import { fuseAttention } from './attention.js';
import { foldBatchNorms } from './batch-norm.js';
import { fuseChains } from './chains.js';
import { fuseConvolutions } from './convolutions.js';
import type { Pass } from './draft.js';
import { quantizeEmbeddings } from './embeddings.js';
import { foldConstants } from './fold-constants.js';
import { skipIdentities } from './identities.js';
import { fuseLinear } from './linear.js';
import { fuseNorms } from './norms.js';
import { layOutBlocks } from './quantized-blocks.js';
import { joinScaledSums } from './quantized-sums.js';
import { shareRepeats } from './repeats.js';

export const PASSES: Record<string, Pass> = {
  foldConstants,
  skipIdentities,
  fuseNorms,
  fuseActivations,
  fuseAttention,
  quantizeEmbeddings,
  fuseLinear,
  foldBatchNorms,
  fuseConvolutions,
  layOutBlocks,
  joinScaledSums,
  shareRepeats,
  fuseChains,
};
