// What a model's files say about generating.
import { isCount } from '../../support/values.js';
import { Config } from '../config.js';
import type { Repository } from '../hub/repository.js';
import type { AutoTokenizer } from '../tokenizer/tokenizer.js';

export interface GenerationSettings {
  /** In the keys of generation_config.json. */
  defaults: Config;
  /** Generation stops at any of these. */
  endTokens: number[];
}

export async function loadGenerationSettings(
  repository: Repository,
  config: Config,
  tokenizer: AutoTokenizer,
): Promise<GenerationSettings> {
  const stored = await repository.json('generation_config.json');
  // Older models keep these settings in config.json.
  const defaults = stored === undefined ? config : new Config(`${repository.op}: generation_config.json`, stored ?? {});
  for (const key of ['bos_token_id', 'eos_token_id', 'decoder_start_token_id'])
    defaults.values[key] ??= config.values[key];
  const listed = [defaults.values.eos_token_id ?? []].flat();
  if (!listed.every(Number.isInteger)) throw defaults.unsupported('eos_token_id', 'it must be an id or a list of ids');
  // Some files write -1 for none.
  return { defaults, endTokens: [...listed, tokenizer.specialId('eos_token')].filter(isCount) };
}
