// MPNet: RoBERTa's positions and heads, no segments, and a bias by distance that all layers share.
import type { Config } from '../config.js';
import type { EncoderSpec } from '../networks/encoder.js';
import { bert } from './bert.js';
import type { EncoderFamily } from './family.js';
import { robertaHeads } from './roberta.js';

/** transformers takes these two whatever the config says. */
const PAD_ID = 1;
const BUCKETS = 32;

function fromConfig(config: Config): EncoderSpec {
  const spec = bert.fromConfig(config);
  const rows = config.count('relative_attention_num_buckets', BUCKETS);
  if (rows < BUCKETS) throw config.unsupported('relative_attention_num_buckets', `it must be at least ${BUCKETS}`);
  return {
    ...spec,
    prefix: 'mpnet',
    padId: PAD_ID,
    hasSegments: false,
    relative: { buckets: BUCKETS, maxDistance: 128, rows },
    names: {
      ...spec.names,
      attention: {
        projections: ['attention.attn.q', 'attention.attn.k', 'attention.attn.v'],
        merge: 'attention.attn.o',
        normOfSum: 'attention.LayerNorm',
      },
    },
    taskHeads: robertaHeads(config.chance('hidden_dropout_prob', 0.1)),
  };
}

export const mpnet: EncoderFamily = { fromConfig };
