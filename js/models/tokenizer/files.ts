// The tokenizer that comes with a model.
import type { Config } from '../config.js';
import type { Repository } from '../hub/repository.js';
import { BaseTokenizer } from './base.js';
import { withChat } from './chat-template.js';
import { folderRecipe } from './folder.js';
import { ggufRecipe } from './gguf.js';
import type { AutoTokenizer } from './tokenizer.js';

/** For a model that holds no conversations, and so needs no template engine. `config` is its config.json. */
export const loadTokenizer = async (repository: Repository, config: Config): Promise<AutoTokenizer> =>
  BaseTokenizer.from(await folderRecipe(repository, config));

export const loadChatTokenizer = async (repository: Repository, config: Config): Promise<AutoTokenizer> =>
  BaseTokenizer.from(await withChat(repository, await folderRecipe(repository, config)));

export async function ggufTokenizer(metadata: Config): Promise<{ tokenizer: AutoTokenizer; endTokens: number[] }> {
  const recipe = await ggufRecipe(metadata);
  return { tokenizer: BaseTokenizer.from(recipe), endTokens: recipe.endTokens };
}
