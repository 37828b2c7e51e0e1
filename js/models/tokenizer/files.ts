// The tokenizer that comes with a model.
import type { Config } from '../config.js';
import type { Repository } from '../hub/repository.js';
import { BaseTokenizer } from './base.js';
import { withChat } from './chat-template.js';
import { folderRecipe } from './folder.js';
import { ggufRecipe } from './gguf.js';
import type { AutoTokenizer } from './tokenizer.js';

/** `config` is the model's config.json, and `defaultClass` serves where no file names a `tokenizer_class`. */
type Loader = (repository: Repository, config: Config, defaultClass: string) => Promise<AutoTokenizer>;

/** For a model that holds no conversations, and so needs no template engine. */
export const loadTokenizer: Loader = async (...args) => BaseTokenizer.from(await folderRecipe(...args));

export const loadChatTokenizer: Loader = async (repository, ...rest) =>
  BaseTokenizer.from(await withChat(repository, await folderRecipe(repository, ...rest)));

export async function ggufTokenizer(metadata: Config): Promise<{ tokenizer: AutoTokenizer; endTokens: number[] }> {
  const recipe = await ggufRecipe(metadata);
  return { tokenizer: BaseTokenizer.from(recipe), endTokens: recipe.endTokens };
}
