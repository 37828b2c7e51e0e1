// The special tokens that tell Whisper what to do, and how a model's files and a call's options choose among them.
import { ArgumentError } from '../../index.js';
import { choice, count, guarded, refuse, text } from '../../support/kinds.js';
import { isArrayOf, isCount } from '../../support/values.js';
import type { Config } from '../config.js';
import type { AutoTokenizer } from '../tokenizer/tokenizer.js';
import { languageCode } from './languages.js';
import type { TranscribeOptions } from './types.js';

export interface SpecialTokens {
  start: number;
  /** Text has the ids below it. */
  end: number;
  noSpeech?: number;
  /** Timestamps have the ids above it. */
  noTimestamps: number;
  /** By code. A model that knows only English has none. */
  languages: Map<string, number>;
  tasks: Record<string, number | undefined>;
  /** What old files put after `start`. A null stands for the language that is detected. */
  forced: (number | null)[];
}

export const TASK = choice('transcribe', 'translate');
/** The vocabulary of the models that know only English. It holds the languages' tokens all the same. */
const ENGLISH_VOCABULARY = 51864;

const isForced = (pair: unknown): pair is [number, number | null] =>
  Array.isArray(pair) && (pair[1] === null || isCount(pair[1]));

/** Where the files are too old to list a token, the tokenizer knows it. */
export function specialTokens(defaults: Config, config: Config, tokenizer: AutoTokenizer): SpecialTokens {
  defaults.expect({ condition_on_prev_tokens: false });
  const named = (name: string) => tokenizer.idOf(`<|${name}|>`);
  const idOf = (key: string, name: string) => (defaults.has(key) ? undefined : named(name)) ?? defaults.get(key, count);
  const start = idOf('decoder_start_token_id', 'startoftranscript');
  const [listed, taskIds] = [defaults.section('lang_to_id'), defaults.section('task_to_id')];
  const [translate, transcribe] = ['translate', 'transcribe'].map((task) => taskIds.get(task, count, named(task)));
  const languages = new Map<string, number>();
  if (defaults.flag('is_multilingual', config.count('vocab_size') !== ENGLISH_VOCABULARY)) {
    for (const token in listed.values) languages.set(token.slice(2, -2), listed.get(token, count));
    if (languages.size === 0) {
      for (let id = start + 1; id < translate; id++) languages.set(String(tokenizer.tokenOf(id)).slice(2, -2), id);
    }
  }
  const inOrder = guarded<[number, number | null][]>(
    'pairs of a place and an id, from place 1 on',
    (pairs) => isArrayOf(pairs, isForced) && pairs.every(([place], at) => place === at + 1),
  );
  const forced = (defaults.has('forced_decoder_ids') ? defaults : config).get('forced_decoder_ids', inOrder, []);
  return {
    start,
    end: named('endoftext') ?? defaults.get('eos_token_id', count),
    noSpeech: named('nospeech') ?? named('nocaptions'),
    noTimestamps: idOf('no_timestamps_token_id', 'notimestamps'),
    languages,
    tasks: { translate, transcribe },
    forced: forced.map(([, id]) => id),
  };
}

/** The tokens after `start`, as transformers chooses them. A null stands for a language yet to be detected. */
export function instructions(
  op: string,
  { languages, tasks, forced, noTimestamps }: SpecialTokens,
  defaults: Config,
  options: TranscribeOptions,
): (number | null)[] {
  const isEnglish = languages.size === 0;
  const language = options.language ?? (isEnglish ? undefined : defaults.get('language', text, undefined));
  const task = options.task ?? (isEnglish ? undefined : defaults.get('task', TASK, undefined));
  const code = language === undefined ? undefined : languageCode(language);
  const own = forced.filter((id) => id !== noTimestamps);
  if (isEnglish) {
    if ((code ?? 'en') === 'en' && task !== 'translate') return own.filter(isCount);
    throw new ArgumentError(`${op}: this model knows only English, so it takes no other language and cannot translate`);
  }
  if (code === undefined && !task) return [own[0] ?? null, ...own.slice(1).filter(isCount)];
  if (code !== undefined && !languages.has(code)) {
    refuse(
      language,
      op,
      'options.language',
      `the English name or the code of one of ${[...languages.keys()].join(' ')}`,
    );
  }
  return [languages.get(code!) ?? null, tasks[task ?? 'transcribe']].filter((id) => id !== undefined);
}

/** Where the files list no languages and nothing is asked, transformers passes only the tokens that they name. */
export function plainInstructions({ forced, noTimestamps }: SpecialTokens, defaults: Config, asked: TranscribeOptions) {
  if (asked.language || asked.task || ['lang_to_id', 'language', 'task'].some((key) => defaults.has(key))) return;
  const isMissing = defaults.has('no_timestamps_token_id') && forced.at(-1) !== noTimestamps;
  return [...forced.filter(isCount), ...(isMissing ? [noTimestamps] : [])];
}
