// Computes at load what depends on no input.
import { FourlaneError, OutOfMemoryError, Tensor } from '../../index.js';
import { bodiesOf, type Node } from '../graph.js';
import { operatorFor } from '../operators/table.js';
import { attributesFor, runNode } from '../step.js';
import { deleteValue, type Value } from '../values.js';
import { countReads, type Draft, type Pass } from './draft.js';

/** A result that is this much larger than what it comes from is left to each run, so that weights stay small. */
const MOST_GROWTH_BYTES = 1 << 20;

const bytesOf = (values: (Value | undefined)[]) =>
  values.reduce((sum, value) => sum + (value instanceof Tensor ? value.nbytes : 0), 0);

function resultsOf(node: Node, { constants, options }: Draft): (Value | undefined)[] | undefined {
  const operator = operatorFor(node)!;
  const isConstant = node.inputs.every((name) => name === '' || constants.has(name));
  if (!isConstant || operator.isRandom || bodiesOf(node).length > 0) return undefined;
  const values = node.inputs.map((name) => constants.get(name));
  try {
    const results = runNode(options.op, node, operator, attributesFor(node, operator), values);
    if (values.length === 0 || bytesOf(results) <= bytesOf(values) + MOST_GROWTH_BYTES) return results;
    results.forEach(deleteValue);
  } catch (error) {
    // The node may lie in a branch that never runs.
    if (!(error instanceof FourlaneError) || (error instanceof OutOfMemoryError && values.length === 0)) throw error;
  }
  return undefined;
}

export const foldConstants: Pass = (draft) => {
  const reads = countReads(draft);
  draft.nodes = draft.nodes.filter((node) => {
    const results = resultsOf(node, draft);
    if (!results) return true;
    results.forEach((result, place) => result !== undefined && draft.constants.set(node.outputs[place], result));
    for (const name of node.inputs) {
      reads.set(name, reads.get(name)! - 1);
      if (reads.get(name) === 0) draft.constants.remove(name);
    }
    return false;
  });
};
