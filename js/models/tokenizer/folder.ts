// Puts a tokenizer together from the files of a model's folder, as transformers does.
import { FormatError } from '../../index.js';
import { choice, count, flag, text } from '../../support/kinds.js';
import { isRecord } from '../../support/values.js';
import { type Config, impostor } from '../config.js';
import type { Repository } from '../hub/repository.js';
import type { AddedToken } from './added-tokens.js';
import { loadChatTemplate, templateIn } from './chat-template.js';
import { contentOf, namedTokens, type Recipe, type TokenizerFile } from './recipe.js';

/** What one of transformers' tokenizer classes brings beside the files. */
interface TokenizerClass {
  /** The tokens that have a role, unless the settings name others. */
  tokens: Record<string, string>;
  /** Applies the settings that count for more than the steps in tokenizer.json. */
  adjust?(file: TokenizerFile, settings: Config): void;
}

/** Sets keys of a step of this type, from the settings that `names` gives for them. */
function override(step: unknown, type: string, settings: Config, names: Record<string, string>): void {
  if (!isRecord(step) || step.type !== type) return;
  for (const [key, name] of Object.entries(names)) if (settings.has(name)) step[key] = settings.get(name, flag);
}

const BERT_TOKENS = {
  unk_token: '[UNK]',
  sep_token: '[SEP]',
  pad_token: '[PAD]',
  cls_token: '[CLS]',
  mask_token: '[MASK]',
};
const END_OF_TEXT = '<|endoftext|>';
const CLASSES: Record<string, TokenizerClass | undefined> = {
  BertTokenizer: {
    tokens: BERT_TOKENS,
    adjust: (file, settings) =>
      override(file.normalizer, 'BertNormalizer', settings, {
        lowercase: 'do_lower_case',
        strip_accents: 'strip_accents',
        handle_chinese_chars: 'tokenize_chinese_chars',
      }),
  },
  GPT2Tokenizer: {
    tokens: { bos_token: END_OF_TEXT, eos_token: END_OF_TEXT, unk_token: END_OF_TEXT },
    adjust: (file, settings) =>
      override(file.pre_tokenizer, 'ByteLevel', settings, { add_prefix_space: 'add_prefix_space' }),
  },
  LlamaTokenizer: { tokens: { bos_token: '<s>', eos_token: '</s>', unk_token: '<unk>' } },
};

/** The order in which transformers numbers the named tokens that are new. */
const ROLES = ['bos', 'eos', 'unk', 'sep', 'pad', 'cls', 'mask'].map((role) => `${role}_token`);

/** Older BERT repositories have only a list of word pieces. This makes a tokenizer.json of it. */
function describeWordPieces(vocabulary: string, settings: Config): TokenizerFile {
  const tokens = vocabulary.replace(/^\ufeff|\r?\n$/g, '').split(/\r?\n/);
  const named = { ...BERT_TOKENS, ...namedTokens(settings) };
  const entry = (token: string) => [token, tokens.indexOf(token)];
  return {
    added_tokens: [],
    normalizer: { type: 'BertNormalizer', clean_text: true, handle_chinese_chars: true, lowercase: true },
    pre_tokenizer: { type: 'BertPreTokenizer' },
    model: {
      type: 'WordPiece',
      unk_token: named.unk_token,
      continuing_subword_prefix: '##',
      vocab: Object.fromEntries(tokens.map((token, id) => [token, id])),
    },
    post_processor: { type: 'BertProcessing', cls: entry(named.cls_token), sep: entry(named.sep_token) },
    decoder: { type: 'WordPiece', prefix: '##', cleanup: true },
  };
}

async function loadWordPieces(repository: Repository, settings: Config): Promise<string> {
  const vocabulary = await repository.text('vocab.txt');
  if (!vocabulary) throw repository.lacks('tokenizer.json', "transformers' save_pretrained() writes one");
  const fault = impostor(vocabulary.trimStart());
  if (fault) throw new FormatError(`${repository.op}: vocab.txt is ${fault}`);
  settings.values.tokenizer_class = settings.get(
    'tokenizer_class',
    choice('BertTokenizer', 'BertTokenizerFast'),
    'BertTokenizer',
  );
  settings.expect({ do_basic_tokenize: true });
  return vocabulary;
}

/** The tokens that are special without a role. */
const extraTokens = ({ values }: Config): unknown[] =>
  [values.extra_special_tokens, values.additional_special_tokens].filter(Array.isArray).flat();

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
function addTokens(file: TokenizerFile, listed: AddedToken[], settings: Config, defaults: Record<string, string>) {
  const vocab = file.model.vocab as Record<string, number> | [token: string, score: number][];
  const ids = new Map(Array.isArray(vocab) ? vocab.map(([token], id) => [token, id]) : Object.entries(vocab));
  const tokens = new Map(file.added_tokens.map((token) => [token.content, token]));
  let nextId = file.added_tokens.reduce((next, { id }) => Math.max(next, id + 1), ids.size);
  const add = (token: Omit<AddedToken, 'id'>) =>
    tokens.set(token.content, { ...token, id: tokens.get(token.content)?.id ?? ids.get(token.content) ?? nextId++ });

  // added_tokens.json has no flags, so there those of tokenizer.json stand.
  const hasFlags = settings.has('added_tokens_decoder');
  for (const token of listed.sort((a, b) => a.id - b.id)) if (hasFlags || !tokens.has(token.content)) add(token);
  for (const [key, content] of Object.entries(defaults)) {
    if (!(key in settings.values) && (ids.has(content) || tokens.has(content))) settings.values[key] = content;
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
}

/** The models of these classes hold no conversations, so they do not look for a template's own file. */
const NO_CHAT = /Bert|Roberta|MPNet|T5|Whisper/;

/** `config` is config.json. A model gives a `defaultClass`, which serves where no file names a `tokenizer_class`. */
export async function folderRecipe(repository: Repository, config: Config, defaultClass = ''): Promise<Recipe> {
  const settings = await repository.config('tokenizer_config.json');
  settings.values.tokenizer_class ??= config.values.tokenizer_class;
  const stored = await repository.json('tokenizer.json');
  const wordPieces = stored === undefined ? await loadWordPieces(repository, settings) : undefined;
  const added = await loadAddedTokens(repository, settings);
  const rules = CLASSES[settings.get('tokenizer_class', text, defaultClass).replace(/Fast$/, '')];
  const describe = () => {
    const file = wordPieces ? describeWordPieces(wordPieces, settings) : (stored as TokenizerFile);
    rules?.adjust?.(file, settings);
    addTokens(file, added, settings, rules?.tokens ?? {});
    return file;
  };
  const template = NO_CHAT.test(defaultClass) ? templateIn(settings) : await loadChatTemplate(repository, settings);
  return { label: repository.op, describe, settings, template };
}
