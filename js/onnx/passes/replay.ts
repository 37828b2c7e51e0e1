// Passes know no shapes. So a fused node keeps the nodes that it stands for, to run them where its inputs do not suit it.
import type { Node } from '../graph.js';
import type { Replay } from '../operators/fused.js';
import { operatorFor } from '../operators/table.js';
import { attributesFor, runNode } from '../step.js';
import type { Value } from '../values.js';
import type { Draft } from './draft.js';
import type { Replacement } from './patterns.js';

/** What `nodes` read and do not make. */
export function inputsOf(nodes: readonly Node[]): string[] {
  const made = new Set(['', ...nodes.flatMap(({ outputs }) => outputs)]);
  return [...new Set(nodes.flatMap(({ inputs }) => inputs))].filter((name) => !made.has(name));
}

function replayOf(op: string, nodes: readonly Node[], inputs: Replacement['inputs']): Replay {
  return (args) => {
    const values = new Map(inputs.map((name, place) => [name, args[place]]));
    let result: Value | undefined;
    for (const node of nodes) {
      const operator = operatorFor(node)!;
      const given = node.inputs.map((name) => values.get(name));
      [result] = runNode(op, node, operator, attributesFor(node, operator), given);
      values.set(node.outputs[0], result);
    }
    return [result];
  };
}

/** Adds the attribute `replay`, and as further inputs whatever else `nodes` read. */
export function withReplay({ options }: Draft, nodes: readonly Node[], replacement: Replacement): Replacement {
  const inputs = [...replacement.inputs, ...inputsOf(nodes).filter((name) => !replacement.inputs.includes(name))];
  const attributes = { ...replacement.attributes, replay: replayOf(options.op, nodes, inputs) };
  return { op: replacement.op, inputs, attributes };
}
