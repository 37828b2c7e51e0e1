// A graph while passes rewrite it.
import type { Constants } from '../constants.js';
import { type Graph, type Node, readsOf } from '../graph.js';

export interface PassOptions {
  /** The public function, for messages. */
  op: string;
  /** How to hold the matrices of products. */
  weights?: 'q8_0';
}

export interface Draft {
  nodes: Node[];
  readonly inputs: Graph['inputs'];
  readonly outputs: readonly string[];
  readonly constants: Constants;
  readonly options: PassOptions;
}

/** It runs in a scope, and changes the draft in place. */
export type Pass = (draft: Draft) => void;

/** How often each value is read. Being an output counts. */
export function countReads({ nodes, outputs }: Draft): Map<string, number> {
  const counts = new Map<string, number>();
  for (const name of [...nodes.flatMap(readsOf), ...outputs]) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}
