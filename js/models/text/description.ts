// Reads all of a language model but its weights, from a folder or from a GGUF file.
import { FormatError } from '../../index.js';
import { isCount } from '../../support/values.js';
import { Config } from '../config.js';
import { decoderFromGguf, DECODERS, familyOf } from '../families/table.js';
import type { Repository } from '../hub/repository.js';
import { ggufTokenizer, loadTokenizer } from '../tokenizer/files.js';
import type { AutoTokenizer } from '../tokenizer/tokenizer.js';
import type { DecoderSpec } from './decoder.js';

export interface Description {
  spec: DecoderSpec;
  tokenizer: AutoTokenizer;
  /** In the keys of generation_config.json. */
  generation: Config;
  /** Generation stops at any of these. */
  endTokens: number[];
}

async function describeFolder(repository: Repository): Promise<Description> {
  const config = await repository.config('config.json', { required: true });
  const family = familyOf(DECODERS, config);
  const spec = family.fromConfig(config);
  const tokenizer = await loadTokenizer(repository, config, family.tokenizerClass);
  const stored = await repository.json('generation_config.json');
  // Older models keep these settings in config.json.
  const generation =
    stored === undefined ? config : new Config(`${repository.op}: generation_config.json`, stored ?? {});
  for (const key of ['bos_token_id', 'eos_token_id']) generation.values[key] ??= config.values[key];
  const listed = [generation.values.eos_token_id ?? []].flat();
  if (!listed.every(Number.isInteger))
    throw generation.unsupported('eos_token_id', 'it must be an id or a list of ids');
  // Some files write -1 for none.
  const endTokens = [...listed, tokenizer.specialId('eos_token')].filter(isCount);
  return { spec, tokenizer, generation, endTokens };
}

async function describeGguf(repository: Repository, file: string): Promise<Description> {
  const { format, entries, metadata: values } = await repository.inspect(file);
  const label = `${repository.op}: ${file}`;
  if (format !== 'gguf')
    throw new FormatError(`${label} is ${format}, not GGUF; pass the folder that has its config.json`);
  const metadata = new Config(label, values);
  const spec = decoderFromGguf(metadata, new Map(entries.map(({ name, shape }) => [name, shape])));
  const { tokenizer, endTokens } = ggufTokenizer(metadata);
  const generation = new Config(label, {
    bos_token_id: tokenizer.specialId('bos_token'),
    suppress_tokens: values['tokenizer.ggml.suppress_tokens'],
  });
  return { spec, tokenizer, generation, endTokens };
}

export const describe = (repository: Repository): Promise<Description> =>
  repository.singleFile ? describeGguf(repository, repository.singleFile) : describeFolder(repository);
