// From a decoded file to a program.
import { FormatError, OutOfMemoryError } from '../index.js';
import { messageOf } from '../support/values.js';
import { loadExtensions } from './extensions.js';
import type { Decoded } from './format/decode.js';
import { inlineFunctions } from './functions.js';
import { withBodies } from './graph.js';
import { operatorFor } from './operators/table.js';
import { sortNodes } from './order.js';
import { PASSES } from './passes/table.js';
import { type CompileOptions, Program } from './program/program.js';
import { refuseUnsupported } from './program/refusals.js';

/** Inlines the model's functions, and throws a FormatError that lists all that it needs in vain. It reads no tensor's bytes. */
export function checkModel(label: string, decoded: Decoded): void {
  inlineFunctions(label, decoded);
  refuseUnsupported(label, decoded.graph);
  withBodies(decoded.graph).forEach(sortNodes);
}

/** The model has been checked, and its external data fetched. The caller deletes the program. */
export async function compileModel(
  { graph }: Decoded,
  options: Partial<CompileOptions> & { op: string },
): Promise<Program> {
  const nodes = withBodies(graph).flatMap((each) => each.nodes);
  await loadExtensions(new Set(nodes.flatMap((node) => operatorFor(node)!.needs ?? [])));
  const program = new Program(graph);
  try {
    program.compile(graph, { passes: Object.values(PASSES), ...options });
  } catch (error) {
    program.delete();
    // The core refuses some tensors that ONNX allows, such as those with too many axes.
    if (error instanceof OutOfMemoryError || messageOf(error).startsWith(`${options.op}: `)) throw error;
    throw new FormatError(`${options.op}: the model is damaged or not supported: ${messageOf(error)}`, {
      cause: error,
    });
  }
  return program;
}
