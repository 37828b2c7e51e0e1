// Rebuilds a tokenizer.json from the vocabulary in a GGUF file's metadata.
import { FormatError } from '../../index.js';
import { choice, count, guarded } from '../../support/kinds.js';
import { keysOf } from '../../support/values.js';
import { Config } from '../config.js';
import type { Repository } from '../hub/repository.js';
import { STRINGS } from '../kinds.js';
import { chatIn } from './chat-template.js';
import {
  byteLevel,
  bytesDecoder,
  type Entry,
  inTurn,
  MARK,
  replacing,
  splitting,
  template,
  wordsWithDigits,
} from './descriptions.js';
import type { Recipe } from './recipe.js';

const TOKEN_TYPE = { unknown: 2, control: 3, userDefined: 4 };
const UNUSED = 5;
const ARRAY = guarded<number[]>('an array', Array.isArray);

/** Beside those that the file names, llama.cpp ends a text at these tokens. */
const END_TEXTS =
  `<|eot_id|> <|eom_id|> <|im_end|> <|end|> <|endoftext|> <|end_of_text|> <end_of_turn> <end_of_utterance>
  </s> <eos> <turn|> <|tool_response> <EOT> _<EOT> [EOT] [EOS] <｜end▁of▁sentence｜>`.split(/\s+/);
/** The roles that end a text. Where the file names no token for one, llama.cpp looks for these. */
const END_ROLES: Record<string, string[]> = {
  eos: [],
  eot: [],
  eom: [],
  fim_pad: ['<|fim_pad|>', '<fim-pad>', '<fim_pad>', '<PAD>', '[PAD]'],
  fim_rep: ['<|fim_repo|>', '<|repo_name|>', '<fim-repo>', '<REPO>', '<reponame>'],
  fim_sep: ['<|file_sep|>'],
};

/** How text is cut into words before merging, by GGUF's name for the rule. */
const WORD_RULES: Record<string, () => object[]> = {
  'gpt-2': () => [byteLevel()],
  smollm: () => [splitting(String.raw`\p{N}`), byteLevel()],
  'llama-bpe': () => [wordsWithDigits(3), byteLevel(false)],
  qwen2: () => [wordsWithDigits(1), byteLevel(false)],
  'deepseek-r1-qwen': () => WORD_RULES.qwen2(),
};

function bytePairs(metadata: Config) {
  const rule = metadata.get('tokenizer.ggml.pre', choice(...Object.keys(WORD_RULES)), 'gpt-2');
  const isLlama3 = rule === 'llama-bpe';
  return {
    addsStart: isLlama3,
    defaultIds: {} as Record<string, number>,
    normalizer: rule.includes('qwen') ? { type: 'NFC' } : null,
    pre_tokenizer: inTurn(...WORD_RULES[rule]()),
    decoder: byteLevel(),
    model: { merges: metadata.get('tokenizer.ggml.merges', STRINGS), ignore_merges: isLlama3 },
  };
}

/** SentencePiece stores no merges: any two tokens that spell a third merge, the best score first. */
function sentencePiece(metadata: Config, tokens: string[]) {
  const scores = metadata.get('tokenizer.ggml.scores', ARRAY);
  const known = new Set(tokens);
  const merges = [];
  for (const id of [...tokens.keys()].sort((a, b) => scores[b] - scores[a])) {
    const token = tokens[id];
    for (let cut = 1; cut < token.length; cut++) {
      const start = token.slice(0, cut);
      if (known.has(start) && known.has(token.slice(cut))) merges.push([start, token.slice(cut)]);
    }
  }
  const prefixed = metadata.flag('tokenizer.ggml.add_space_prefix', true);
  const strip = { type: 'Strip', content: ' ', start: Number(prefixed), stop: 0 };
  return {
    addsStart: true,
    defaultIds: { unknown: 0, bos: 1, eos: 2 } as Record<string, number>,
    normalizer: {
      type: 'Sequence',
      normalizers: [...(prefixed ? [{ type: 'Prepend', prepend: MARK }] : []), replacing(' ', MARK)],
    },
    pre_tokenizer: null,
    decoder: bytesDecoder(strip),
    model: {
      merges,
      byte_fallback: true,
      unk_token: tokens[metadata.get('tokenizer.ggml.unknown_token_id', count, 0)],
    },
  };
}

