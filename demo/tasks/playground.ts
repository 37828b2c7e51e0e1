import { pagePart } from '../common/arrival.js';
import type { Context } from '../common/protocol.js';
import type { Report } from '../sandbox/run.js';

/** The sandbox brings a parser and an inspector, which no other panel's worker needs. */
export async function runSnippet(code: string, context: Context<Report>): Promise<void> {
  const { run } = await pagePart(import('../sandbox/run.js'));
  if (!context.signal.aborted) await run(code, context);
}
