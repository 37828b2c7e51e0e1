// transformers' tokenizer classes. Most take only the vocabulary from the files, and bring their own steps.
import { choice, count, flag, text } from '../../support/kinds.js';
import { isRecord } from '../../support/values.js';
import type { Config } from '../config.js';
import {
  byteLevel,
  bytesDecoder,
  type Entry,
  inTurn,
  MARK,
  replacing,
  template,
  wordsWithDigits,
} from './descriptions.js';
import { contentOf, extraTokens, type ModelKind, type TokenizerFile } from './recipe.js';
import { stepsOf } from './steps.js';

/** Gives the token of a role such as 'cls', or the token of that very text. */
export type EntryOf = (name: string) => Entry;

export interface TokenizerClass {
  /** With a vocabulary of another kind, the steps of tokenizer.json stand. */
  model: ModelKind;
  /** The tokens that have a role, unless the settings name others. */
  tokens: Record<string, string>;
  padsLeft?: boolean;
  /** Completes the settings, before their tokens are added. */
  prepare?(settings: Config): void;
  /** The steps that count for more than those in tokenizer.json. */
  steps?(file: TokenizerFile, settings: Config, entryOf: EntryOf): object | undefined;
}

const END = '<|endoftext|>';
const GPT2_TOKENS = { bos: END, eos: END, unk: END };
const LLAMA_TOKENS = { bos: '<s>', eos: '</s>', unk: '<unk>' };
const ROBERTA_TOKENS = { ...LLAMA_TOKENS, sep: '</s>', pad: '<pad>', cls: '<s>', mask: '<mask>' };
const BERT_SETTINGS = {
  lowercase: 'do_lower_case',
  strip_accents: 'strip_accents',
  handle_chinese_chars: 'tokenize_chinese_chars',
};

/** Where the settings are silent the file decides, and they learn of it, so that a saved copy means the same. */
function settleBertNormalizer({ normalizer }: TokenizerFile, settings: Config): void {
  if (!isRecord(normalizer) || normalizer.type !== 'BertNormalizer') return;
  for (const [key, name] of Object.entries(BERT_SETTINGS)) {
    settings.values[name] = normalizer[key] = settings.get(name, flag, normalizer[key] as boolean);
  }
}

const addsSpace = (settings: Config) => settings.flag('add_prefix_space', false);

const byteSteps = (settings: Config) => ({
  normalizer: null,
  pre_tokenizer: byteLevel(true, addsSpace(settings)),
  decoder: byteLevel(),
});

const robertaLayout = (entryOf: EntryOf, trim_offsets: boolean, add_prefix_space: boolean) => ({
  post_processor: {
    type: 'RobertaProcessing',
    sep: entryOf('sep'),
    cls: entryOf('cls'),
    trim_offsets,
    add_prefix_space,
  },
});

function unigramSteps(file: TokenizerFile, prepends: boolean) {
  const marks = { type: 'Metaspace', replacement: MARK, prepend_scheme: prepends ? 'always' : 'never', split: true };
  return {
    normalizer: stepsOf(file.normalizer).find(({ type }) => type === 'Precompiled') ?? null,
    pre_tokenizer: inTurn({ type: 'WhitespaceSplit' }, marks),
    decoder: marks,
  };
}

function whisperLayout(file: TokenizerFile, settings: Config, entryOf: EntryOf) {
  const language = settings.get('language', text, '').toLowerCase();
  // A language may be given by its name, and then only the saved layout has its token.
  if (language.length > 3 && JSON.stringify(file.post_processor).includes('<|startoftranscript|>'))
    return file.post_processor;
  const task = settings.get('task', choice('transcribe', 'translate'), undefined);
  const names = ['startoftranscript', language, task, !settings.flag('predict_timestamps', false) && 'notimestamps'];
  const prefix = names.filter(Boolean).map((name) => entryOf(`<|${name}|>`));
  const layout = template([...prefix, 'A'], ['B', entryOf('eos')], 1);
  return { ...layout, single: template([...prefix, 'A', entryOf('eos')], [], 0).single };
}

const BERT: TokenizerClass = {
  model: 'WordPiece',
  tokens: { unk: '[UNK]', sep: '[SEP]', pad: '[PAD]', cls: '[CLS]', mask: '[MASK]' },
  steps(file, settings, entryOf) {
    settleBertNormalizer(file, settings);
    return file.post_processor
      ? {}
      : { post_processor: { type: 'BertProcessing', sep: entryOf('sep'), cls: entryOf('cls') } };
  },
};

