import { HUB_OPTIONS, type HubOptions } from '../../support/hub/options.js';
import { optionsOf, parseOptions } from '../../support/kinds.js';
import { Repository } from '../hub/repository.js';
import type { ModelSource } from '../options.js';
import { BaseTokenizer } from './base.js';
import { withChat } from './chat-template.js';
import { folderRecipe } from './folder.js';
import { readGgufRecipe } from './gguf.js';

const LOAD_OPTIONS = /* @__PURE__ */ optionsOf<HubOptions>(HUB_OPTIONS);

/**
 * A model's tokenizer, which gives the ids that transformers gives. It holds no tensors, so it is never deleted.
 *
 * @example
 * const tokenizer = await AutoTokenizer.load('sentence-transformers/all-MiniLM-L6-v2');
 * const { ids, mask, offsets } = tokenizer.batch(['A cat sleeps.', 'Hello'], { maxLength: 128 });
 */
export class AutoTokenizer extends BaseTokenizer {
  /** Loads the tokenizer of a folder or a GGUF file, by path, URL or Hugging Face id. */
  static async load(source: ModelSource, options: HubOptions = {}, ...surplus: never[]): Promise<AutoTokenizer> {
    const op = 'AutoTokenizer.load';
    parseOptions(op, LOAD_OPTIONS, options, surplus);
    const reported = new Set<string>();
    const onProgress: HubOptions['onProgress'] = (progress) => {
      reported.add(progress.file);
      options.onProgress?.(progress);
    };
    const repository = await Repository.open(op, source, { ...options, onProgress }, 'tokenizer');
    const recipe = repository.singleFile
      ? await readGgufRecipe(repository, repository.singleFile)
      : await withChat(repository, await folderRecipe(repository, await repository.config('config.json')));
    // Small files that are at hand report nothing as they are read, and here no weights follow them.
    for (const [file, bytes] of repository.smallFiles)
      if (bytes && !reported.has(file)) onProgress({ file, loaded: bytes.length, total: bytes.length });
    const tokenizer = AutoTokenizer.from(recipe);
    options.signal?.throwIfAborted();
    await repository.rememberMissing();
    return tokenizer;
  }

  /** @internal Models build the base class, so that a page without `load` has no need of all that `load` reads. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof BaseTokenizer;
  }
}
