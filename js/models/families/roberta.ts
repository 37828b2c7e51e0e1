// RoBERTa and XLM-RoBERTa: BERT's blocks, with positions that pass over padding, and heads of its own.
import { count } from '../../support/kinds.js';
import type { Config } from '../config.js';
import type { EncoderSpec, HeadSpecs } from '../networks/encoder.js';
import { bert } from './bert.js';
import type { EncoderFamily } from './family.js';

export const robertaHeads = (dropout: number): HeadSpecs => ({
  sequence: {
    dense: 'classifier.dense',
    activation: 'tanh',
    output: 'classifier.out_proj',
    dropouts: [dropout, dropout],
  },
  tokenDropout: dropout,
  words: {
    dense: 'lm_head.dense',
    activation: 'gelu',
    norm: 'lm_head.layer_norm',
    decoder: 'lm_head.decoder',
    bias: 'lm_head.bias',
  },
});

function fromConfig(config: Config): EncoderSpec {
  const spec = bert.fromConfig(config);
  const padId = config.get('pad_token_id', count, 1);
  if (padId + 1 >= spec.positions) throw config.unsupported('pad_token_id', 'it leaves no positions for tokens');
  return {
    ...spec,
    prefix: 'roberta',
    padId,
    taskHeads: robertaHeads(spec.taskHeads.tokenDropout),
  };
}

export const roberta: EncoderFamily = { fromConfig };
