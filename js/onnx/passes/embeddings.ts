// With `weights: 'q8_0'`, a large table whose rows are only looked up is held quantized too.
import { scope } from '../../index.js';
import { type Node, titleOf } from '../graph.js';
import { countReads, type Pass } from './draft.js';
import { quantized } from './linear.js';
import { nodeFor } from './patterns.js';

/** Tables of positions and of segments have fewer, and every token would bear their rounding. */
const LEAST_ROWS = 4096;

const isLookup = (node: Node) => titleOf(node) === 'Gather' && !node.attributes.get('axis');

export const quantizeEmbeddings: Pass = (draft) => {
  const { constants, options } = draft;
  if (!options.weights) return;
  const reads = countReads(draft);
  draft.nodes = draft.nodes.map((node) => {
    const [table, indices] = node.inputs;
    const shape = isLookup(node) && constants.owns(table) && reads.get(table) === 1 && constants.describe(table)?.shape;
    if (!shape || shape.length !== 2 || shape[0] < LEAST_ROWS) return node;
    const rows = scope(() => quantized(constants.tensor(table)!));
    if (!rows) return node;
    constants.remove(table);
    return nodeFor(node, { op: 'Embedding', inputs: [constants.add(rows), indices] });
  });
};
