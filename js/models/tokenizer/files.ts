// The tokenizer that comes with a model.
import type { Config } from '../config.js';
import type { Repository } from '../hub/repository.js';
import { folderRecipe } from './folder.js';
import { ggufRecipe } from './gguf.js';
import { AutoTokenizer } from './tokenizer.js';

/** `config` is the model's config.json, and `defaultClass` serves where no file names a `tokenizer_class`. */
export const loadTokenizer = async (
  repository: Repository,
  config: Config,
  defaultClass: string,
): Promise<AutoTokenizer> => AutoTokenizer.from(await folderRecipe(repository, config, defaultClass));

export function ggufTokenizer(metadata: Config): { tokenizer: AutoTokenizer; endTokens: number[] } {
  const recipe = ggufRecipe(metadata);
  return { tokenizer: AutoTokenizer.from(recipe), endTokens: recipe.endTokens };
}
