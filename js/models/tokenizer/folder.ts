// Puts a tokenizer together from the files of a model's folder, as transformers does.
import { count, text } from '../../support/kinds.js';
import { isRecord } from '../../support/values.js';
import type { Config } from '../config.js';
import type { Repository } from '../hub/repository.js';
import type { AddedToken } from './added-tokens.js';
import { classNameOf, classOf, type EntryOf } from './classes.js';
import { template } from './descriptions.js';
import { contentOf, extraTokens, kindOf, namedTokens, type Recipe, type TokenizerFile } from './recipe.js';
import { loadVocabulary } from './vocabularies.js';

/** The order in which transformers numbers the named tokens that are new. */
const ROLES = ['bos', 'eos', 'unk', 'sep', 'pad', 'cls', 'mask'].map((role) => `${role}_token`);

/** The tokens that were added to the vocabulary. Older folders keep them, and the named ones, in two files apart. */
async function loadAddedTokens(repository: Repository, settings: Config): Promise<AddedToken[]> {
  if (settings.has('added_tokens_decoder')) {
    const listed = settings.section('added_tokens_decoder');
    return Object.keys(listed.values).map((id) => {
      const token = listed.section(id);
      return { ...token.values, id: Number(id), content: token.get('content', text) };
    });
  }
  const roles = await repository.config('special_tokens_map.json');
  for (const [key, value] of Object.entries(roles.values)) if (/_tokens?$/.test(key)) settings.values[key] = value;
  const added = await repository.config('added_tokens.json');
  const specials = new Set([...Object.values(namedTokens(settings)), ...extraTokens(settings).map(contentOf)]);
  return Object.keys(added.values).map((content) => ({
    id: added.get(content, count),
    content,
    special: specials.has(content),
  }));
}

/** Adds the tokens of the other files to `file`. One that the vocabulary lacks takes the next id, whatever they say. */
function addTokens(
  file: TokenizerFile,
  listed: AddedToken[],
  settings: Config,
  defaults: Record<string, string>,
): EntryOf {
  const vocab = file.model.vocab as Record<string, number> | [token: string, score: number][];
  // A large vocabulary is asked for only a few tokens, so an object is not copied.
  const ids = Array.isArray(vocab) ? new Map(vocab.map(([token], id) => [token, id])) : vocab;
  const idOf = (token: string) =>
    tokens.get(token)?.id ?? (ids instanceof Map ? ids.get(token) : Object.hasOwn(ids, token) ? ids[token] : undefined);
  const tokens = new Map(file.added_tokens.map((token) => [token.content, token]));
  let nextId: number | undefined;
  const newId = () => {
    nextId ??= file.added_tokens.reduce((next, { id }) => Math.max(next, id + 1), Object.keys(vocab).length);
    return nextId++;
  };
  const add = (token: Omit<AddedToken, 'id'>) =>
    tokens.set(token.content, { ...token, id: idOf(token.content) ?? newId() });

  // added_tokens.json has no flags, so there those of tokenizer.json stand.
  const hasFlags = settings.has('added_tokens_decoder');
  for (const token of listed.sort((a, b) => a.id - b.id)) if (hasFlags || !tokens.has(token.content)) add(token);
  for (const [role, content] of Object.entries(defaults)) {
    const key = `${role}_token`;
    if (!(key in settings.values) && idOf(content) !== undefined) settings.values[key] = content;
  }
  const named = Object.values(namedTokens(settings));
  for (const token of [...ROLES.map((key) => settings.values[key]), ...named, ...extraTokens(settings)]) {
    const content = contentOf(token);
    if (!content) continue;
    const known = tokens.get(content);
    if (known) add({ normalized: !known.special, ...known, special: true });
    else add({ ...(isRecord(token) && token), content, special: true });
  }
  file.added_tokens = [...tokens.values()];
  return (name) => {
    const token = contentOf(settings.values[`${name}_token`]) ?? defaults[name] ?? name;
    if (idOf(token) === undefined) throw new Error(`it lacks the token ${token}`);
    return [token, idOf(token)!];
  };
}

/** Where a vocabulary comes with no layout, the settings may ask for a start and an end token. */
function bareLayout(settings: Config, entryOf: EntryOf) {
  const [start, end] = ['bos', 'eos'].map((role) =>
    settings.flag(`add_${role}_token`, false) && settings.has(`${role}_token`) ? [entryOf(role)] : [],
  );
  return template([...start, 'A', ...end], [...start, 'B', ...end], 1);
}

/** What tokenizer.json says of padding and truncation counts where the settings are silent. */
function takeSides({ padding, truncation }: TokenizerFile, { values }: Config): void {
  const sideOf = (step: unknown) => (isRecord(step) ? String(step.direction ?? 'right').toLowerCase() : undefined);
  values.padding_side ??= sideOf(padding);
  values.truncation_side ??= sideOf(truncation);
  if (isRecord(padding) && !('pad_token' in values)) values.pad_token = padding.pad_token;
}

/** `config` is config.json. */
export async function folderRecipe(repository: Repository, config: Config): Promise<Recipe> {
  const settings = await repository.config('tokenizer_config.json');
  settings.values.tokenizer_class ??= config.values.tokenizer_class;
  settings.values.model_max_length ??= settings.values.max_len;
  const vocabulary = await loadVocabulary(repository, settings, classNameOf(settings, config));
  const added = await loadAddedTokens(repository, settings);
  const rules = classOf(vocabulary.className);
  // Only BERT's class, by any of its names, tells a model of segments unasked.
  if (/^((Mobile|Conv|Squeeze)?Bert|Electra|LayoutLM)(Japanese)?Tokenizer$/.test(vocabulary.className))
    settings.values.model_input_names ??= ['input_ids', 'token_type_ids', 'attention_mask'];
  const describe = () => {
    const file = vocabulary.describe();
    const own = rules?.model === kindOf(file) ? rules : undefined;
    takeSides(file, settings);
    if (own?.padsLeft) settings.values.padding_side ??= 'left';
    own?.prepare?.(settings);
    const entryOf = addTokens(file, added, settings, rules?.tokens ?? {});
    if (vocabulary.isBare && own?.model === 'bytes') file.post_processor = bareLayout(settings, entryOf);
    const steps = own?.steps?.(file, settings, entryOf);
    // A saved copy names a class only if that class would bring the same steps again.
    settings.values.tokenizer_class = steps && vocabulary.className;
    return { ...file, ...steps };
  };
  return { label: repository.op, describe, settings };
}
