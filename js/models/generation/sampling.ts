// Chooses the next token from its logits.
import { ArgumentError, F, Random, type Tensor } from '../../index.js';
import { count, fraction, type Guard } from '../../support/kinds.js';
import type { Config } from '../config.js';
import { SHARE } from '../kinds.js';
import { type GenerateOptions, TEMPERATURE } from './options.js';

/** The settings of a generation_config.json that change the text and are not implemented, with their neutral values. */
const NEUTRAL_SETTINGS = {
  penalty_alpha: 0,
  dola_layers: null,
  guidance_scale: 1,
  encoder_repetition_penalty: 1,
  encoder_no_repeat_ngram_size: 0,
  exponential_decay_length_penalty: null,
  force_words_ids: null,
  sequence_bias: null,
  token_healing: false,
  watermarking_config: null,
  forced_bos_token_id: null,
  forced_eos_token_id: null,
};
/** More of them, which only sampling reads. */
const NEUTRAL_SAMPLING = { typical_p: 1, top_h: null, epsilon_cutoff: 0, eta_cutoff: 0 };
/** What transformers takes where a config samples and has no top_k. */
const DEFAULT_TOP_K = 50;

interface Sampling {
  temperature: number;
  topK?: number;
  topP?: number;
}

/** Says `minP` by `topK`. transformers applies `topP` first, so that stays a share of all that `topK` alone leaves. */
function withMinP(logits: Tensor, sampling: Sampling, minP: number): Sampling {
  const { temperature, topK = Infinity, topP = 1 } = sampling;
  const candidates = topK < logits.size ? logits.topk(topK).values : logits;
  const chances = candidates.to('float64').div(temperature).softmax();
  const isLikely = chances.ge(chances.max().mul(minP));
  const share = chances.mul(isLikely).sum().item();
  return { ...sampling, topK: isLikely.sum().item(), topP: Math.min(1, topP / share) };
}

type Chooser = (logits: Tensor) => number;

const likeliest: Chooser = (logits) => logits.argmax().item();

/** What the caller leaves open, the model's `defaults` decide. */
function strategyOf(options: GenerateOptions, defaults: Config): Chooser {
  defaults.expect(NEUTRAL_SETTINGS);
  if (!options.numBeams) defaults.expect({ num_beams: 1 }, 'with { numBeams: 1 } it writes without beam search');
  const modelSamples = defaults.flag('do_sample', false);
  const preset = (key: string, kind: Guard<number>, fallback?: number) =>
    modelSamples ? defaults.get(key, kind, fallback) : undefined;
  const samples = modelSamples || (options.topK ?? options.topP ?? options.minP ?? options.seed) !== undefined;
  const temperature = options.temperature ?? preset('temperature', TEMPERATURE) ?? Number(samples);
  if (temperature === 0) return likeliest;
  defaults.expect(NEUTRAL_SAMPLING, 'with { temperature: 0 } it plays no part');
  const sampling = {
    temperature,
    // transformers writes 0 for no limit.
    topK: options.topK ?? (preset('top_k', count, DEFAULT_TOP_K) || undefined),
    topP: options.topP ?? preset('top_p', SHARE),
    random: options.seed === undefined ? undefined : new Random(options.seed),
  };
  const minP = options.minP ?? preset('min_p', fraction);
  return (logits) => F.sample(logits, minP ? withMinP(logits, sampling, minP) : sampling).item();
}

/** A function from logits to the next token. A logit of Infinity forces its token. */
export function tokenChooser(op: string, options: GenerateOptions, defaults: Config): Chooser {
  const choose = strategyOf(options, defaults);
  return (logits) => {
    const largest = logits.max().item();
    if (Number.isFinite(largest)) return choose(logits);
    if (largest === Infinity) return likeliest(logits);
    const fault = Number.isNaN(largest) ? 'a logit is NaN' : 'every logit is -Infinity';
    const source = options.processLogits ? 'what processLogits returns' : "the model's weights and settings";
    throw new ArgumentError(`${op}: no token can be chosen, since ${fault}; check ${source}`);
  };
}