const VOCABULARIES = { gpt2: bytePairs, llama: sentencePiece };

/** `special` gives the token that the file names for a role. */
function endTokensOf(tokens: string[], special: (role: string) => string | undefined): number[] {
  const texts = new Set([
    ...END_TEXTS,
    ...Object.entries(END_ROLES).flatMap(([role, usual]) => special(role) ?? usual),
  ]);
  // In a vocabulary with this token, </s> is a tag of HTML.
  if (tokens.includes('<|tool_response>')) texts.delete('</s>');
  return [...tokens.keys()].filter((id) => texts.has(tokens[id]));
}

export async function ggufRecipe(metadata: Config): Promise<Recipe & { endTokens: number[] }> {
  const kind = metadata.get('tokenizer.ggml.model', choice(...keysOf(VOCABULARIES)));
  const tokens = metadata.get('tokenizer.ggml.tokens', STRINGS);
  const types = metadata.get('tokenizer.ggml.token_type', ARRAY, []);
  const { addsStart, defaultIds, model, ...steps } = VOCABULARIES[kind](metadata, tokens);
  const special = (role: string): string | undefined =>
    tokens[metadata.get(`tokenizer.ggml.${role}_token_id`, count, defaultIds[role] ?? -1)];
  metadata.expect({ 'tokenizer.ggml.add_eos_token': false, 'tokenizer.ggml.remove_extra_whitespaces': false });

  const start = metadata.flag('tokenizer.ggml.add_bos_token', addsStart) ? special('bos') : undefined;
  const prefix: Entry[] = start === undefined ? [] : [[start, tokens.indexOf(start)]];
  const endTokens = endTokensOf(tokens, special);
  // Converters often give an end token the wrong type, so llama.cpp goes by its text there too.
  const endTexts = new Set([END_TEXTS, ...Object.values(END_ROLES)].flat());
  const typeOf = (id: number) => (endTexts.has(tokens[id]) && endTokens.includes(id) ? TOKEN_TYPE.control : types[id]);
  const wholeTypes = Object.values(TOKEN_TYPE);
  const isWhole = (id: number) => wholeTypes.includes(typeOf(id));
  // Converters make up a name for each row of the embeddings that has no token.
  const isFiller = (id: number) => types[id] === UNUSED && /^\[PAD\d+]$/.test(tokens[id]);
  const description = {
    ...steps,
    added_tokens: [...tokens.keys()]
      .filter(isWhole)
      .map((id) => ({ id, content: tokens[id], special: typeOf(id) !== TOKEN_TYPE.userDefined, normalized: false })),
    post_processor: template([...prefix, 'A'], [...prefix, 'B'], 1),
    model: {
      type: 'BPE',
      vocab: Object.fromEntries(tokens.map((token, id) => [token, id] as const).filter(([, id]) => !isFiller(id))),
      ...model,
    },
  };
  const settings = {
    bos_token: special('bos'),
    eos_token: special('eos'),
    unk_token: special('unknown'),
    pad_token: special('padding'),
    padding_side: kind === 'llama' ? 'left' : 'right',
  };
  const { label } = metadata;
  const chat = await chatIn(metadata, 'tokenizer.chat_template');
  return { label, describe: () => description, settings: new Config(label, settings), chat, endTokens };
}

export async function readGgufRecipe(repository: Repository, file: string): Promise<Recipe> {
  const label = `${repository.op}: ${file}`;
  if (/\.(json|txt|model)$/.test(file)) throw new FormatError(`${label} is not GGUF; pass the folder that has it`);
  const { format, metadata } = await repository.inspect(file);
  if (format !== 'gguf') throw new FormatError(`${label} is ${format}, not GGUF; pass the tokenizer's folder`);
  return ggufRecipe(new Config(label, metadata));
}
