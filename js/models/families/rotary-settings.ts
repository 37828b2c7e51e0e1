// How config.json and GGUF describe rotary positions, and their scaling to a longer context.
import { choice } from '../../support/kinds.js';
import { rotaryFrequencies, type RotarySpec } from '../blocks/rotary.js';
import { Config } from '../config.js';
import type { GgufHeader } from './family.js';

interface Unscaled {
  base: number;
  headSize: number;
  /** The context that the model was trained on, where the scaling names none. */
  context: number;
}

type Scaling = (settings: Config, unscaled: Unscaled) => Pick<RotarySpec, 'divisors' | 'gain'>;

/** Slows a wave by `factor`, but for the share that is `kept`. */
function blended(kept: number, factor: number): number {
  const share = Math.min(1, Math.max(0, kept));
  return 1 / (share + (1 - share) / factor);
}

/** Llama 3 slows its long waves, keeps its short ones, and blends those between by their count of turns. */
const llama3: Scaling = (settings, { base, headSize, context }) => {
  const [factor, low, high] = ['factor', 'low_freq_factor', 'high_freq_factor'].map((key) => settings.number(key));
  const turns = settings.count('original_max_position_embeddings', context) / (2 * Math.PI);
  const divisorOf = (frequency: number) => blended((turns * frequency - low) / (high - low), factor);
  return { divisors: rotaryFrequencies(base, headSize).map(divisorOf) };
};

/** YaRN blends by the number of each pair instead, and sharpens attention. */
const yarn: Scaling = (settings, { base, headSize, context }) => {
  settings.expect({ mscale: null, mscale_all_dim: null, truncate: true });
  const factor = settings.number('factor');
  const turns = settings.count('original_max_position_embeddings', context) / (2 * Math.PI);
  const pairThatTurns = (times: number) => (headSize * Math.log(turns / times)) / (2 * Math.log(base));
  const first = Math.max(0, Math.floor(pairThatTurns(settings.number('beta_fast', 32))));
  const last = Math.min(headSize - 1, Math.ceil(pairThatTurns(settings.number('beta_slow', 1))));
  return {
    divisors: Array.from({ length: headSize / 2 }, (_, pair) =>
      blended(1 - (pair - first) / (last - first || 1), factor),
    ),
    gain: settings.number('attention_factor', 1 + 0.1 * Math.log(Math.max(1, factor))),
  };
};

const SCALINGS: Record<string, Scaling> = {
  default: () => ({}),
  linear: (settings, { headSize }) => ({ divisors: Array<number>(headSize >> 1).fill(settings.number('factor')) }),
  llama3,
  yarn,
};

/** `settings` is what transformers calls rope_parameters, or rope_scaling. Its own base wins. */
export function configRotary(settings: Config, unscaled: Unscaled): RotarySpec {
  settings.expect({ partial_rotary_factor: 1, rope_interleaved: false });
  const base = settings.number('rope_theta', unscaled.base);
  const type = settings.get(
    settings.has('rope_type') ? 'rope_type' : 'type',
    choice(...Object.keys(SCALINGS)),
    'default',
  );
  return { base, interleaved: false, ...SCALINGS[type](settings, { ...unscaled, base }) };
}

export function ggufRotary({ metadata, key, shapes }: GgufHeader, headSize: number, interleaved: boolean): RotarySpec {
  const scaling = (setting: string) => key(`rope.scaling.${setting}`);
  metadata.expect({ [key('rope.dimension_count')]: headSize, [scaling('attn_factor')]: 1 });
  const type = metadata.get(scaling('type'), choice('none', 'linear', 'yarn'), 'linear');
  const factor = metadata.number(scaling('factor'), metadata.number(key('rope.scale_linear'), 1));
  const base = metadata.number(key('rope.freq_base'), 10000);
  if (type === 'none' || factor === 1) {
    return { base, interleaved, divisors: shapes.has('rope_freqs.weight') ? 'rope_freqs.weight' : undefined };
  }
  metadata.expect({
    [scaling('yarn_log_multiplier')]: 0,
    [scaling('yarn_ext_factor')]: 1,
    [scaling('yarn_attn_factor')]: 1,
    [scaling('yarn_beta_fast')]: 32,
    [scaling('yarn_beta_slow')]: 1,
  });
  const context = metadata.count(scaling('original_context_length'), metadata.count(key('context_length')));
  return { base, interleaved, ...SCALINGS[type](new Config(metadata.label, { factor }), { base, headSize, context }) };
}
