// From one window's features to its tokens.
import { scope, Tensor } from '../../index.js';
import { count, finite } from '../../support/kinds.js';
import type { Memory } from '../blocks/attention.js';
import type { GenerationSettings } from '../generation/defaults.js';
import type { LogitProcessor } from '../generation/logit-processors.js';
import { Reader } from '../generation/reader.js';
import { nextTokens } from '../generation/tokens.js';
import type { WhisperNetwork, WhisperSpec } from '../networks/whisper.js';
import type { AutoTokenizer } from '../tokenizer/tokenizer.js';
import { pause } from '../turns.js';
import type { FeatureSettings } from './features.js';
import type { SpecialTokens } from './prompt.js';
import { sum } from './silence.js';
import { timestampRules } from './timestamps.js';

/** All of a model but its weights. */
export interface SpeechDescription extends GenerationSettings {
  spec: WhisperSpec;
  features: FeatureSettings;
  tokenizer: AutoTokenizer;
  special: SpecialTokens;
}

/** One transcription. */
export interface Job extends SpeechDescription {
  op: string;
  network: WhisperNetwork;
  /** Runs a step in a scope, if the model is still alive. */
  run<T>(step: () => T): T;
  /** The tokens after `start`. The first speech fills in a language that is null. */
  instructions: (number | null)[];
  /** What stands in for them, and for `noTimestamps`, in a window without timestamps. */
  plainInstructions?: number[];
  signal?: AbortSignal;
}

export interface SoundWindow {
  features(): Tensor;
  seconds: number;
  /** Whether nothing in it rises as a syllable does. */
  isSteady: boolean;
  /** Whether so much does, and so clearly, that the model's doubts do not count. */
  isLively: boolean;
  timestamps: boolean;
}

/** OpenAI's rule: a window is passed over if it likely has no speech, and its tokens' mean log-probability is low. */
const [NO_SPEECH, UNSURE] = [0.6, -1];
/** A knock or a breath leaves more doubt than the faintest word, and gives a likelier text than that rule drops. */
const [HARDLY_SPEECH, UNSURE_IF_HARDLY] = [0.8, -0.5];
/** Enough doubt, where the sound is as steady as a hum or a hiss. */
const NO_SPEECH_IF_STEADY = 0.2;
/** A text that runs in circles is made again, at each of these in turn. The first is the model's own. */
const TEMPERATURES = [undefined, 0.2, 0.5];
/** Nobody repeats a phrase over more tokens than these, and these more for each second. */
const [LOOP_TOKENS, LOOP_TOKENS_A_SECOND] = [64, 6];
/** A model that is stuck grows sure of each turn. One that only guesses would do no better with randomness. */
const SURE = Math.log(0.5);

/** If the last `span` of `words` are three or more turns of a loop, how many of them follow its first turn. */
function repeatedWords(words: readonly number[], span: number): number {
  for (let period = 1; words.length >= span && 3 * period <= span; period++) {
    let repeated = 0;
    while (repeated + period < words.length && words.at(-1 - repeated) === words.at(-1 - repeated - period)) repeated++;
    if (repeated + period >= span) return repeated;
  }
  return 0;
}

/** The decoder's keys and values of the window. The caller deletes them. */
async function listen({ network, run, signal }: Job, window: SoundWindow): Promise<Memory[]> {
  let x = run(window.features).keep();
  try {
    for (const step of network.encoderSteps) {
      await pause(signal);
      const next = run(() => step(x)).keep();
      x.delete();
      x = next;
    }
    await pause(signal);
    return run(() => network.remember(x)).map((memory) => memory.map((tensor) => tensor.keep()) as Memory);
  } finally {
    x.delete();
  }
}

/** The tokens after `prompt`. With `score`, also their mean log-probability, which counts the end token. */
async function write(job: Job, window: SoundWindow, reader: Reader, prompt: number[], score: boolean) {
  const { defaults, special, signal } = job;
  const limit = (key: string) => defaults.get(key, count, undefined);
  const rules = timestampRules(special, prompt.length, limit('max_initial_timestamp_index') ?? Infinity);
  const maxTokens = limit('max_new_tokens') ?? limit('max_length');
  const loopSpan = LOOP_TOKENS + LOOP_TOKENS_A_SECOND * window.seconds;
  let tokens: number[] = [];
  let logChances: number[] = [];
  let repeated = 0;
  const note: LogitProcessor = (logits) => {
    if (score || repeated) logChances.push(logits.max().sub(logits.logsumexp()).item());
    return logits;
  };
  const processors = window.timestamps ? [rules, note] : [note];
  for (const temperature of TEMPERATURES) {
    [tokens, logChances, repeated] = [[], [], 0];
    const words: number[] = [];
    let isStuck = false;
    reader.rewind(prompt);
    const continuation = { ...job, prompt, processors, reader, contextLength: job.spec.context };
    for await (const id of nextTokens(continuation, { maxTokens, signal, temperature, seed: temperature && 0 })) {
      tokens.push(id);
      if (id < special.end) words.push(id);
      repeated = repeatedWords(words, loopSpan);
      isStuck = repeated > 0 && logChances.at(-1)! > SURE;
      if (isStuck) break;
    }
    if (!isStuck) break;
    while (repeated > 0) if (tokens.pop()! < special.end) repeated--;
  }
  return { tokens, logChance: sum(logChances) / logChances.length };
}

/** The tokens of what is said in a window, timestamps included. There are none if it has no speech. */
export async function readWindow(job: Job, window: SoundWindow): Promise<number[]> {
  const { op, spec, special, network, defaults, run } = job;
  const memories = await listen(job, window);
  const reader = new Reader(op, spec.decoder, (ids, cache) => {
    const tokens = Tensor.from([ids], { dtype: 'int32' });
    return run(() => cache.extend(op, tokens.shape, () => network.decode(tokens, { cache, memories, lastOnly: true })));
  });
  try {
    // What follows the start token alone tells both the language and whether there is speech.
    const languages = [...special.languages.values()];
    const [noSpeech, language] = scope(() => {
      const logits = reader.read([special.start], spec.context)!;
      return [
        special.noSpeech === undefined ? 0 : logits.softmax().get(special.noSpeech),
        job.instructions[0] === null ? languages[logits.index(languages).argmax().item()] : 0,
      ];
    });
    if (window.isSteady && noSpeech > NO_SPEECH_IF_STEADY) return [];
    const instructions = job.instructions.map((id) => id ?? language);
    const prompt = window.timestamps
      ? [special.start, ...instructions]
      : [special.start, ...(job.plainInstructions ?? [...instructions, special.noTimestamps])];
    const isInDoubt = noSpeech > defaults.chance('no_speech_threshold', window.isLively ? 1 : NO_SPEECH);
    const { tokens, logChance } = await write(job, window, reader, prompt, isInDoubt);
    const unsure = noSpeech > HARDLY_SPEECH ? UNSURE_IF_HARDLY : UNSURE;
    if (isInDoubt && logChance < defaults.get('logprob_threshold', finite, unsure)) return [];
    job.instructions = instructions;
    return tokens;
  } finally {
    reader.delete();
    for (const tensor of memories.flat()) tensor.delete();
  }
}
