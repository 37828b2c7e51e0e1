// Writes a tokenizer out again, as transformers' save_pretrained does.
import { isString } from '../../support/values.js';
import type { Config } from '../config.js';
import { contentOf, type TokenizerFile } from './recipe.js';

/** Settings that point to other files, or that tokenizer.json has taken in. */
const STALE = /_file$|^(auto_map|name_or_path|chat_template|add_[be]os_token)$/;

const plain = (value: unknown): unknown => (Array.isArray(value) ? value.map(plain) : (contentOf(value) ?? value));

/** Each file's text by its name. */
export function savedFiles(
  file: TokenizerFile,
  settings: Config,
  named: Record<string, unknown>,
): Record<string, string> {
  const added = file.added_tokens
    .map(
      ({
        id,
        content,
        special = false,
        normalized = !special,
        single_word = false,
        lstrip = false,
        rstrip = false,
      }) => ({
        id,
        flags: { content, single_word, lstrip, rstrip, normalized, special },
      }),
    )
    .sort((a, b) => a.id - b.id);
  const templates = Object.entries(named).filter(([, template]) => isString(template));
  const isAlone = templates.length === 1 && templates[0][0] === 'default';
  const config = {
    // A token with flags goes by its text, since the flags are listed below.
    ...Object.fromEntries(
      Object.entries(settings.values)
        .filter(([key]) => !STALE.test(key))
        .map(([key, value]) => [key, /_tokens?$/.test(key) ? plain(value) : value]),
    ),
    tokenizer_class: settings.values.tokenizer_class ?? 'PreTrainedTokenizerFast',
    added_tokens_decoder: Object.fromEntries(added.map(({ id, flags }) => [id, flags])),
    ...(templates.length > 0 &&
      !isAlone && { chat_template: templates.map(([name, template]) => ({ name, template })) }),
  };
  const added_tokens = added.map(({ id, flags }) => ({ id, ...flags }));
  return {
    'tokenizer.json': JSON.stringify({ version: '1.0', ...file, added_tokens }),
    'tokenizer_config.json': JSON.stringify(config, null, 2),
    ...(isAlone && { 'chat_template.jinja': templates[0][1] as string }),
  };
}