const CLASSES: Record<string, TokenizerClass> = {
  BertTokenizer: BERT,
  DistilBertTokenizer: BERT,
  MPNetTokenizer: {
    model: 'WordPiece',
    tokens: { ...ROBERTA_TOKENS, unk: '[UNK]' },
    prepare({ values }) {
      const { mask_token: content = '<mask>' } = values;
      if (typeof content === 'string') values.mask_token = { __type: 'AddedToken', content, lstrip: true };
    },
    steps(file, settings, entryOf) {
      settleBertNormalizer(file, settings);
      return robertaLayout(entryOf, true, false);
    },
  },
  GPT2Tokenizer: {
    model: 'bytes',
    tokens: GPT2_TOKENS,
    // The file's own steps stand, since a model that names this class may have learned other words than GPT-2's.
    steps({ pre_tokenizer: step }, settings) {
      if (!isRecord(step) || step.type !== 'ByteLevel') return undefined;
      settings.values.add_prefix_space = settings.flag('add_prefix_space', Boolean(step.add_prefix_space));
      return { pre_tokenizer: { ...step, add_prefix_space: addsSpace(settings) } };
    },
  },
  RobertaTokenizer: {
    model: 'bytes',
    tokens: ROBERTA_TOKENS,
    steps: (_, settings, entryOf) => ({
      ...byteSteps(settings),
      ...robertaLayout(entryOf, settings.flag('trim_offsets', true), addsSpace(settings)),
    }),
  },
  WhisperTokenizer: {
    model: 'bytes',
    tokens: GPT2_TOKENS,
    steps: (file, settings, entryOf) => ({
      ...byteSteps(settings),
      post_processor: whisperLayout(file, settings, entryOf),
    }),
  },
  Qwen2Tokenizer: {
    model: 'bytes',
    tokens: { eos: END, unk: END, pad: END },
    steps: (_, settings) => ({
      normalizer: { type: 'NFC' },
      pre_tokenizer: inTurn(wordsWithDigits(1), byteLevel(false, addsSpace(settings))),
      decoder: byteLevel(),
    }),
  },
  XLMRobertaTokenizer: {
    model: 'Unigram',
    tokens: ROBERTA_TOKENS,
    steps(file, settings, entryOf) {
      const [start, end] = ['bos', 'eos'].map(entryOf);
      const post_processor = template([start, 'A', end], [end, 'B', end], 0);
      return { ...unigramSteps(file, settings.flag('add_prefix_space', true)), post_processor };
    },
  },
  T5Tokenizer: {
    model: 'Unigram',
    tokens: { eos: '</s>', unk: '<unk>', pad: '<pad>' },
    prepare(settings) {
      const listed = extraTokens(settings);
      if (listed.some((token) => contentOf(token)?.includes('<extra_id_'))) return;
      const length = settings.get('extra_ids', count, 100) && settings.count('extra_ids', 100);
      const sentinels = Array.from({ length }, (_, at) => `<extra_id_${at}>`);
      settings.values.additional_special_tokens = [...listed, ...sentinels];
    },
    steps: (file, _, entryOf) => ({
      ...unigramSteps(file, true),
      post_processor: template(['A', entryOf('eos')], ['B', entryOf('eos')], 0),
    }),
  },
  LlamaTokenizer: { model: 'BPE', tokens: LLAMA_TOKENS, padsLeft: true },
  GemmaTokenizer: {
    model: 'BPE',
    tokens: { bos: '<bos>', eos: '<eos>', unk: '<unk>', pad: '<pad>', mask: '<mask>' },
    padsLeft: true,
    steps: () => ({ normalizer: replacing(' ', MARK), pre_tokenizer: null, decoder: bytesDecoder() }),
  },
};

/** By `model_type`, for a folder that names no class. */
const USUAL_CLASSES = new Map(
  Object.entries({
    bert: 'Bert',
    distilbert: 'DistilBert',
    mpnet: 'MPNet',
    gpt2: 'GPT2',
    roberta: 'Roberta',
    whisper: 'Whisper',
    qwen2: 'Qwen2',
    qwen3: 'Qwen2',
    'xlm-roberta': 'XLMRoberta',
    t5: 'T5',
    llama: 'Llama',
    gemma3: 'Gemma',
    gemma3_text: 'Gemma',
  }).map(([type, name]) => [type, `${name}Tokenizer`]),
);

/** The name of the class that transformers would take, or '' if nothing tells. */
export function classNameOf(settings: Config, config: Config): string {
  const type = config.values.model_type as string;
  const usual = USUAL_CLASSES.get(type) ?? '';
  // Many models of this type name a wrong class.
  if (type === 'qwen2') return usual;
  return settings.get('tokenizer_class', text, config.get('tokenizer_class', text, usual)).replace(/Fast$/, '');
}

export const classOf = (name: string): TokenizerClass | undefined =>
  Object.hasOwn(CLASSES, name) ? CLASSES[name] : undefined;
