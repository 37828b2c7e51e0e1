// Which layers of a decoder attend within a window.
import { guarded } from '../../support/kinds.js';
import { isArrayOf } from '../../support/values.js';
import type { RotarySpec } from '../blocks/rotary.js';
import type { Config } from '../config.js';
import type { DecoderSpec } from '../networks/decoder.js';

const isLayerType = (value: unknown): value is string => value === 'full_attention' || value === 'sliding_attention';

/** `layer_types` says which layers slide, and where there is none, `slides` does. */
export function configWindows(
  config: Config,
  { layers }: DecoderSpec,
  slides: (layer: number) => boolean,
  rotary?: RotarySpec,
): DecoderSpec['windows'] {
  const kind = guarded<string[]>(
    `'full_attention' or 'sliding_attention' for each of ${layers} layers`,
    (value) => isArrayOf(value, isLayerType) && value.length === layers,
  );
  const types = config.has('layer_types') && config.get('layer_types', kind);
  return Array.from({ length: layers }, (_, layer) => {
    if (!(types ? types[layer] === 'sliding_attention' : slides(layer))) return undefined;
    config.expect({ is_causal: true }, 'a sliding window only looks back');
    return { size: config.count('sliding_window'), rotary };
  });
}
