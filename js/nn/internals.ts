// What fourlane/models needs beyond the public API.
import { adaptations } from './layers/linear.js';
import { formerNames, resumeLora } from './lora.js';

/** @internal */
export const internals = { formerNames, lowRankOf: (layer: object) => adaptations.get(layer), resumeLora };
