// Older repositories have no tokenizer.json, only their vocabulary. This makes one of it.
import { FormatError } from '../../index.js';
import { isRecord } from '../../support/values.js';
import { type Config, impostor } from '../config.js';
import type { Repository } from '../hub/repository.js';
import { classOf } from './classes.js';
import { byteLevel } from './descriptions.js';
import { namedTokens, type TokenizerFile } from './recipe.js';

export interface Vocabulary {
  /** The class that reads it. */
  className: string;
  /** Whether there is no tokenizer.json. */
  isBare?: boolean;
  /** Called once the settings are complete. */
  describe(): TokenizerFile;
}

async function readLines(repository: Repository, file: string): Promise<string[] | undefined> {
  const text = await repository.text(file);
  if (!text) return undefined;
  const fault = impostor(text.trimStart());
  if (fault) throw new FormatError(`${repository.op}: ${file} is ${fault}`);
  return text.replace(/^\ufeff|\r?\n$/g, '').split(/\r?\n/);
}

async function wordPieces(repository: Repository, settings: Config, className: string) {
  const tokens = await readLines(repository, 'vocab.txt');
  if (!tokens) return undefined;
  settings.expect({ do_basic_tokenize: true });
  const describe = () => ({
    added_tokens: [],
    normalizer: { type: 'BertNormalizer', clean_text: true, handle_chinese_chars: true, lowercase: true },
    pre_tokenizer: { type: 'BertPreTokenizer' },
    model: {
      type: 'WordPiece',
      unk_token: namedTokens(settings).unk_token ?? '[UNK]',
      continuing_subword_prefix: '##',
      max_input_chars_per_word: 100,
      vocab: Object.fromEntries(tokens.map((token, id) => [token, id])),
    },
    post_processor: null,
    decoder: { type: 'WordPiece', prefix: '##', cleanup: true },
  });
  return { className: className || 'BertTokenizer', describe };
}

async function bytePairs(repository: Repository, className: string) {
  const vocab = await repository.json('vocab.json');
  if (vocab === undefined) return undefined;
  if (!isRecord(vocab)) throw new FormatError(`${repository.op}: vocab.json must hold an object of ids`);
  const lines = await readLines(repository, 'merges.txt');
  if (!lines) throw repository.lacks('merges.txt', 'vocab.json needs it');
  const describe = () => ({
    added_tokens: [],
    normalizer: null,
    pre_tokenizer: byteLevel(),
    model: { type: 'BPE', vocab, merges: lines.filter((line) => line && !line.startsWith('#version')) },
    post_processor: null,
    decoder: byteLevel(),
  });
  return { className: className || 'GPT2Tokenizer', describe };
}

/** `className` is '' if no file tells it. */
export async function loadVocabulary(repository: Repository, settings: Config, className: string): Promise<Vocabulary> {
  const stored = await repository.json('tokenizer.json');
  if (stored !== undefined) return { className, describe: () => stored as TokenizerFile };
  const kind = classOf(className)?.model;
  const found =
    (kind !== 'bytes' && (await wordPieces(repository, settings, className))) ||
    ((kind === 'bytes' || !className) && (await bytePairs(repository, className)));
  if (!found) {
    const advice = "transformers' save_pretrained() writes one, also from a SentencePiece .model file";
    throw repository.lacks('tokenizer.json', advice);
  }
  if (className && kind !== 'WordPiece' && kind !== 'bytes') {
    throw settings.unsupported('tokenizer_class', "with only a vocab.txt it must be 'BertTokenizer'");
  }
  return { ...found, isBare: true };
}
