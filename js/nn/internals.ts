// What fourlane/models needs beyond the public API.
import { adaptations } from './layers/linear.js';
import { resumeLora } from './lora.js';

/** @internal */
export const internals = { lowRankOf: (layer: object) => adaptations.get(layer), resumeLora };
