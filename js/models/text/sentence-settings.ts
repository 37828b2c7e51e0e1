// What the files of sentence-transformers say about turning a text into one vector.
import { FormatError } from '../../index.js';
import { choice, text } from '../../support/kinds.js';
import { show } from '../../support/values.js';
import { Config } from '../config.js';
import type { Repository } from '../hub/repository.js';

export interface SentenceSettings {
  pooling: 'mean' | 'cls';
  normalize: boolean;
  maxTokens: number;
  lowerCase: boolean;
  /** Put before every text. */
  prompt: string;
}

function poolingOf(config: Config): 'mean' | 'cls' {
  config.expect({ include_prompt: true });
  if (config.has('pooling_mode')) return config.get('pooling_mode', choice('mean', 'cls'));
  const modes = Object.keys(config.values).filter((key) => key.startsWith('pooling_mode_') && config.values[key]);
  if (String(modes) === 'pooling_mode_mean_tokens') return 'mean';
  if (String(modes) === 'pooling_mode_cls_token') return 'cls';
  throw new FormatError(
    `${config.label}: pooling by ${show(modes)} is not supported, only by the mean or the CLS token`,
  );
}

/** A plain BERT has none of these files. Then the mean is taken and not normalized, as sentence-transformers does. */
export async function loadSentenceSettings(repository: Repository): Promise<SentenceSettings> {
  const label = `${repository.op}: modules.json`;
  const modules = (await repository.json('modules.json')) ?? [];
  if (!Array.isArray(modules)) throw new FormatError(`${label} must hold an array, not ${show(modules)}`);
  let pooling: SentenceSettings['pooling'] = 'mean';
  let normalize = false;
  for (const module of modules.map((values) => new Config(label, values))) {
    const type = module.get('type', text).split('.').at(-1);
    const file = `${module.get('path', text, '')}/config.json`;
    if (type === 'Transformer') module.expect({ path: '' });
    else if (type === 'Pooling') pooling = poolingOf(await repository.config(file, { required: true }));
    else if (type === 'Normalize') normalize = true;
    else throw module.unsupported('type', 'only Transformer, Pooling and Normalize modules are');
  }

  const encoder = await repository.config('sentence_bert_config.json');
  const general = await repository.config('config_sentence_transformers.json');
  general.expect({ truncate_dim: null });
  const promptName = general.get('default_prompt_name', text, '');
  return {
    pooling,
    normalize,
    maxTokens: encoder.count('max_seq_length', Infinity),
    lowerCase: encoder.flag('do_lower_case', false),
    prompt: promptName && general.section('prompts').get(promptName, text),
  };
}
