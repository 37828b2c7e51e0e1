// From a decoded file to a program.
import type { Decoded } from './format/decode.js';
import { PASSES } from './passes/table.js';
import { type CompileOptions, Program } from './program/program.js';
import { refuseUnsupported } from './program/refusals.js';

/** Throws a FormatError that lists all that the model needs in vain. It reads no tensor's bytes. */
export function checkModel(label: string, { graph }: Decoded): void {
  refuseUnsupported(label, graph);
}

/** The model has been checked, and its external data fetched. The caller deletes the program. */
export async function compileModel(
  { graph }: Decoded,
  options: Partial<CompileOptions> & { op: string },
): Promise<Program> {
  const program = new Program(graph);
  try {
    program.compile(graph, { passes: Object.values(PASSES), ...options });
  } catch (error) {
    program.delete();
    throw error;
  }
  return program;
}
