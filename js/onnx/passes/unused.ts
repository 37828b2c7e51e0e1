// Drops the nodes and the constants that no output needs.
import { type Node, readsOf } from '../graph.js';
import { countReads, type Pass } from './draft.js';

export const dropUnused: Pass = (draft) => {
  const needed = new Set(draft.outputs);
  const kept: Node[] = [];
  for (const node of [...draft.nodes].reverse()) {
    if (!node.outputs.some((name) => needed.has(name))) continue;
    kept.push(node);
    for (const name of readsOf(node)) needed.add(name);
  }
  draft.nodes = kept.reverse();
  const reads = countReads(draft);
  for (const name of draft.constants.names()) if (!reads.has(name)) draft.constants.remove(name);
};
