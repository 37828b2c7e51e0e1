// Joins what follows an integer product in a dynamically quantized model: [Add,] Cast, Mul and up to two Adds.
import type { Node } from '../graph.js';
import { typeNamed } from '../types.js';
import { countReads, type Pass } from './draft.js';
import { nodeFor } from './patterns.js';

const MOST_ADDENDS = 2;

export const joinScaledSums: Pass = (draft) => {
  const reads = countReads(draft);
  const readers = new Map(draft.nodes.flatMap((node) => node.inputs.map((name) => [name, node] as const)));
  // The last node of each chain gives way to the joined one, since only there are all its operands known.
  const joined = new Map<Node, Node>();
  const taken = new Set<Node>();
  for (const product of draft.nodes) {
    if (product.op !== 'MatMulInteger' && product.op !== 'ConvInteger') continue;
    let last = product;
    /** Moves on to the only reader if it is an `op`, and gives its other input. */
    const follow = (op: string): string | undefined => {
      const [name] = last.outputs;
      const next = readers.get(name);
      if (reads.get(name) !== 1 || next?.op !== op || next.domain !== '' || taken.has(next)) return undefined;
      last = next;
      taken.add(next);
      return next.inputs.find((input) => input !== name) ?? '';
    };
    const shift = follow('Add') ?? '';
    if (follow('Cast') === undefined || typeNamed(last.attributes.get('to') as number) !== 'float32') continue;
    const factor = follow('Mul');
    if (!factor) continue;
    const addends = Array.from({ length: MOST_ADDENDS }, () => follow('Add') ?? []).flat();
    const inputs = [product.outputs[0], shift, factor, ...addends];
    joined.set(last, nodeFor(last, { op: 'ScaleSums', inputs }));
  }
  draft.nodes = draft.nodes.map((node) => joined.get(node) ?? node);
};
