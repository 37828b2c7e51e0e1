// Every operator, by domain and name.
import type { Node } from '../graph.js';
import { ACTIVATIONS } from './activations.js';
import { SimplifiedLayerNormalization } from './contrib/norms.js';
import { CONTRIB } from './contrib/table.js';
import { CONTROL } from './control.js';
import { CONVOLUTIONS } from './convolutions.js';
import { DETECTION } from './detection.js';
import { ELEMENTWISE } from './elementwise.js';
import { FUSED } from './fused.js';
import { GENERATORS } from './generators.js';
import { INDEXING } from './indexing.js';
import { LOSSES } from './losses.js';
import { NGRAMS } from './ngrams.js';
import { NORMS } from './norms.js';
import type { Operator, Operators } from './operator.js';
import { POOLING } from './pooling.js';
import { PRODUCTS } from './products.js';
import { QUANTIZED_FUSED } from './quantized-fused.js';
import { QUANTIZED } from './quantized.js';
import { RECURRENT } from './recurrent.js';
import { REDUCTIONS } from './reductions.js';
import { RESAMPLING } from './resampling.js';
import { SEQUENCES } from './sequences.js';
import { SHAPES } from './shapes.js';
import { SIGNALS } from './signals.js';
import { SLICES } from './slices.js';
import { ATTENTION } from './attention.js';

/** The domain of the nodes that passes make. No file may use it. */
export const OWN_DOMAIN = 'fourlane';

const STANDARD: Operators = {
  ...ELEMENTWISE,
  ...ACTIVATIONS,
  ...REDUCTIONS,
  ...SHAPES,
  ...SLICES,
  ...GENERATORS,
  ...INDEXING,
  ...PRODUCTS,
  ...CONVOLUTIONS,
  ...POOLING,
  ...NORMS,
  SimplifiedLayerNormalization,
  ...ATTENTION,
  ...RECURRENT,
  ...RESAMPLING,
  ...DETECTION,
  ...LOSSES,
  ...NGRAMS,
  ...QUANTIZED,
  ...SIGNALS,
  ...SEQUENCES,
  ...CONTROL,
};

/** A later opset than `newest` may have changed what an operator means. */
const DOMAINS = new Map([
  ['', { operators: STANDARD, newest: 26 }],
  ['com.microsoft', { operators: CONTRIB, newest: 1 }],
  [OWN_DOMAIN, { operators: { ...FUSED, ...QUANTIZED_FUSED }, newest: 1 }],
]);

export function operatorFor({ domain, op, opset }: Node): Operator | undefined {
  const { operators = {}, newest = 0 } = DOMAINS.get(domain) ?? {};
  if (opset > newest || !Object.hasOwn(operators, op)) return undefined;
  return [operators[op]]
    .flat()
    .filter(({ since }) => since <= opset)
    .at(-1);
}
