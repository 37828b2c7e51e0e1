// Reads all of a language model but its weights, from a folder or from a GGUF file.
import { FormatError } from '../../index.js';
import { Config } from '../config.js';
import { decoderFromGguf, DECODERS, familyOf } from '../families/table.js';
import { type GenerationSettings, loadGenerationSettings } from '../generation/defaults.js';
import type { Repository } from '../hub/repository.js';
import type { DecoderSpec } from '../networks/decoder.js';
import { ggufTokenizer, loadChatTokenizer } from '../tokenizer/files.js';
import type { AutoTokenizer } from '../tokenizer/tokenizer.js';

export interface CausalDescription extends GenerationSettings {
  spec: DecoderSpec;
  tokenizer: AutoTokenizer;
}

async function describeFolder(repository: Repository): Promise<CausalDescription> {
  const config = await repository.config('config.json', { required: true });
  const spec = familyOf(DECODERS, config).fromConfig(config);
  const tokenizer = await loadChatTokenizer(repository, config);
  return { spec, tokenizer, ...(await loadGenerationSettings(repository, config, tokenizer)) };
}

async function describeGguf(repository: Repository, file: string): Promise<CausalDescription> {
  const { format, entries, metadata: values } = await repository.inspect(file);
  const label = `${repository.op}: ${file}`;
  if (format !== 'gguf')
    throw new FormatError(`${label} is ${format}, not GGUF; pass the folder that has its config.json`);
  const metadata = new Config(label, values);
  const spec = decoderFromGguf(metadata, new Map(entries.map(({ name, shape }) => [name, shape])));
  const { tokenizer, endTokens } = await ggufTokenizer(metadata);
  const defaults = new Config(label, {
    bos_token_id: tokenizer.specialId('bos_token'),
    suppress_tokens: values['tokenizer.ggml.suppress_tokens'],
  });
  return { spec, tokenizer, defaults, endTokens };
}

export const describe = (repository: Repository): Promise<CausalDescription> =>
  repository.singleFile ? describeGguf(repository, repository.singleFile) : describeFolder(repository);
